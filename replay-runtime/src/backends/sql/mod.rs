//! The SQL store. SQLite, PostgreSQL and MySQL share all of it but a [`Driver`].

mod driver;
mod events;
mod header;
mod memories;
#[cfg(feature = "mysql")]
pub mod mysql;
#[cfg(feature = "postgres")]
pub mod postgres;
mod sessions;
#[cfg(feature = "sqlite")]
pub mod sqlite;
mod state;
mod statements;
mod summaries;
mod transaction;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use self::driver::{Access, Driver, Link, Param};
use self::statements::{Statements, TABLES, schema};
use self::transaction::Transaction;
use super::database::{Database, FORMAT, Hold, Space, check_format};
use super::pool::Pool;
use crate::contract::{Event, LocalFuture, Op, Outcome, Result, SessionKey};

pub struct SqlDatabase<D: Driver> {
    driver: D,
    pool: Pool<D::Link>,
    statements: Mutex<HashMap<String, Arc<Statements>>>,
}

impl<D: Driver> SqlDatabase<D> {
    pub fn new(driver: D) -> Self {
        Self { driver, pool: Pool::new(), statements: Mutex::default() }
    }

    async fn with_link<T>(&self, work: impl AsyncFnOnce(&mut D::Link) -> Result<T>) -> Result<T> {
        self.pool.lend(async || self.driver.dial().await, work).await
    }

    /// Runs `work` in a transaction. It is repeated only when the database says that it undid it.
    async fn locked<T>(
        &self,
        lock: &str,
        access: Access,
        work: impl AsyncFn(&mut D::Link) -> Result<T>,
    ) -> Result<T> {
        loop {
            let mut undone = false;
            let attempt = self.with_link(async |link| {
                link.begin(lock, access).await?;
                let value = work(link).await.inspect_err(|_| undone = link.lost_deadlock())?;
                link.commit(lock).await.map(|()| value)
            });
            let result = attempt.await;
            if !undone {
                return result;
            }
        }
    }

    async fn transact<T>(
        &self,
        space: &Space,
        access: Access,
        work: impl AsyncFn(&mut Transaction<'_, D::Link>) -> Result<T>,
    ) -> Result<T> {
        let sql = &*self.statements(&space.area);
        let locked = self.locked(&space.namespace, access, async |link| {
            // The time is read under the lock, so that times rise in the order of commits.
            let (namespace, now) = (Param::Key(&space.namespace), space.clock.now());
            work(&mut Transaction { link, sql, namespace, now, ttl: space.ttl, open: None }).await
        });
        locked.await
    }

    fn statements(&self, area: &str) -> Arc<Statements> {
        let mut by_area = crate::process::lock(&self.statements);
        let entry = by_area.entry(area.to_owned());
        entry.or_insert_with(|| Arc::new(Statements::new(area, &D::SYNTAX))).clone()
    }

    async fn areas_of(link: &mut D::Link) -> Result<Vec<String>> {
        let mut areas = Vec::new();
        for row in link.query(D::SYNTAX.tables, &[]).await? {
            areas.extend(row.text(0)?.strip_suffix("_format").map(str::to_owned));
        }
        Ok(areas)
    }

    /// The version is written last, because MySQL commits each `CREATE TABLE` on its own.
    async fn format_of(link: &mut D::Link, area: &str) -> Result<Option<i64>> {
        if !Self::areas_of(link).await?.iter().any(|found| found == area) {
            return Ok(None);
        }
        let rows = link.query(&format!("SELECT version FROM {area}_format"), &[]).await?;
        rows.first().map(|row| row.int(0)).transpose()
    }

    async fn create(link: &mut D::Link, area: &str) -> Result<i64> {
        if let Some(found) = Self::format_of(link, area).await? {
            return Ok(found);
        }
        for table in schema(area, &D::SYNTAX) {
            link.execute(&table, &[]).await?;
        }
        link.execute(&format!("INSERT INTO {area}_format VALUES ({FORMAT})"), &[]).await?;
        Ok(FORMAT)
    }
}

struct Holding<L>(L);

impl<L: Link> Hold for Holding<L> {
    fn release<'a>(&'a mut self, area: &'a str) -> LocalFuture<'a, Result<()>> {
        Box::pin(self.0.release(area))
    }
}

impl<D: Driver> Database for SqlDatabase<D> {
    fn prepare<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<()>> {
        Box::pin(async move {
            let found = self.locked(area, Access::Read, async |l| Self::format_of(l, area).await);
            check_format(match found.await? {
                Some(found) => found,
                None => {
                    self.locked(area, Access::Write, async |l| Self::create(l, area).await).await?
                }
            })
        })
    }

    fn areas(&self) -> LocalFuture<'_, Result<Vec<String>>> {
        Box::pin(self.with_link(Self::areas_of))
    }

    fn hold<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<Box<dyn Hold>>> {
        Box::pin(async move {
            let mut link = self.driver.dial().await?;
            link.hold(area).await?;
            Ok(Box::new(Holding(link)) as _)
        })
    }

    fn is_held<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>> {
        Box::pin(self.with_link(async |link| link.is_held(area).await))
    }

    fn destroy<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>> {
        Box::pin(self.locked(area, Access::Write, async move |link| {
            if link.is_held(area).await? {
                return Ok(false);
            }
            for table in TABLES {
                link.execute(&format!("DROP TABLE IF EXISTS {area}_{table}"), &[]).await?;
            }
            link.forget(area).map(|()| true)
        }))
    }

    fn perform<'a>(
        &'a self,
        space: &'a Space,
        ops: &'a [Op],
    ) -> LocalFuture<'a, Result<Vec<Outcome>>> {
        // With a time to live, even a read first deletes what has expired.
        let writes = space.ttl.is_some() || ops.iter().any(Op::is_write);
        let access = if writes { Access::Write } else { Access::Read };
        Box::pin(self.transact(space, access, async move |store| store.perform_all(ops).await))
    }

    fn session_keys<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<Vec<SessionKey>>> {
        Box::pin(self.transact(space, Access::Read, async |store| store.session_keys().await))
    }

    fn events_from<'a>(
        &'a self,
        space: &'a Space,
        session: &'a SessionKey,
        cursor: usize,
    ) -> LocalFuture<'a, Result<(Vec<Event>, usize)>> {
        Box::pin(self.transact(space, Access::Read, async move |store| {
            store.events_from(session, cursor).await
        }))
    }

    fn erase<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<()>> {
        Box::pin(self.transact(space, Access::Write, async |store| store.erase().await))
    }
}
