//! A write that is cut or abandoned is all or nothing, and settled by the time of the next call.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use replay_runtime::contract::ErrorKind;

use crate::{Run, append, appended, block_on, call, create, required_server_urls, succeed};

/// How many more bytes may pass, in either direction, before a link is cut.
type Budget = Arc<Mutex<Option<usize>>>;

/// Cuts a link when the budget is spent. What the client had sent goes to `late`, with the socket
/// on which the server still waits for it.
fn proxy(server: String, budget: Budget, late: Late) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(&server).unwrap();
            for (from, to, is_request) in [(&client, &server, true), (&server, &client, false)] {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                let (budget, late) = (budget.clone(), is_request.then(|| late.clone()));
                std::thread::spawn(move || relay(from, to, &budget, late));
            }
        }
    });
    address
}

type Late = Arc<Mutex<Option<(TcpStream, Vec<u8>)>>>;

fn relay(mut from: TcpStream, mut to: TcpStream, budget: &Budget, late: Option<Late>) {
    to.set_nodelay(true).unwrap();
    let mut buffer = [0; 1 << 16];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        let mut budget = budget.lock().unwrap();
        let passed = budget.map_or(count, |left| left.min(count));
        *budget = budget.and_then(|left| left.checked_sub(count));
        if to.write_all(&buffer[..passed]).is_err() {
            break;
        }
        if passed < count {
            if let Some(late) = late {
                *late.lock().unwrap() = Some((to, buffer[passed..count].to_vec()));
                return drop(from.shutdown(Shutdown::Both));
            }
            break;
        }
    }
    let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}

#[test]
#[ignore = "needs tests/with-servers"]
fn a_link_may_be_cut_at_any_byte() {
    for run in required_server_urls().iter().map(|url| Run::at(url)) {
        let (budget, late, mut setup) = (Budget::default(), Late::default(), run.entry());
        let direct = run.connect(&setup);
        setup.proxy =
            Some(proxy(run.backend.server.clone().unwrap(), budget.clone(), late.clone()));
        let store = run.connect(&setup);
        succeed(&*store, &create());
        let mut landed = [0, 0];
        // Long strides find where the write ends, and short ones go over its last bytes.
        let (mut bytes, mut stride) = (0_usize, 61);
        for round in 0.. {
            succeed(&*store, &append(&format!("warm-{round:03}")));
            let id = format!("cut-{round:03}");
            *budget.lock().unwrap() = Some(bytes);
            let outcome = call(&*store, &append(&id));
            if budget.lock().unwrap().take().is_some() {
                assert_eq!(outcome.error(), None);
                if stride < 61 {
                    break;
                }
                (bytes, stride) = (bytes.saturating_sub(120), 3);
                continue;
            }
            assert_eq!(outcome.error().map(|error| error.kind), Some(ErrorKind::Unavailable));
            if let Some((server, _)) = late.lock().unwrap().take() {
                server.shutdown(Shutdown::Both).unwrap();
            }
            let seen = appended(&*direct);
            assert_eq!(appended(&*store), seen);
            landed[seen.iter().filter(|seen| **seen == id).count()] += 1;
            bytes += stride;
        }
        assert!(landed[0] > 0 && landed[1] > 0, "{}: {landed:?}", run.backend.name);
    }
}

/// The SQL stores need no such test: a late commit holds the lock that the read waits for.
#[test]
#[ignore = "needs tests/with-servers"]
fn redis_turns_away_a_write_that_arrives_after_a_later_read() {
    for run in
        required_server_urls().iter().filter(|url| url.starts_with("redis")).map(|url| Run::at(url))
    {
        let (budget, late, mut setup) = (Budget::default(), Late::default(), run.entry());
        setup.proxy =
            Some(proxy(run.backend.server.clone().unwrap(), budget.clone(), late.clone()));
        let store = run.connect(&setup);
        succeed(&*store, &create());
        // More than it takes to draw a ticket, and less than the write.
        *budget.lock().unwrap() = Some(400);
        assert!(call(&*store, &append("late")).error().is_some());
        assert_eq!(appended(&*store), [""; 0]);

        let (mut server, rest) = late.lock().unwrap().take().unwrap();
        assert!(String::from_utf8_lossy(&rest).contains("user_scope"));
        server.write_all(&rest).unwrap();
        // Once the server has answered, it closes the socket if the proxy has not.
        let _ = (server.shutdown(Shutdown::Write), server.read_to_end(&mut Vec::new()));
        assert_eq!(appended(&*store), [""; 0]);
    }
}

#[test]
#[ignore = "needs tests/with-servers"]
fn a_call_may_be_dropped_at_any_await() {
    for run in required_server_urls().iter().map(|url| Run::at(url)) {
        let setup = run.entry();
        let (store, other) = (run.connect(&setup), run.connect(&setup));
        succeed(&*store, &create());
        for polls in 1.. {
            succeed(&*store, &append(&format!("warm-{polls}")));
            let op = append(&format!("dropped-{polls}"));
            let (mut future, mut left) = (store.call(&op), polls);
            let finished = block_on(std::future::poll_fn(move |context| {
                left -= 1;
                match future.as_mut().poll(context) {
                    Poll::Pending if left > 0 => Poll::Pending,
                    progress => Poll::Ready(progress.is_ready()),
                }
            }));
            let seen = appended(&*other);
            assert_eq!(appended(&*store), seen, "{}, {polls} polls", run.backend.name);
            if finished && polls > 1 {
                break;
            }
        }
    }
}
