use std::io::{self, Write};

use crate::backends;
use crate::contract::{
    Connection, Error, ErrorKind, Op, Outcome, Result, Session, SessionKey, Window, block_on,
};

/// Writes each session of the store at `url` as one line of JSON. It creates no store.
pub fn dump(url: &str, out: &mut dyn Write) -> io::Result<()> {
    let failed = |error: Error| io::Error::other(error.message);
    let store = block_on(backends::open_existing(url)).map_err(failed)?;
    let connection = store.connection();
    for key in block_on(store.session_keys()).map_err(failed)? {
        let no_events = Window { recent: Some(0), ..Window::default() };
        let Some(session) = read(&*connection, &key, no_events).map_err(failed)? else { continue };
        // The events go last and a stretch at a time, so that memory does not grow with the session.
        let head = serde_json::to_vec(&session)?;
        out.write_all(&head[..head.len() - 1])?;
        out.write_all(b",\"events\":[")?;
        let (mut cursor, mut separator) = (0, "");
        loop {
            let (events, next) = block_on(store.events_from(&key, cursor)).map_err(failed)?;
            if events.is_empty() {
                break;
            }
            for event in &events {
                out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
                serde_json::to_writer(&mut *out, event)?;
            }
            cursor = next;
        }
        out.write_all(b"]}\n")?;
    }
    out.flush()
}

pub(super) fn read(
    connection: &dyn Connection,
    session: &SessionKey,
    window: Window,
) -> Result<Option<Session>> {
    match block_on(connection.call(&Op::GetSession { session: session.clone(), window })) {
        Outcome::Session(session) => Ok(session),
        Outcome::Error(error) => Err(error),
        _ => Err(Error::new(ErrorKind::Other, "the store did not answer with a session")),
    }
}
