//! The Redis store. Each call is one run of a Lua script, which Redis never interleaves.

mod reply;
mod request;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use redis::aio::{MultiplexedConnection, PubSub};
use redis::io::AsyncDNSResolver;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, FromRedisValue, IntoConnectionInfo, RedisError,
    RedisFuture, Script,
};

use self::reply::{Answer, outcome};
use self::request::{request, sortable};
use super::database::{Database, FORMAT, Hold, STRETCH, Space, check_format};
use super::network::{choose_tls_provider, dial_in_time, failure};
use super::pool::Pool;
use super::semantics::{check_ids, decode, encode};
use crate::contract::{
    Error, ErrorKind, Event, LocalFuture, Op, Outcome, Page, Result, SessionKey, Window,
};

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(concat!(
        include_str!("sessions.lua"),
        include_str!("memories.lua"),
        include_str!("commands.lua"),
    ))
});

pub fn database(url: &str, proxy: Option<SocketAddr>) -> Result<Arc<dyn Database>> {
    let info = url.into_connection_info()?;
    if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
        choose_tls_provider();
    }
    let tcp = info.tcp_settings().clone().set_nodelay(true);
    // The library's own limits are a second or less, which a large batch may need.
    let mut config =
        AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    if let Some(proxy) = proxy {
        config = config.set_dns_resolver(Redirect(proxy));
    }
    let client = Client::open(info.set_tcp_settings(tcp))?;
    Ok(Arc::new(Redis { client, config, pool: Pool::new() }))
}

/// Sends a client to a proxy, while TLS still checks the server's own name.
struct Redirect(SocketAddr);

impl AsyncDNSResolver for Redirect {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        _host: &'b str,
        _port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async { Ok(Box::new(std::iter::once(self.0)) as _) })
    }
}

struct Redis {
    client: Client,
    config: AsyncConnectionConfig,
    pool: Pool<MultiplexedConnection>,
}

impl Redis {
    async fn with_link<T>(
        &self,
        work: impl AsyncFnOnce(&mut MultiplexedConnection) -> Result<T, RedisError>,
    ) -> Result<T> {
        let dial = async || {
            let link = self.client.get_multiplexed_async_connection_with_config(&self.config);
            dial_in_time(async { link.await.map_err(classify) }).await
        };
        self.pool.lend(dial, async |link| work(link).await.map_err(classify)).await
    }

    /// Calls a function of `commands.lua`.
    async fn command<T: FromRedisValue>(&self, name: &str, area: &str, args: &[&str]) -> Result<T> {
        self.with_link(async |link| SCRIPT.arg(name).arg(area).arg(args).invoke_async(link).await)
            .await
    }

    /// The channel that an area's holders subscribe to. Channels are per server, not per database.
    fn channel(&self, area: &str) -> String {
        format!("{area}:{}", self.client.get_connection_info().redis_settings().db())
    }

    /// The call is repeated only when the script says that it turned it away.
    async fn answers(&self, space: &Space, ops: &[&Op]) -> Result<Vec<Answer>> {
        let requests = encode(&Vec::from_iter(ops.iter().map(|op| request(op))));
        loop {
            let ticket: String = match ops.iter().any(|op| op.is_write()) {
                true => self.command("ticket", &space.area, &[]).await?,
                false => String::new(),
            };
            let now = space.clock.now();
            let cutoff = space.ttl.map(|ttl| sortable(now - ttl)).unwrap_or_default();
            let args = [&*space.namespace, &ticket, &sortable(now), &cutoff, &requests];
            if let Some(answers) = self.command("perform", &space.area, &args).await? {
                return Ok(answers);
            }
        }
    }
}

struct Subscription {
    link: PubSub,
    channel: String,
}

impl Hold for Subscription {
    fn release<'a>(&'a mut self, _area: &'a str) -> LocalFuture<'a, Result<()>> {
        Box::pin(async { self.link.unsubscribe(&self.channel).await.map_err(classify) })
    }
}

impl Database for Redis {
    fn prepare<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<()>> {
        Box::pin(async {
            check_format(self.command("prepare", area, &[&FORMAT.to_string()]).await?)
        })
    }

    fn areas(&self) -> LocalFuture<'_, Result<Vec<String>>> {
        Box::pin(self.with_link(async |link| {
            // A scan may give a key twice.
            let (mut areas, mut cursor) = (BTreeSet::new(), 0);
            loop {
                let mut scan = redis::cmd("SCAN");
                scan.arg(cursor).arg(&["MATCH", "replay_*:format", "COUNT", "10000"]);
                let (next, keys): (u64, Vec<Vec<u8>>) = scan.query_async(link).await?;
                let names = keys.iter().filter_map(|key| str::from_utf8(key).ok());
                areas
                    .extend(names.filter_map(|key| key.strip_suffix(":format").map(str::to_owned)));
                cursor = next;
                if cursor == 0 {
                    return Ok(areas.into_iter().collect());
                }
            }
        }))
    }

    fn hold<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<Box<dyn Hold>>> {
        Box::pin(dial_in_time(async {
            let mut link = self.client.get_async_pubsub().await.map_err(classify)?;
            let channel = self.channel(area);
            link.subscribe(&channel).await.map_err(classify)?;
            Ok(Box::new(Subscription { link, channel }) as _)
        }))
    }

    fn is_held<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>> {
        Box::pin(async {
            Ok(self.command::<u64>("holders", area, &[&self.channel(area)]).await? > 0)
        })
    }

    fn destroy<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>> {
        Box::pin(async { self.command("destroy", area, &[&self.channel(area)]).await })
    }

    fn perform<'a>(
        &'a self,
        space: &'a Space,
        ops: &'a [Op],
    ) -> LocalFuture<'a, Result<Vec<Outcome>>> {
        Box::pin(async move {
            let valid: Vec<&Op> = ops.iter().filter(|op| check_ids(op).is_ok()).collect();
            let mut answers = self.answers(space, &valid).await?.into_iter();
            let unanswered = || Error::new(ErrorKind::Other, "the script left out an answer");
            let outcomes = ops.iter().map(|op| match check_ids(op) {
                Ok(()) => outcome(op, answers.next().ok_or_else(unanswered)?),
                Err(refusal) => Ok(Outcome::Error(refusal)),
            });
            outcomes.collect()
        })
    }

    fn session_keys<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<Vec<SessionKey>>> {
        Box::pin(async {
            let all: Vec<String> =
                self.command("addresses", &space.area, &[&space.namespace]).await?;
            all.iter().map(|address| decode(address.as_bytes())).collect()
        })
    }

    /// A list finds an offset by skipping whole blocks, so that serves as the cursor.
    fn events_from<'a>(
        &'a self,
        space: &'a Space,
        session: &'a SessionKey,
        cursor: usize,
    ) -> LocalFuture<'a, Result<(Vec<Event>, usize)>> {
        Box::pin(async move {
            let page = Some(Page { offset: cursor, limit: STRETCH });
            let window = Window { page, ..Window::default() };
            let read = [Op::GetSession { session: session.clone(), window }];
            let events = match self.perform(space, &read).await?.remove(0) {
                Outcome::Session(Some(session)) => session.events,
                Outcome::Error(error) => return Err(error),
                _ => Vec::new(),
            };
            let next = cursor + events.len();
            Ok((events, next))
        })
    }

    fn erase<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<()>> {
        Box::pin(async { self.command("erase", &space.area, &[&space.namespace]).await })
    }
}

/// An error with a code came from the server, which so has not lost the call.
fn classify(error: RedisError) -> Error {
    failure(error.code().is_none(), error)
}
