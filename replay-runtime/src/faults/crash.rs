//! The `crash` mode: the store runs in a child process, which gets SIGKILL during a write.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::meter::Meter;
use super::strike::{Saboteur, Struck};
use crate::contract::{
    Backend, Connection, Error, ErrorKind, LocalFuture, Op, Provider, Result, Setup,
};
use crate::process::lock;
use crate::protocol::{Adapter, AdapterProcess};

/// How long a write is taken to last until one has been timed.
const FIRST_GUESS_NANOS: u64 = 300_000;

/// Processes that outlived their entry, by backend. Reusing one saves a start.
static IDLE: Mutex<BTreeMap<String, Vec<Arc<AdapterProcess>>>> = Mutex::new(BTreeMap::new());

pub fn stop_idle_hosts() {
    let idle = std::mem::take(&mut *lock(&IDLE));
    idle.into_values().flatten().for_each(|process| process.shutdown());
}

struct Crash {
    key: String,
    adapter: Adapter,
    /// The backend as it runs outside the child. It removes the entry's data.
    original: Arc<dyn Provider>,
    process: Mutex<Option<Arc<AdapterProcess>>>,
    nanos: Arc<Meter>,
}

pub fn install(backend: &mut Backend) -> Result<Arc<dyn Saboteur>, String> {
    let launch = backend.command.clone().ok_or("no program serves this backend")?;
    let began = Instant::now();
    let crash = Arc::new(Crash {
        key: format!("{launch:?}"),
        adapter: Adapter::from_launch(&backend.name, launch),
        original: backend.provider.clone(),
        process: Mutex::new(None),
        nanos: Meter::new(FIRST_GUESS_NANOS, move || began.elapsed().as_nanos() as u64),
    });
    backend.provider = crash.clone();
    Ok(crash)
}

impl Crash {
    fn process(&self) -> Result<Arc<AdapterProcess>> {
        let running = lock(&self.process).clone();
        let process = match running.or_else(|| lock(&IDLE).get_mut(&self.key)?.pop()) {
            Some(process) => process,
            None => {
                Arc::new(self.adapter.spawn().map_err(|cause| Error::new(ErrorKind::Other, cause))?)
            }
        };
        Ok(lock(&self.process).insert(process).clone())
    }

    fn kill(&self) {
        let process = lock(&self.process).take();
        process.inspect(|process| process.kill());
    }
}

impl Provider for Crash {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move { Ok(self.nanos.follow(self.process()?.connect(setup).await?)) })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(async move {
            let process = lock(&self.process).take();
            if let Some(process) = process
                && process.remove(setup).await.is_ok()
            {
                lock(&IDLE).entry(self.key.clone()).or_default().push(process);
            }
            self.original.remove(setup).await
        })
    }

    fn abandon(&self, setup: &Setup) -> Option<String> {
        let process = lock(&self.process).take();
        process?.abandon(setup)
    }
}

impl Saboteur for Crash {
    fn strike<'a>(
        &'a self,
        connection: &'a dyn Connection,
        op: &'a Op,
        rng: &'a mut Rng,
        _surely: bool,
    ) -> LocalFuture<'a, Struck> {
        Box::pin(async move {
            let mut call = connection.call(op);
            // A kill straight after the answer catches a store that answers before it writes.
            if rng.u8(..4) == 0 {
                let outcome = call.await;
                self.kill();
                return Struck::answered(outcome);
            }
            let usual = Duration::from_nanos(self.nanos.last_write());
            let deadline = Instant::now() + usual.mul_f64(rng.f64() * 1.2);
            let sent =
                std::future::poll_fn(|context| Poll::Ready(call.as_mut().poll(context))).await;
            // Sleeping would overshoot a write that takes microseconds.
            while sent.is_pending() && Instant::now() < deadline {
                std::thread::yield_now();
            }
            self.kill();
            Struck::answered(match sent {
                Poll::Ready(outcome) => outcome,
                Poll::Pending => call.await,
            })
        })
    }
}
