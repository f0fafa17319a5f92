//! The driver for MySQL and MariaDB.

use std::net::SocketAddr;
use std::sync::Arc;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Opts, OptsBuilder, Value};

use super::SqlDatabase;
use super::driver::{Access, Cell, Driver, Link, Param, Row, Syntax, wrong_type};
use crate::backends::database::Database;
use crate::backends::network::{choose_tls_provider, dial_in_time, digest, failure, trusted_roots};
use crate::contract::{Error, ErrorKind, Result};

/// `READ COMMITTED` locks few gaps, which reach into other namespaces. The rest undoes server
/// defaults that would lose data quietly.
const SETTINGS: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, \
    foreign_key_checks = 1, sql_select_limit = 18446744073709551615";

const LOCK_WAIT_SECONDS: u32 = 600;
/// A named lock has one owner, so each process that holds an area takes one of so many.
const HOLD_SLOTS: u32 = 64;

/// More than a statement's packet holds beside its values.
const PACKET_OVERHEAD: u64 = 256;

const ER_SERVER_SHUTDOWN: u16 = 1053;
const ER_LOCK_DEADLOCK: u16 = 1213;
const ER_CONNECTION_KILLED: u16 = 1927;

pub fn database(url: &str, proxy: Option<SocketAddr>) -> Result<Arc<dyn Database>> {
    let options = Opts::from_url(url)?;
    if options.db_name().is_none() {
        return Err(Error::new(ErrorKind::Invalid, "the URL must end in /DATABASE"));
    }
    let mut tls = options.ssl_opts().cloned();
    if let Some(tls) = &mut tls {
        choose_tls_provider();
        let roots = trusted_roots()?.into_iter().map(|root| root.to_vec().into());
        *tls = tls.clone().with_root_certs(roots.collect()).with_disable_built_in_roots(true);
    }
    let mut options = OptsBuilder::from_opts(options)
        .ssl_opts(tls)
        // The library would move to the server's socket file, past any proxy or tunnel.
        .prefer_socket(false)
        .client_found_rows(false)
        // A row may have been written while the server's limit was higher.
        .max_allowed_packet(Some(1 << 30))
        .stmt_cache_size(64);
    if let Some(proxy) = proxy {
        options = options.resolved_ips(Some([proxy.ip()])).tcp_port(proxy.port());
    }
    Ok(Arc::new(SqlDatabase::new(Mysql(options.into()))))
}

struct Mysql(Opts);

impl Driver for Mysql {
    type Link = MysqlLink;

    // Text types would bring a collation, and most ignore case, accents or trailing spaces.
    const SYNTAX: Syntax = Syntax {
        serial: "BIGINT AUTO_INCREMENT PRIMARY KEY",
        key: "BINARY(32)",
        text: "LONGBLOB",
        table_options: "ENGINE = InnoDB",
        or_replace: |_, column| format!("ON DUPLICATE KEY UPDATE {column} = VALUES({column})"),
        // `INSERT IGNORE` would hide other errors too.
        or_skip: "ON DUPLICATE KEY UPDATE place = place",
        tables: "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
    };

    async fn dial(&self) -> Result<MysqlLink> {
        dial_in_time(async {
            let mut conn = Conn::new(self.0.clone()).await.map_err(classify)?;
            script(&mut conn, SETTINGS).await?;
            let limit = conn.query_first("SELECT @@max_allowed_packet").await.map_err(classify)?;
            Ok(MysqlLink {
                conn,
                packet_limit: limit.ok_or_else(wrong_type)?,
                lost_deadlock: false,
            })
        })
        .await
    }
}

struct MysqlLink {
    conn: Conn,
    packet_limit: u64,
    lost_deadlock: bool,
}

/// Runs statements in one round trip, and says whether any of them selected a 1.
async fn script(conn: &mut Conn, sql: &str) -> Result<bool> {
    let mut results = conn.query_iter(sql).await.map_err(classify)?;
    let mut selected = Vec::<Option<i64>>::new();
    while !results.is_empty() {
        selected.extend(results.collect::<Option<i64>>().await.map_err(classify)?);
    }
    Ok(selected.contains(&Some(1)))
}

/// Named locks are per server, and their names have at most 64 characters.
fn lock_name(purpose: &str, name: &str) -> String {
    format!("SHA2(CONCAT(DATABASE(), ' {purpose} {name}'), 224)")
}

fn hold_slots(area: &str) -> impl Iterator<Item = String> {
    (0..HOLD_SLOTS).map(move |slot| lock_name(&format!("hold {slot}"), area))
}

fn on_hold_slots(function: &str, area: &str) -> String {
    Vec::from_iter(hold_slots(area).map(|slot| format!("{function}({slot})"))).join(", ")
}

impl Link for MysqlLink {
    /// Readers take the lock too, so they wait for a commit whose sender has gone.
    async fn begin(&mut self, lock: &str, _access: Access) -> Result<()> {
        let lock = lock_name("use", lock);
        let sql = format!("SELECT GET_LOCK({lock}, {LOCK_WAIT_SECONDS}); START TRANSACTION");
        match script(&mut self.conn, &sql).await? {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Other, "another client keeps the store locked")),
        }
    }

    async fn commit(&mut self, lock: &str) -> Result<()> {
        let sql =
            format!("COMMIT AND NO CHAIN NO RELEASE; DO RELEASE_LOCK({})", lock_name("use", lock));
        script(&mut self.conn, &sql).await.map(drop)
    }

    async fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        self.query(sql, params).await.map(|_| self.conn.affected_rows())
    }

    async fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let values: Vec<Value> = params.iter().map(bind).collect();
        let size = values.iter().map(Value::bin_len).sum::<u64>() + PACKET_OVERHEAD;
        if size > self.packet_limit {
            // The server would hang up with no word of why.
            let limit = self.packet_limit;
            let message = format!("a record needs {size} bytes, and max_allowed_packet is {limit}");
            return Err(Error::new(ErrorKind::Other, message));
        }
        let result = self.conn.exec::<mysql_async::Row, _, _>(sql, values).await;
        self.lost_deadlock = result.as_ref().err().and_then(code) == Some(ER_LOCK_DEADLOCK);
        let cells = |row: mysql_async::Row| {
            let cells = row.unwrap().into_iter().map(|value| match value {
                Value::Int(number) => Ok(Cell::Int(number)),
                Value::Bytes(bytes) => Ok(Cell::Bytes(bytes)),
                _ => Err(wrong_type()),
            });
            cells.collect::<Result<_>>().map(Row)
        };
        result.map_err(classify)?.into_iter().map(cells).collect()
    }

    async fn hold(&mut self, area: &str) -> Result<()> {
        for slot in hold_slots(area) {
            if script(&mut self.conn, &format!("SELECT GET_LOCK({slot}, 0)")).await? {
                break;
            }
        }
        // If every slot is taken, the area is held anyway.
        Ok(())
    }

    async fn release(&mut self, area: &str) -> Result<()> {
        script(&mut self.conn, &format!("DO {}", on_hold_slots("RELEASE_LOCK", area)))
            .await
            .map(drop)
    }

    async fn is_held(&mut self, area: &str) -> Result<bool> {
        let owners = on_hold_slots("IS_USED_LOCK", area);
        script(&mut self.conn, &format!("SELECT COALESCE({owners}) IS NOT NULL")).await
    }

    fn lost_deadlock(&self) -> bool {
        self.lost_deadlock
    }
}

fn bind(param: &Param<'_>) -> Value {
    match *param {
        Param::Int(number) => Value::Int(number),
        // An index entry may have 3,072 bytes at most.
        Param::Key(text) => Value::Bytes(digest(text).to_vec()),
        Param::Text(text) => Value::Bytes(text.into()),
    }
}

fn code(error: &mysql_async::Error) -> Option<u16> {
    match error {
        mysql_async::Error::Server(reported) => Some(reported.code),
        _ => None,
    }
}

fn classify(error: mysql_async::Error) -> Error {
    failure(matches!(code(&error), None | Some(ER_SERVER_SHUTDOWN | ER_CONNECTION_KILLED)), error)
}
