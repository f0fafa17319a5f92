//! The PostgreSQL driver.

mod tls;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio_postgres::config::Host;
use tokio_postgres::error::Severity;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::SqlDatabase;
use super::driver::{Access, Cell, Driver, Link, Param, Row, Syntax, on_conflict_update};
use crate::backends::database::Database;
use crate::backends::network::{dial_in_time, digest, failure};
use crate::contract::{Error, ErrorKind, Result};

/// Plans are cached while the tables are still empty, when a scan or a sort looks as cheap as the
/// index that each statement is written for.
const SETTINGS: &str =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off";

pub fn database(url: &str, proxy: Option<SocketAddr>) -> Result<Arc<dyn Database>> {
    // The library lacks these two modes, and our `require` is as strict as either.
    let url = url.replace("sslmode=verify-full", "sslmode=require");
    let config: Config = url.replace("sslmode=verify-ca", "sslmode=require").parse()?;
    let tls = tls::connector(config.get_ssl_mode())?;
    Ok(Arc::new(SqlDatabase::new(Postgres { config, tls, proxy })))
}

struct Postgres {
    config: Config,
    tls: MakeRustlsConnect,
    proxy: Option<SocketAddr>,
}

impl Postgres {
    async fn connect(&self) -> Result<Client> {
        let Some(proxy) = self.proxy else {
            let (client, socket) = self.config.connect(self.tls.clone()).await.map_err(classify)?;
            tokio::spawn(socket);
            return Ok(client);
        };
        let [Host::Tcp(host)] = self.config.get_hosts() else {
            return Err(Error::new(ErrorKind::Other, "a proxy needs a URL with one TCP host"));
        };
        let stream = TcpStream::connect(proxy).await.map_err(|error| failure(true, error))?;
        stream.set_nodelay(true)?;
        let tls = MakeTlsConnect::<TcpStream>::make_tls_connect(&mut self.tls.clone(), host)?;
        let (client, socket) = self.config.connect_raw(stream, tls).await.map_err(classify)?;
        tokio::spawn(socket);
        Ok(client)
    }
}

impl Driver for Postgres {
    type Link = PostgresLink;

    // TEXT and JSONB refuse NUL, and depend on the database's encoding.
    const SYNTAX: Syntax = Syntax {
        serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        key: "BYTEA",
        text: "BYTEA",
        table_options: "",
        or_replace: on_conflict_update,
        or_skip: "ON CONFLICT DO NOTHING",
        tables: "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
    };

    async fn dial(&self) -> Result<PostgresLink> {
        dial_in_time(async {
            let link = PostgresLink { client: self.connect().await?, prepared: HashMap::new() };
            link.script(SETTINGS).await.map(|()| link)
        })
        .await
    }
}

struct PostgresLink {
    client: Client,
    prepared: HashMap<String, Statement>,
}

impl PostgresLink {
    async fn script(&self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).await.map_err(classify)
    }

    async fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.prepared.get(sql) {
            return Ok(statement.clone());
        }
        let pieces = sql.split('?').enumerate();
        let numbered: String = pieces
            .map(|(n, piece)| if n == 0 { piece.to_owned() } else { format!("${n}{piece}") })
            .collect();
        let statement = self.client.prepare(&numbered).await.map_err(classify)?;
        self.prepared.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}

/// The number of an advisory lock. Those are per database, and our tables are per schema.
fn lock_number(purpose: &str, name: &str) -> String {
    format!("hashtextextended(concat(current_schema(), ' {purpose} {name}'), 0)")
}

impl Link for PostgresLink {
    /// Readers take the lock too, so they wait for a commit whose sender has gone.
    async fn begin(&mut self, lock: &str, access: Access) -> Result<()> {
        let sharing = if access == Access::Read { "_shared" } else { "" };
        let lock = format!("pg_advisory_xact_lock{sharing}({})", lock_number("use", lock));
        // A stricter level would take its snapshot before it has the lock.
        self.script(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT {lock}")).await
    }

    async fn commit(&mut self, _lock: &str) -> Result<()> {
        self.script("COMMIT").await
    }

    async fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let statement = self.prepare(sql).await?;
        self.client.execute_raw(&statement, params.iter().map(bind)).await.map_err(classify)
    }

    async fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let statement = self.prepare(sql).await?;
        let values: Vec<_> = params.iter().map(bind).collect();
        let values: Vec<_> = values.iter().map(|value| &**value).collect();
        let rows = self.client.query(&statement, &values).await.map_err(classify)?;
        let cells = |row: tokio_postgres::Row| {
            (0..row.len()).map(|column| cell(&row, column)).collect::<Result<_>>().map(Row)
        };
        rows.into_iter().map(cells).collect()
    }

    async fn hold(&mut self, area: &str) -> Result<()> {
        self.script(&format!("SELECT pg_advisory_lock_shared({})", lock_number("hold", area))).await
    }

    async fn release(&mut self, _area: &str) -> Result<()> {
        self.script("SELECT pg_advisory_unlock_all()").await
    }

    async fn is_held(&mut self, area: &str) -> Result<bool> {
        let sql = format!("SELECT pg_try_advisory_xact_lock({})", lock_number("hold", area));
        Ok(!self.client.query_one(&sql, &[]).await.map_err(classify)?.try_get::<_, bool>(0)?)
    }
}

fn bind<'a>(param: &Param<'a>) -> Box<dyn ToSql + Sync + 'a> {
    match *param {
        Param::Int(number) => Box::new(number),
        // An index entry may have about 2,700 bytes at most.
        Param::Key(text) => Box::new(digest(text).to_vec()),
        Param::Text(text) => Box::new(text.as_bytes()),
    }
}

fn cell(row: &tokio_postgres::Row, column: usize) -> Result<Cell> {
    Ok(match *row.columns()[column].type_() {
        Type::INT8 => Cell::Int(row.try_get(column)?),
        Type::BYTEA => Cell::Bytes(row.try_get(column)?),
        _ => Cell::Bytes(row.try_get::<_, String>(column)?.into_bytes()),
    })
}

fn classify(error: tokio_postgres::Error) -> Error {
    let severity = error.as_db_error().and_then(|reported| reported.parsed_severity());
    failure(severity != Some(Severity::Error), error)
}
