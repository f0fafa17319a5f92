//! Opens the services and calls them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use adk_core::{AdkError, ErrorCategory};
use adk_session::{
    AppendEventRequest, CreateRequest, DeleteRequest, GetRequest, InMemorySessionService,
    ListRequest, PostgresSessionService, RedisSessionConfig, RedisSessionService, SessionService,
    SqliteSessionService,
};
use fred::prelude::{Builder, ClientLike, Config, LuaInterface};
use serde_json::{Value, json};
use sqlx::PgPool;
use tokio::sync::OnceCell;
use url::Url;

use crate::json::text;
use crate::records::{from_session, to_event, to_state, to_time};

pub struct Failure {
    pub kind: &'static str,
    pub message: String,
}

impl Failure {
    pub fn unsupported(name: &str) -> Self {
        Self { kind: "unsupported", message: format!("the package has no `{name}`") }
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    /// Most of the package's errors differ only in their message.
    fn from(error: E) -> Self {
        let message = error.to_string();
        let package = (&error as &dyn std::error::Error).downcast_ref::<AdkError>();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let kind = match package.map(|error| error.category) {
            Some(ErrorCategory::NotFound) => "not_found",
            Some(ErrorCategory::InvalidInput) => "invalid",
            _ if says(&["session not found"]) => "not_found",
            _ if says(&["UNIQUE constraint", "duplicate key"]) => "already_exists",
            _ if says(&["error communicating with database", "IO Error"]) => "unavailable",
            _ => "other",
        };
        Self { kind, message }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    InMemory,
    Sqlite,
    Postgres,
    Redis,
}

pub struct Stores {
    kind: Kind,
    server: Option<Url>,
    in_memory: Mutex<HashMap<String, Arc<InMemorySessionService>>>,
    database: OnceCell<PgPool>,
}

impl Stores {
    pub fn new(kind: Kind) -> Result<Self, String> {
        let variable = match kind {
            Kind::Postgres => Some("REPLAY_POSTGRES_URL"),
            Kind::Redis => Some("REPLAY_REDIS_URL"),
            _ => None,
        };
        let url = |name| std::env::var(name).ok()?.parse().ok();
        let server = variable.map(|name| url(name).ok_or(format!("set {name} to a URL")));
        let (in_memory, database) = Default::default();
        Ok(Self { kind, server: server.transpose()?, in_memory, database })
    }

    /// The profile follows `SessionService`'s documentation and the in-memory service.
    pub fn hello(&self) -> Value {
        let mut capabilities = vec!["state", "list", "recent", "after", "shared"];
        capabilities.extend((self.kind != Kind::InMemory).then_some("durable"));
        let default_port = if self.kind == Kind::Redis { 6379 } else { 5432 };
        let address =
            |url: &Url| Some(format!("{}:{}", url.host()?, url.port().unwrap_or(default_port)));
        json!({
            "version": 1,
            "server": self.server.as_ref().and_then(address),
            "profile": {
                "capabilities": capabilities,
                "dialect": {
                    "same_event_id": "appended",
                    "create_existing": "replaces",
                    "partial_events": "stored",
                    "partial_delta": "applied",
                    "updated_time": "last_event",
                    "time_precision": "microsecond",
                    // The package's limit is 512, and an app's name gets a prefix.
                    "refused": { "nul": true, "ids_over": 480 },
                },
                "unsupported_operations": ["set_state", "delete_state", "clear_state"],
                "unsupported_fields": [
                    "created_at",
                    "events[*].parent_id",
                    "events[*].filter_key",
                    "events[*].parts[*].tool_result.is_error",
                    "events[*].response.model",
                    "events[*].response.finish_reason",
                ],
                "rules": [{
                    "path": "updated_at",
                    "rule": { "within_time": "5ms" },
                    "reason": "the in-memory `create` reads the clock once to store and once to return",
                }],
                "blocking": self.kind == Kind::InMemory,
            },
        })
    }

    pub async fn open(&self, setup: &Value) -> Result<Service, Failure> {
        let namespace = text(&setup["namespace"]);
        // On a server the app's name keeps entries apart. The Redis service has no key prefix,
        // and `migrate` makes no tables in a schema if any other schema has them.
        let app_prefix = self.server.as_ref().map_or(String::new(), |_| format!("{namespace}."));
        let inner: Arc<dyn SessionService> = match self.kind {
            Kind::InMemory => {
                self.in_memory.lock().unwrap().entry(namespace.clone()).or_default().clone()
            }
            Kind::Sqlite => {
                let file = format!("{}/sessions.db", text(&setup["dir"]));
                let is_new = !std::fs::exists(&file)?;
                let service = SqliteSessionService::new(&format!("sqlite:{file}?mode=rwc")).await?;
                if is_new {
                    on_this_thread(service.migrate())?;
                }
                Arc::new(service)
            }
            Kind::Postgres => {
                self.migrated().await?;
                Arc::new(PostgresSessionService::new(self.url(&setup["proxy"])?.as_str()).await?)
            }
            Kind::Redis => {
                let url = self.url(&setup["proxy"])?.into();
                let config = RedisSessionConfig { url, ttl: None, cluster_nodes: None };
                Arc::new(RedisSessionService::new(config).await?)
            }
        };
        Ok(Service { namespace, app_prefix, inner })
    }

    pub async fn remove(&self, setup: &Value) -> Result<(), Failure> {
        let namespace = text(&setup["namespace"]);
        match self.kind {
            Kind::InMemory => drop(self.in_memory.lock().unwrap().remove(&namespace)),
            Kind::Sqlite => {}
            Kind::Postgres => {
                for table in ["events", "sessions", "user_states", "app_states"] {
                    let delete = format!("DELETE FROM {table} WHERE starts_with(app_name, $1)");
                    let delete = sqlx::query(&delete).bind(format!("{namespace}."));
                    delete.execute(self.migrated().await?).await?;
                }
            }
            Kind::Redis => {
                let config = Config::from_url(self.url(&Value::Null)?.as_str())?;
                let client = Builder::from_config(config).build()?;
                client.init().await?;
                let _: () = client.eval(REMOVE_KEYS, (), format!("{namespace}.")).await?;
                client.quit().await?;
            }
        }
        Ok(())
    }

    fn url(&self, proxy: &Value) -> Result<Url, Failure> {
        let mut url = self.server.clone().expect("this kind has a server");
        if let Some(proxy) = proxy.as_str() {
            let proxy: std::net::SocketAddr = proxy.parse()?;
            url.set_ip_host(proxy.ip())
                .and(url.set_port(Some(proxy.port())))
                .expect("it has a host");
        }
        Ok(url)
    }

    /// A pool on the database, once the package's tables are there.
    async fn migrated(&self) -> Result<&PgPool, Failure> {
        let migrate = async || {
            let url = self.url(&Value::Null)?;
            // A pool of its own, because `migrate` may leave its advisory lock held.
            let pool = PgPool::connect(url.as_str()).await?;
            on_this_thread(PostgresSessionService::from_pool(pool.clone()).migrate())?;
            pool.close().await;
            Ok(PgPool::connect(url.as_str()).await?)
        };
        self.database.get_or_try_init(migrate).await
    }
}

/// For a future that is not `Send`.
fn on_this_thread<T>(future: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(future))
}

/// Removes the keys that hold a prefix, and the reverse lookups that point to it.
const REMOVE_KEYS: &str = "
    for _, key in ipairs(redis.call('KEYS', '*' .. ARGV[1] .. '*')) do redis.call('DEL', key) end
    for _, key in ipairs(redis.call('KEYS', 'session_lookup:*')) do
        if redis.call('GET', key):find(ARGV[1], 1, true) == 1 then redis.call('DEL', key) end
    end";

/// One connection.
pub struct Service {
    pub namespace: String,
    app_prefix: String,
    inner: Arc<dyn SessionService>,
}

impl Service {
    pub async fn call(&self, op: &Value) -> Result<Value, Failure> {
        let (name, fields) = op.as_object().and_then(|op| op.iter().next()).expect("one operation");
        let key = fields.get("session").unwrap_or(&fields["owner"]);
        let app_name = format!("{}{}", self.app_prefix, text(&key["app"]));
        let (user_id, session_id) = (text(&key["user"]), text(&key["id"]));
        let view = |session: Box<_>| from_session(&*session, &self.app_prefix);
        Ok(match name.as_str() {
            "create_session" => {
                let (session_id, state) = (Some(session_id), to_state(&fields["state"]));
                let request = CreateRequest { app_name, user_id, session_id, state };
                json!({ "session": view(self.inner.create(request).await?) })
            }
            "get_session" => {
                let window = &fields["window"];
                let num_recent_events = window["recent"].as_u64().map(|count| count as usize);
                let after = to_time(&window["after"])?;
                let request =
                    GetRequest { app_name, user_id, session_id, num_recent_events, after };
                match self.inner.get(request).await {
                    Err(error) if error.code == "session.not_found" => json!({ "session": null }),
                    found => json!({ "session": view(found?) }),
                }
            }
            "delete_session" => {
                self.inner.delete(DeleteRequest { app_name, user_id, session_id }).await?;
                json!("done")
            }
            "append_event" => {
                let identity = DeleteRequest { app_name, user_id, session_id }.try_identity()?;
                let event = to_event(&fields["event"])?;
                self.inner
                    .append_event_for_identity(AppendEventRequest { identity, event })
                    .await?;
                json!("done")
            }
            "list_sessions" => {
                let request = ListRequest { app_name, user_id, limit: None, offset: None };
                let sessions = self.inner.list(request).await?;
                json!({ "sessions": sessions.into_iter().map(view).collect::<Value>() })
            }
            other => return Err(Failure::unsupported(other)),
        })
    }
}
