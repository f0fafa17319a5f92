//! The state of sessions, users and apps: a row for each key.

use serde_json::Value;

use super::driver::Param::{Int, Key, Text};
use super::driver::{Link, Param};
use super::transaction::Transaction;
use crate::backends::semantics::{Holder, encode};
use crate::contract::{JsonMap, Result, Scope, SessionKey};

/// A key's new value, or none to delete it.
type Change<'a> = (&'a str, Option<&'a Value>);

fn settings(values: &JsonMap) -> impl Iterator<Item = Change<'_>> {
    values.iter().map(|(key, value)| (key.as_str(), Some(value)))
}

fn deletions(keys: &[String]) -> impl Iterator<Item = Change<'_>> {
    keys.iter().map(|key| (key.as_str(), None))
}

impl<L: Link> Transaction<'_, L> {
    pub async fn set_state(&mut self, key: &SessionKey, values: &JsonMap) -> Result<()> {
        let session = self.update_session(key).await?;
        self.apply_delta(key, session, values).await
    }

    pub async fn apply_delta(
        &mut self,
        key: &SessionKey,
        session: i64,
        values: &JsonMap,
    ) -> Result<()> {
        self.route(key, session, settings(values)).await
    }

    pub async fn delete_state(&mut self, key: &SessionKey, keys: &[String]) -> Result<()> {
        let session = self.update_session(key).await?;
        self.route(key, session, deletions(keys)).await
    }

    pub async fn clear_state(&mut self, key: &SessionKey) -> Result<()> {
        let session = self.update_session(key).await?;
        self.execute(&self.sql.clear_state, &[Int(session)]).await
    }

    pub async fn set_shared(&mut self, scope: &Scope, values: &JsonMap) -> Result<()> {
        self.change_shared(scope, settings(values)).await
    }

    pub async fn delete_shared(&mut self, scope: &Scope, keys: &[String]) -> Result<()> {
        self.change_shared(scope, deletions(keys)).await
    }

    /// Gives each change to the holder of its key.
    async fn route(
        &mut self,
        key: &SessionKey,
        session: i64,
        changes: impl Iterator<Item = Change<'_>>,
    ) -> Result<()> {
        let (mut of_app, mut of_user) = (Vec::new(), Vec::new());
        for (name, value) in changes {
            match (Holder::of(name), value) {
                (None, _) => {}
                (Some((Holder::App, name)), _) => of_app.push((name, value)),
                (Some((Holder::User, name)), _) => of_user.push((name, value)),
                (Some((Holder::Session, _)), Some(value)) => {
                    let row = [Int(session), Key(name), Text(name), Text(&encode(value))];
                    self.execute(&self.sql.put_state, &row).await?;
                }
                (Some((Holder::Session, _)), None) => {
                    self.execute(&self.sql.delete_state, &[Int(session), Key(name)]).await?;
                }
            }
        }
        if !of_app.is_empty() {
            self.change_shared(&Scope::app(&key.app), of_app).await?;
        }
        if !of_user.is_empty() {
            self.change_shared(&Scope::user(&key.app, &key.user), of_user).await?;
        }
        Ok(())
    }

    async fn change_shared(
        &mut self,
        scope: &Scope,
        changes: impl IntoIterator<Item = Change<'_>>,
    ) -> Result<()> {
        let scope = encode(scope);
        let (namespace, scope, now) = (self.namespace, Key(&scope), Int(self.now.nanos()));
        for (name, value) in changes {
            match value.map(encode) {
                Some(body) => {
                    let row = [namespace, scope, Key(name), Text(name), Text(&body), now];
                    self.execute(&self.sql.put_shared, &row).await?;
                }
                None => {
                    self.execute(&self.sql.delete_shared, &[namespace, scope, Key(name)]).await?
                }
            }
        }
        if self.ttl.is_some() {
            self.execute(&self.sql.renew_shared, &[now, namespace, scope]).await?;
        }
        Ok(())
    }

    pub async fn own_state(&mut self, session: i64) -> Result<JsonMap> {
        self.values(&self.sql.all_state, &[Int(session)]).await
    }

    pub async fn shared_state(&mut self, scope: &Scope) -> Result<JsonMap> {
        self.values(&self.sql.all_shared, &[self.namespace, Key(&encode(scope))]).await
    }

    /// Shared state as each session of this user shows it.
    pub async fn inherited_state(&mut self, app: &str, user: &str) -> Result<JsonMap> {
        let mut state = JsonMap::new();
        for (holder, scope) in
            [(Holder::App, Scope::app(app)), (Holder::User, Scope::user(app, user))]
        {
            let values = self.shared_state(&scope).await?.into_iter();
            state.extend(values.map(|(name, value)| (holder.prefix().to_owned() + &name, value)));
        }
        Ok(state)
    }

    async fn values(&mut self, sql: &str, params: &[Param<'_>]) -> Result<JsonMap> {
        let rows = self.link.query(sql, params).await?;
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.json(1)?))).collect()
    }
}
