use std::io::{self, Write};

use crate::backends;
use crate::contract::{
    Connection, Error, ErrorKind, Op, Outcome, Page, Result, Session, SessionKey, Window, block_on,
};

const PAGE: usize = 5000;

/// Writes each session of the store at `url` as one line of JSON. It creates no store.
pub fn dump(url: &str, out: &mut dyn Write) -> io::Result<()> {
    let failed = |error: Error| io::Error::other(error.message);
    let store = block_on(backends::open_existing(url)).map_err(failed)?;
    let connection = store.connection();
    for key in block_on(store.session_keys()).map_err(failed)? {
        let page = |offset| {
            let window = Window { page: Some(Page { offset, limit: PAGE }), ..Window::default() };
            read(&*connection, &key, window).map_err(failed)
        };
        let Some(mut session) = page(0)? else { continue };
        // The events go last and page by page, so that memory does not grow with the session.
        let mut events = std::mem::take(&mut session.events);
        let head = serde_json::to_vec(&session)?;
        out.write_all(&head[..head.len() - 1])?;
        out.write_all(b",\"events\":[")?;
        let mut written = 0;
        loop {
            for event in &events {
                out.write_all(if written == 0 { b"" } else { b"," })?;
                serde_json::to_writer(&mut *out, event)?;
                written += 1;
            }
            if events.len() < PAGE {
                break;
            }
            events = page(written)?.unwrap_or_default().events;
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
