use crate::backends::semantics::decode;
use crate::contract::{Error, ErrorKind, Result};

/// Opens links to one database.
pub trait Driver: Send + Sync + 'static {
    type Link: Link;
    const SYNTAX: Syntax;

    async fn dial(&self) -> Result<Self::Link>;
}

/// One connection to a database. Its errors are of kind `unavailable` or `other`.
///
/// There is no rollback: a link that failed or was abandoned is dropped, which undoes its work.
pub trait Link: Send + 'static {
    /// Starts a transaction that behaves as if it ran alone among those that name `lock`.
    async fn begin(&mut self, lock: &str, access: Access) -> Result<()>;

    async fn commit(&mut self, lock: &str) -> Result<()>;

    /// Runs a statement with `?` for each parameter, and counts the rows that it changed.
    async fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64>;

    async fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>>;

    /// Marks `area` as in use for as long as this link lives. Many links may do so at once.
    async fn hold(&mut self, area: &str) -> Result<()>;

    async fn release(&mut self, area: &str) -> Result<()>;

    async fn is_held(&mut self, area: &str) -> Result<bool>;

    /// Clears away what [`Link::hold`] left of an area that is gone.
    fn forget(&mut self, _area: &str) -> Result<()> {
        Ok(())
    }

    /// Whether the database undid the transaction to break a deadlock, so that it can run again.
    fn lost_deadlock(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// Where the databases' SQL differs.
pub struct Syntax {
    /// The type of a primary key that numbers its rows.
    pub serial: &'static str,
    /// The type that holds a [`Param::Key`].
    pub key: &'static str,
    /// The type that holds a [`Param::Text`].
    pub text: &'static str,
    /// What follows the columns in `CREATE TABLE`.
    pub table_options: &'static str,
    /// Given the unique columns and another one, the clause that makes an insert replace that one.
    pub or_replace: fn(&str, &str) -> String,
    /// The clause that makes an insert into the events pass over a duplicate.
    pub or_skip: &'static str,
    /// Lists the names of the tables.
    pub tables: &'static str,
}

/// [`Syntax::or_replace`] in SQLite and PostgreSQL.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub fn on_conflict_update(unique: &str, column: &str) -> String {
    format!("ON CONFLICT ({unique}) DO UPDATE SET {column} = excluded.{column}")
}

#[derive(Clone, Copy)]
pub enum Param<'a> {
    Int(i64),
    /// Text that is indexed and compared, and never read back. A driver may store its digest.
    Key(&'a str),
    /// Text that comes back byte for byte.
    Text(&'a str),
}

impl Param<'_> {
    pub fn count(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

pub enum Cell {
    Int(i64),
    Bytes(Vec<u8>),
}

pub struct Row(pub Vec<Cell>);

impl Row {
    pub fn int(&self, column: usize) -> Result<i64> {
        match self.0.get(column) {
            Some(Cell::Int(number)) => Ok(*number),
            _ => Err(wrong_type()),
        }
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        Ok(str::from_utf8(self.bytes(column)?)?)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, column: usize) -> Result<T> {
        decode(self.bytes(column)?)
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self.0.get(column) {
            Some(Cell::Bytes(bytes)) => Ok(bytes),
            _ => Err(wrong_type()),
        }
    }
}

pub fn wrong_type() -> Error {
    Error::new(ErrorKind::Other, "a column holds a type of value that Replay never writes there")
}
