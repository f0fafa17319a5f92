use super::driver::Param::{Int, Key, Text};
use super::driver::{Link, Param};
use super::header::{Header, OpenSession};
use super::transaction::{Transaction, owner_key};
use crate::backends::semantics::{Refusal, encode, page_or_all};
use crate::contract::{JsonMap, Page, Result, Session, SessionKey, UserKey, Window};

impl<L: Link> Transaction<'_, L> {
    pub async fn find_session(&mut self, key: &SessionKey) -> Result<Option<Header>> {
        self.save_session().await?;
        let owner = owner_key(&key.app, &key.user);
        let params = [self.namespace, Key(&owner), Key(&key.id)];
        let rows = self.link.query(&self.sql.find_session, &params).await?;
        rows.first().map(Header::from_row).transpose()
    }

    /// The session to write to, which must exist.
    pub async fn open_session(&mut self, key: &SessionKey) -> Result<&mut OpenSession> {
        let open = match self.open.take_if(|open| open.key == *key) {
            Some(open) => open,
            None => {
                let header = self.find_session(key).await?.ok_or(Refusal::NoSession)?;
                OpenSession { key: key.clone(), header, renewed: false, updated: false }
            }
        };
        Ok(self.open.insert(open))
    }

    /// Opens a session whose events or state are about to change, and gives its number.
    pub async fn update_session(&mut self, key: &SessionKey) -> Result<i64> {
        let open = self.open_session(key).await?;
        open.updated = true;
        Ok(open.header.number)
    }

    pub async fn save_session(&mut self) -> Result<()> {
        let Some(OpenSession { key, mut header, renewed: true, updated }) = self.open.take() else {
            return Ok(());
        };
        let now = self.now.nanos();
        if updated {
            header.turn = self.next_turn(&owner_key(&key.app, &key.user)).await?;
            header.updated_at = now;
        }
        let params = [header.updated_at, header.turn, now, header.appends, header.number];
        self.execute(&self.sql.update_session, &params.map(Int)).await
    }

    async fn next_turn(&mut self, owner: &str) -> Result<i64> {
        let params = [self.namespace, Key(owner), Int(self.now.nanos())];
        Ok(self.number(&self.sql.last_session_turn, &params).await?.map_or(0, |last| last + 1))
    }

    pub async fn create_session(
        &mut self,
        key: &SessionKey,
        state: &JsonMap,
    ) -> Result<Option<Session>> {
        if self.find_session(key).await?.is_some() {
            return Err(Refusal::SessionExists.into());
        }
        let (owner, address) = (owner_key(&key.app, &key.user), encode(key));
        let (now, turn) = (Int(self.now.nanos()), Int(self.next_turn(&owner).await?));
        let row = [self.namespace, Key(&owner), Key(&key.id), Text(&address), now, now, now, turn];
        self.execute(&self.sql.insert_session, &row).await?;
        let header = self.find_session(key).await?.ok_or(Refusal::NoSession)?;
        self.apply_delta(key, header.number, state).await?;
        self.session_with_state(key, header).await.map(Some)
    }

    pub async fn get_session(
        &mut self,
        key: &SessionKey,
        window: &Window,
    ) -> Result<Option<Session>> {
        let Some(header) = self.find_session(key).await? else { return Ok(None) };
        Ok(Some(Session {
            events: self.events(header.number, window).await?,
            summaries: self.summaries(header.number).await?,
            tracks: self.tracks(header.number).await?,
            ..self.session_with_state(key, header).await?
        }))
    }

    async fn session_with_state(&mut self, key: &SessionKey, header: Header) -> Result<Session> {
        let mut state = self.inherited_state(&key.app, &key.user).await?;
        state.extend(self.own_state(header.number).await?);
        Ok(Session { state, ..header.bare_session(key.clone()) })
    }

    pub async fn delete_session(&mut self, key: &SessionKey) -> Result<()> {
        self.save_session().await?;
        let owner = owner_key(&key.app, &key.user);
        self.execute(&self.sql.delete_session, &[self.namespace, Key(&owner), Key(&key.id)]).await
    }

    pub async fn list_sessions(
        &mut self,
        owner: &UserKey,
        page: Option<Page>,
    ) -> Result<Vec<Session>> {
        self.save_session().await?;
        let inherited = self.inherited_state(&owner.app, &owner.user).await?;
        let (owner, page) = (owner_key(&owner.app, &owner.user), page_or_all(page));
        let params =
            [self.namespace, Key(&owner), Param::count(page.limit), Param::count(page.offset)];
        let mut sessions = Vec::new();
        for row in self.link.query(&self.sql.list_sessions, &params).await? {
            let header = Header::from_row(&row)?;
            let mut state = inherited.clone();
            state.extend(self.own_state(header.number).await?);
            sessions.push(Session { state, ..header.bare_session(row.json(5)?) });
        }
        Ok(sessions)
    }

    pub async fn session_keys(&mut self) -> Result<Vec<SessionKey>> {
        self.records(&self.sql.session_addresses, &[self.namespace]).await
    }
}
