//! A user's own store on sqlx, which knows nothing of Replay.

use std::path::Path;

use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};

/// Lists of messages, by the name of their chat.
pub struct Chats(SqlitePool);

impl Chats {
    pub async fn open(file: &Path) -> sqlx::Result<Self> {
        let options = SqliteConnectOptions::new().filename(file).create_if_missing(true);
        let pool = SqlitePool::connect_with(options.synchronous(SqliteSynchronous::Off)).await?;
        let tables = "CREATE TABLE IF NOT EXISTS chats (name TEXT PRIMARY KEY);
            CREATE TABLE IF NOT EXISTS messages
                (chat TEXT REFERENCES chats ON DELETE CASCADE, body TEXT)";
        sqlx::raw_sql(tables).execute(&pool).await?;
        Ok(Self(pool))
    }

    pub async fn create(&self, chat: &str) -> sqlx::Result<()> {
        sqlx::query("INSERT INTO chats VALUES (?)").bind(chat).execute(&self.0).await.map(drop)
    }

    pub async fn delete(&self, chat: &str) -> sqlx::Result<()> {
        sqlx::query("DELETE FROM chats WHERE name = ?").bind(chat).execute(&self.0).await.map(drop)
    }

    pub async fn add(&self, chat: &str, body: &str) -> sqlx::Result<()> {
        let insert = sqlx::query("INSERT INTO messages VALUES (?, ?)");
        insert.bind(chat).bind(body).execute(&self.0).await.map(drop)
    }

    pub async fn read(&self, chat: &str) -> sqlx::Result<Option<Vec<String>>> {
        let select = "SELECT body FROM chats LEFT JOIN messages ON chat = name
            WHERE name = ? ORDER BY messages.rowid";
        let rows: Vec<Option<String>> =
            sqlx::query_scalar(select).bind(chat).fetch_all(&self.0).await?;
        Ok((!rows.is_empty()).then(|| rows.into_iter().flatten().collect()))
    }
}

#[tokio::test]
async fn a_new_chat_is_empty() {
    let chats = Chats::open("unit-test.db".as_ref()).await.unwrap();
    chats.create("chat").await.unwrap();
    assert_eq!(chats.read("chat").await.unwrap(), Some(Vec::new()));
}
