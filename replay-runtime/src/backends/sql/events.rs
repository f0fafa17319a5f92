//! Events and track events.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::driver::Param::{Int, Key, Text};
use super::driver::{Link, Param};
use super::transaction::Transaction;
use crate::backends::database::STRETCH;
use crate::backends::semantics::{Refusal, encode, page_or_all, without_temporary_keys};
use crate::contract::{Event, Page, Result, SessionKey, Timestamp, TrackEvent, Window};

impl<L: Link> Transaction<'_, L> {
    pub async fn append_event(&mut self, key: &SessionKey, event: &Event) -> Result<()> {
        let open = self.open_session(key).await?;
        if event.partial {
            return Ok(());
        }
        let (session, place) = (open.header.number, open.next_place());
        let event = without_temporary_keys(event);
        let (id, time, body) = (Key(&event.id), Int(event.timestamp.nanos()), encode(&event));
        let row = [Int(session), Int(place), id, time, Text(&event.filter_key), Text(&body)];
        if self.link.execute(&self.sql.insert_event, &row).await? == 0 {
            let stored: Vec<Event> =
                self.records(&self.sql.find_event, &[Int(session), id]).await?;
            let is_repeat = stored.first() == Some(&*event);
            return if is_repeat { Ok(()) } else { Err(Refusal::EventIdTaken.into()) };
        }
        self.set_state(key, &event.state_delta).await
    }

    pub async fn events(&mut self, session: i64, window: &Window) -> Result<Vec<Event>> {
        self.window(&self.sql.first_events, &self.sql.last_events, &[Int(session)], window).await
    }

    /// The cursor is the place of the last event given.
    pub async fn events_from(
        &mut self,
        key: &SessionKey,
        cursor: usize,
    ) -> Result<(Vec<Event>, usize)> {
        let Some(header) = self.find_session(key).await? else { return Ok((Vec::new(), cursor)) };
        let params = [Int(header.number), Param::count(cursor), Param::count(STRETCH)];
        let rows = self.link.query(&self.sql.events_from, &params).await?;
        let next = rows.last().map_or(Ok(cursor), |row| row.int(0).map(|place| place as usize))?;
        Ok((rows.into_iter().map(|row| row.json(1)).collect::<Result<_>>()?, next))
    }

    pub async fn append_track(&mut self, key: &SessionKey, event: &TrackEvent) -> Result<()> {
        let open = self.open_session(key).await?;
        let (session, place) = (Int(open.header.number), Int(open.next_place()));
        let (time, body) = (Int(event.timestamp.nanos()), encode(event));
        let row = [session, Key(&event.track), place, time, Text(&body)];
        self.execute(&self.sql.insert_track_event, &row).await
    }

    pub async fn read_track(
        &mut self,
        key: &SessionKey,
        track: &str,
        window: &Window,
    ) -> Result<Vec<TrackEvent>> {
        let Some(header) = self.find_session(key).await? else { return Ok(Vec::new()) };
        let list = [Int(header.number), Key(track)];
        self.window(&self.sql.first_track_events, &self.sql.last_track_events, &list, window).await
    }

    pub async fn tracks(&mut self, session: i64) -> Result<BTreeMap<String, Vec<TrackEvent>>> {
        let mut tracks = BTreeMap::<_, Vec<_>>::new();
        for event in self.records::<TrackEvent>(&self.sql.all_track_events, &[Int(session)]).await?
        {
            tracks.entry(event.track.clone()).or_default().push(event);
        }
        Ok(tracks)
    }

    /// Reads `list` from whichever end the window counts from.
    async fn window<T: DeserializeOwned>(
        &mut self,
        from_first: &str,
        from_last: &str,
        list: &[Param<'_>],
        window: &Window,
    ) -> Result<Vec<T>> {
        let after = Int(window.after.map_or(i64::MIN, Timestamp::nanos));
        let Page { offset, limit } = page_or_all(window.page);
        let Some(recent) = window.recent else {
            let params = [list, &[after, Param::count(limit), Param::count(offset)]].concat();
            return self.records(from_first, &params).await;
        };
        let params = [list, &[after, Param::count(recent)]].concat();
        let newest_first = self.records(from_last, &params).await?;
        Ok(newest_first.into_iter().rev().skip(offset).take(limit).collect())
    }
}
