//! The owner of a database, who reaches it without Replay.

pub struct Owner<'a>(pub &'a str);

impl Owner<'_> {
    /// The names of all tables or keys.
    pub fn names(&self) -> Vec<String> {
        self.run(match self.scheme() {
            "redis" => "KEYS *",
            "sqlite" => "SELECT name FROM sqlite_master",
            "mysql" => "SHOW TABLES",
            _ => "SELECT relname FROM pg_class",
        })
    }

    /// Makes a table or key that holds one value.
    pub fn plant(&self, name: &str) {
        self.run(&match self.scheme() {
            "redis" => format!("SADD {name} precious"),
            _ => format!("CREATE TABLE {name} AS SELECT 'precious' AS crop"),
        });
    }

    /// Checks that what was planted is unchanged, and removes it.
    pub fn harvest(&self, name: &str) {
        let [read, remove] = match self.scheme() {
            "redis" => ["SMEMBERS", "DEL"],
            _ => ["SELECT * FROM", "DROP TABLE"],
        };
        assert_eq!(self.run(&format!("{read} {name}")), ["precious"]);
        self.run(&format!("{remove} {name}"));
    }

    fn scheme(&self) -> &str {
        self.0.split_once(':').unwrap().0
    }

    /// The first column of what a command gives.
    fn run(&self, command: &str) -> Vec<String> {
        match self.scheme() {
            "sqlite" => {
                let file = rusqlite::Connection::open(&self.0["sqlite:".len()..]).unwrap();
                let mut statement = file.prepare(command).unwrap();
                statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
            }
            #[cfg(feature = "redis")]
            "redis" => {
                let mut client = redis::Client::open(self.0).unwrap();
                let words: Vec<_> = command.split(' ').collect();
                match redis::Cmd::new().arg(words).query(&mut client).unwrap() {
                    redis::Value::Int(_) => Vec::new(),
                    list => redis::from_redis_value(list).unwrap(),
                }
            }
            #[cfg(feature = "postgres")]
            "postgres" => crate::block_on(async {
                let connecting = tokio_postgres::connect(self.0, tokio_postgres::NoTls);
                let (client, socket) = connecting.await.unwrap();
                tokio::spawn(socket);
                client.query(command, &[]).await.unwrap().iter().map(|row| row.get(0)).collect()
            }),
            #[cfg(feature = "mysql")]
            "mysql" => crate::block_on(async {
                let options = mysql_async::OptsBuilder::from_opts(self.0).prefer_socket(false);
                let mut client = mysql_async::Conn::new(options).await.unwrap();
                mysql_async::prelude::Queryable::query(&mut client, command).await.unwrap()
            }),
            other => panic!("these tests need the URLs of tests/with-servers, not one of {other}"),
        }
    }
}
