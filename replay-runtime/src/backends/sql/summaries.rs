use std::collections::BTreeMap;

use super::driver::Link;
use super::driver::Param::{Int, Key, Text};
use super::transaction::Transaction;
use crate::backends::semantics::{Refusal, encode, on_one_path};
use crate::contract::{Boundary, Context, Result, SessionKey, Summary, SummaryRequest};

impl<L: Link> Transaction<'_, L> {
    pub async fn summarize(&mut self, key: &SessionKey, request: &SummaryRequest) -> Result<()> {
        let session = self.open_session(key).await?.header.number;
        let end = self.boundary_place(session, &request.boundary).await?;
        let (old, start) = self.summary_and_place(session, &request.filter_key).await?;
        let reworded =
            old.as_ref().is_none_or(|old| old.text != request.text || old.topics != request.topics);
        let wanted = match request.force {
            true => start < end || (start == end && reworded),
            false => self.any_event_matches(session, start, end, &request.filter_key).await?,
        };
        if !wanted {
            return Ok(());
        }
        let body = encode(&Summary {
            session_id: key.id.clone(),
            filter_key: request.filter_key.clone(),
            text: request.text.clone(),
            topics: request.topics.clone(),
            version: old.unwrap_or_default().version + 1,
            boundary: request.boundary.clone(),
            updated_at: self.now,
        });
        let row = [Int(session), Key(&request.filter_key), Text(&body)];
        self.execute(&self.sql.put_summary, &row).await
    }

    pub async fn get_summary(
        &mut self,
        key: &SessionKey,
        filter_key: &str,
    ) -> Result<Option<Summary>> {
        let Some(header) = self.find_session(key).await? else { return Ok(None) };
        self.summary(header.number, filter_key).await
    }

    pub async fn get_context(
        &mut self,
        key: &SessionKey,
        filter_key: &str,
    ) -> Result<Option<Context>> {
        let Some(header) = self.find_session(key).await? else { return Ok(None) };
        let (summary, start) = self.summary_and_place(header.number, filter_key).await?;
        let mut events = Vec::new();
        for row in self.link.query(&self.sql.events_after, &[header.number, start].map(Int)).await?
        {
            if on_one_path(filter_key, row.text(0)?) {
                events.push(row.json(1)?);
            }
        }
        Ok(Some(Context { summary, events }))
    }

    pub async fn summaries(&mut self, session: i64) -> Result<BTreeMap<String, Summary>> {
        let all: Vec<Summary> = self.records(&self.sql.all_summaries, &[Int(session)]).await?;
        Ok(all.into_iter().map(|summary| (summary.filter_key.clone(), summary)).collect())
    }

    async fn summary(&mut self, session: i64, filter_key: &str) -> Result<Option<Summary>> {
        Ok(self.records(&self.sql.find_summary, &[Int(session), Key(filter_key)]).await?.pop())
    }

    /// The summary under a filter key, and the place up to which it covers the events.
    async fn summary_and_place(
        &mut self,
        session: i64,
        filter_key: &str,
    ) -> Result<(Option<Summary>, i64)> {
        let Some(summary) = self.summary(session, filter_key).await? else { return Ok((None, 0)) };
        let place = self.boundary_place(session, &summary.boundary).await?;
        Ok((Some(summary), place))
    }

    async fn boundary_place(&mut self, session: i64, boundary: &Boundary) -> Result<i64> {
        match boundary.last_event_id.as_str() {
            "" => Ok(0),
            id => Ok(self.event_place(session, id).await?.ok_or(Refusal::NoBoundary)?),
        }
    }

    async fn any_event_matches(
        &mut self,
        session: i64,
        after: i64,
        until: i64,
        filter_key: &str,
    ) -> Result<bool> {
        let range = [session, after, until].map(Int);
        for row in self.link.query(&self.sql.filter_keys_between, &range).await? {
            if on_one_path(filter_key, row.text(0)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
