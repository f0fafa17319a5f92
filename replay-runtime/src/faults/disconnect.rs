//! The `disconnect` mode: the store's own client loses its connection in the middle of a write.

use std::sync::Arc;

use fastrand::Rng;

use super::meter::Meter;
use super::proxy::{Cut, Proxy};
use super::strike::{Saboteur, Struck};
use crate::contract::{Backend, Connection, LocalFuture, Op, Provider, Result, Setup};

struct Disconnect {
    proxy: Arc<Proxy>,
    original: Arc<dyn Provider>,
    trips: Arc<Meter>,
}

pub fn install(backend: &mut Backend, setup: &mut Setup) -> Result<Arc<dyn Saboteur>, String> {
    let server = backend.server.clone().ok_or("this backend has no server")?;
    let proxy =
        Proxy::start(server).map_err(|cause| format!("the proxy could not start: {cause}"))?;
    setup.proxy = Some(proxy.address());
    let proxy = Arc::new(proxy);
    let disconnect = Arc::new(Disconnect {
        proxy: proxy.clone(),
        original: backend.provider.clone(),
        trips: Meter::new(1, move || proxy.trips()),
    });
    backend.provider = disconnect.clone();
    Ok(disconnect)
}

impl Provider for Disconnect {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            if !self.trips.has_open_connections() {
                self.proxy.retire_connections();
            }
            Ok(self.trips.follow(self.original.connect(setup).await?))
        })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        let mut direct = setup.clone();
        direct.proxy = None;
        Box::pin(async move { self.original.remove(&direct).await })
    }

    fn abandon(&self, setup: &Setup) -> Option<String> {
        self.original.abandon(setup)
    }
}

impl Saboteur for Disconnect {
    fn strike<'a>(
        &'a self,
        connection: &'a dyn Connection,
        op: &'a Op,
        rng: &'a mut Rng,
        surely: bool,
    ) -> LocalFuture<'a, Struck> {
        Box::pin(async move {
            let trips = self.trips.last_write().max(1);
            // The last trip commits, and losing its reply is what makes a client send twice.
            let choice = if rng.bool() { trips - 1 } else { rng.u64(..trips) };
            let after_trips = if surely { 0 } else { choice };
            self.proxy.arm(Cut { after_trips, loses_reply: rng.u8(..4) != 0 });
            let outcome = connection.call(op).await;
            if self.proxy.disarm() { Struck::answered(outcome) } else { Struck::Missed(outcome) }
        })
    }
}
