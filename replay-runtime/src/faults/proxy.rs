//! A loopback TCP proxy that can cut a connection at a chosen round trip.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::process::lock;

/// Where to cut.
#[derive(Clone, Copy)]
pub struct Cut {
    /// How many round trips to let through first.
    pub after_trips: u64,
    /// Let the request reach the server, and lose its reply.
    pub loses_reply: bool,
}

#[derive(Default)]
struct State {
    trips: u64,
    armed: Option<Cut>,
    has_fired: bool,
    is_closed: bool,
    /// Counts the times that the store closed its connections.
    generation: u64,
}

/// Where one connection stands.
#[derive(Default)]
struct Exchange {
    generation: u64,
    awaits_reply: bool,
    is_doomed: bool,
}

pub struct Proxy {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start(server: String) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let proxy = Self { address: listener.local_addr()?, state: Arc::default() };
        let state = proxy.state.clone();
        thread::Builder::new().name("replay-proxy".to_owned()).spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !lock(&state).is_closed) {
                // A server that cannot be reached shows as a connection that closes at once.
                let _ =
                    TcpStream::connect(&server).and_then(|server| relay(client, server, &state));
            }
        })?;
        Ok(proxy)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many requests have passed, on all connections.
    pub fn trips(&self) -> u64 {
        lock(&self.state).trips
    }

    /// Leaves the connections so far alone. A goodbye on one gets no reply, and would use up a cut.
    pub fn retire_connections(&self) {
        lock(&self.state).generation += 1;
    }

    pub fn arm(&self, cut: Cut) {
        lock(&self.state).armed = Some(cut);
    }

    /// Says whether the cut happened.
    pub fn disarm(&self) -> bool {
        let mut state = lock(&self.state);
        state.armed = None;
        std::mem::take(&mut state.has_fired)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        lock(&self.state).is_closed = true;
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

fn relay(client: TcpStream, server: TcpStream, state: &Arc<Mutex<State>>) -> io::Result<()> {
    let exchange = Arc::new(Mutex::new(Exchange {
        generation: lock(state).generation,
        ..Exchange::default()
    }));
    for (from, to, is_request) in [(&client, &server, true), (&server, &client, false)] {
        from.set_nodelay(true)?;
        let (from, to) = (from.try_clone()?, to.try_clone()?);
        let (state, exchange) = (state.clone(), exchange.clone());
        thread::Builder::new().name("replay-proxy".to_owned()).spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = (&from).read(&mut buffer)
                && lets_through(&mut lock(&state), &mut lock(&exchange), is_request)
                && (&to).write_all(&buffer[..length]).is_ok()
            {}
            let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
        })?;
    }
    Ok(())
}

fn lets_through(state: &mut State, exchange: &mut Exchange, is_request: bool) -> bool {
    if exchange.generation != state.generation {
        return true;
    }
    let starts_trip = is_request && !exchange.awaits_reply;
    exchange.awaits_reply = is_request;
    let mut cuts = exchange.is_doomed && !is_request;
    if starts_trip {
        state.trips += 1;
        match state.armed.take() {
            Some(Cut { after_trips: 0, loses_reply }) => {
                (exchange.is_doomed, cuts) = (loses_reply, !loses_reply)
            }
            Some(cut) => state.armed = Some(Cut { after_trips: cut.after_trips - 1, ..cut }),
            None => {}
        }
    }
    state.has_fired |= cuts;
    !cuts
}
