//! Shows each finding in adk-session with the package's own calls.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use adk_core::{Event, Result};
use adk_session::*;
use chrono::DateTime;
use serde_json::{Value, json};

/// A service, and an app name that no other confirmation uses.
#[derive(Clone)]
struct App {
    service: Arc<dyn SessionService>,
    name: String,
}

impl App {
    async fn create(&self, id: &str, state: Value) -> Result<Box<dyn Session>> {
        let GetRequest { app_name, user_id, .. } = self.request(id);
        let (session_id, state) = (Some(id.into()), map(state));
        self.service.create(CreateRequest { app_name, user_id, session_id, state }).await
    }

    async fn append(&self, id: &str, event: Event) -> Result<()> {
        let identity = self.request(id).try_identity()?;
        self.service.append_event_for_identity(AppendEventRequest { identity, event }).await
    }

    async fn get(&self, id: &str) -> Result<Box<dyn Session>> {
        self.service.get(self.request(id)).await
    }

    async fn delete(&self, id: &str) -> Result<()> {
        let GetRequest { app_name, user_id, session_id, .. } = self.request(id);
        self.service.delete(DeleteRequest { app_name, user_id, session_id }).await
    }

    async fn list(&self) -> Result<Vec<Box<dyn Session>>> {
        let (app_name, user_id) = (self.name.clone(), "u".into());
        self.service.list(ListRequest { app_name, user_id, limit: None, offset: None }).await
    }

    /// The ids of the events that come back after these are appended.
    async fn stored_ids(&self, events: impl IntoIterator<Item = Event>) -> Result<Value> {
        self.create("s", json!({})).await?;
        for event in events {
            self.append("s", event).await?;
        }
        Ok(self.get("s").await?.events().all().into_iter().map(|event| event.id).collect())
    }

    fn request(&self, id: &str) -> GetRequest {
        let (app_name, user_id, session_id) = (self.name.clone(), "u".into(), id.into());
        GetRequest { app_name, user_id, session_id, num_recent_events: None, after: None }
    }
}

fn map(object: Value) -> HashMap<String, Value> {
    object.as_object().cloned().into_iter().flatten().collect()
}

fn event(id: &str, micros: i64, delta: Value) -> Event {
    let mut event = Event::with_id(id, "run");
    event.timestamp = DateTime::from_timestamp_micros(micros).unwrap();
    event.actions.state_delta = map(delta);
    event
}

fn plain(id: &str, micros: i64) -> Event {
    event(id, micros, json!({}))
}

/// `name on backends: expected, actual => steps`. An `actual` text matches part of an error.
macro_rules! findings {
    ($app:ident; $($name:ident on $($backend:ident)+: $expected:tt, $actual:tt => $steps:block)*) => {
        async fn confirm_all(filter: &str) -> Result<Vec<bool>> {
            let mut verdicts = Vec::new();
            $(for backend in [$(stringify!($backend)),+] {
                if stringify!($name).contains(filter) {
                    let $app = connect(backend).await?;
                    let seen: Result<Value> = async { Ok(json!($steps)) }.await;
                    let title = format!("{} on {backend}", stringify!($name));
                    verdicts.push(report(&title, json!($expected), json!($actual), seen));
                }
            })*
            Ok(verdicts)
        }
    };
}

findings! { app;
    shared_state_is_a_stale_copy on sqlite postgres redis: 2, 1 => {
        app.create("s", json!({ "user:k": 1 })).await?;
        app.create("t", json!({ "user:k": 2 })).await?;
        app.get("s").await?.state().get("user:k")
    }
    listed_shared_state_is_stale on inmemory: 2, 1 => {
        app.create("s", json!({ "user:k": 1 })).await?;
        app.append("s", event("e", 0, json!({ "user:k": 2 }))).await?;
        app.list().await?[0].state().get("user:k")
    }
    list_carries_events on inmemory: 0, 1 => {
        app.stored_ids([plain("e", 0)]).await?;
        app.list().await?[0].events().len()
    }
    session_with_a_nul_in_its_id_cannot_be_read on sqlite redis: "a\0b", "must not contain null bytes" => {
        app.create("a\0b", json!({})).await.expect("the create succeeds");
        app.get("a\0b").await?.id().to_owned()
    }
    list_is_unordered on redis: true, false => {
        for id in 0..20 {
            app.create(&id.to_string(), json!({})).await?;
        }
        app.list().await?.iter().rev().is_sorted_by_key(|session| session.last_update_time())
    }
    events_sorted_by_time on sqlite postgres redis: ["first", "second"], ["second", "first"] => {
        app.stored_ids([plain("first", 2_000_000), plain("second", 1_000_000)]).await?
    }
    events_in_one_millisecond_sorted_by_id on redis: ["b", "a"], ["a", "b"] => {
        app.stored_ids([plain("b", 1), plain("a", 2)]).await?
    }
    repeated_event_id_raises on sqlite postgres: ["e", "e"], "insert failed" => {
        app.stored_ids([plain("e", 0), plain("e", 0)]).await?
    }
    repeated_event_is_merged on redis: ["e", "e"], ["e"] => {
        app.stored_ids([plain("e", 0), plain("e", 0)]).await?
    }
    create_again_raises on sqlite postgres: [], "insert failed" => {
        app.stored_ids([plain("e", 0)]).await?;
        app.stored_ids([]).await?
    }
    create_again_keeps_the_old_events on redis: [], ["e"] => {
        app.stored_ids([plain("e", 0)]).await?;
        app.stored_ids([]).await?
    }
    event_metadata_dropped on sqlite postgres: {"k": "v"}, {} => {
        let mut tagged = plain("e", 0);
        tagged.provider_metadata.insert("k".into(), "v".into());
        app.stored_ids([tagged]).await?;
        app.get("s").await?.events().all().remove(0).provider_metadata
    }
    floats_change on sqlite postgres redis: 51.248178375505404, 51.24817837550541 => {
        app.create("s", json!({ "k": 51.248178375505404 })).await?;
        app.get("s").await?.state().get("k")
    }
    migrate_skips_a_second_schema on postgres: "s", "does not exist" => {
        let url = std::env::var("REPLAY_POSTGRES_URL").unwrap();
        let mut url = url::Url::parse(&url).unwrap();
        url.query_pairs_mut().append_pair("options[search_path]", &app.name.replace('-', "_"));
        let pool = sqlx::PgPool::connect(url.as_str()).await.unwrap();
        let schema = format!("CREATE SCHEMA {}", app.name.replace('-', "_"));
        sqlx::query(&schema).execute(&pool).await.unwrap();
        let service = PostgresSessionService::from_pool(pool.clone());
        service.migrate().await?;
        let created = App { service: Arc::new(service), ..app.clone() }.create("s", json!({})).await;
        pool.close().await;
        created?.id().to_owned()
    }
    large_float_makes_reads_panic on postgres: "read", "panicked" => {
        app.create("s", json!({ "k": f64::MAX })).await?;
        let reader = app.clone();
        tokio::spawn(async move { reader.get("s").await.is_ok() }).await.map_or("panicked", |_| "read")
    }
    tied_events_out_of_order on postgres: true, false => {
        let ids: Vec<String> = (0..40).rev().map(|number| format!("e{number:02}")).collect();
        let earlier = [plain("earlier", 0)];
        let stored = app.stored_ids(ids.iter().map(|id| plain(id, 1)).chain(earlier)).await?;
        json!(stored.as_array().unwrap()[1..]) == json!(ids)
    }
    concurrent_deltas_fail on sqlite: 40, "database is locked" => {
        concurrent_deltas(&app).await?
    }
    concurrent_deltas_are_lost on postgres redis: true, false => {
        concurrent_deltas(&app).await? == 40
    }
    append_revives_a_deleted_session on redis: false, true => {
        in_some_round(&app, async |id| {
            let (_, deleted) = tokio::join!(app.append(id, plain("e", 0)), app.delete(id));
            deleted?;
            Ok(app.get(id).await.is_ok())
        })
        .await?
    }
    read_during_a_delete_has_no_events on postgres: false, true => {
        in_some_round(&app, async |id| {
            app.append(id, plain(id, 0)).await?;
            let (read, deleted) = tokio::join!(app.get(id), app.delete(id));
            deleted.map(|()| read.is_ok_and(|session| session.events().is_empty()))
        })
        .await?
    }
    write_after_a_cancelled_call_is_lost on postgres: false, true => {
        let other = App { name: app.name.clone(), ..connect("postgres").await? };
        let mut waits = (1..8).cycle();
        in_some_round(&app, async |id| {
            cancel_after(waits.next().unwrap(), app.append(id, plain(id, 0))).await;
            tokio::time::sleep(Duration::from_millis(20)).await;
            app.delete(id).await?;
            Ok(other.get(id).await.is_ok())
        })
        .await?
    }
}

/// Whether a race shows on any of many new sessions.
async fn in_some_round(
    app: &App,
    mut shows: impl AsyncFnMut(&str) -> Result<bool>,
) -> Result<bool> {
    for id in (0..2000).map(|round| round.to_string()) {
        app.create(&id, json!({})).await?;
        if shows(&id).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Drops a call when it has waited so many times, as a timeout would.
async fn cancel_after(mut waits: usize, call: impl Future) {
    let mut call = std::pin::pin!(call);
    std::future::poll_fn(|context| {
        waits -= 1;
        if call.as_mut().poll(context).is_ready() || waits == 0 {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

/// Sets 40 keys of one session at once, and counts those that it then has.
async fn concurrent_deltas(app: &App) -> Result<usize> {
    app.create("s", json!({})).await?;
    let mut writers = tokio::task::JoinSet::new();
    for key in (0..40).map(|number| number.to_string()) {
        let app = app.clone();
        writers.spawn(async move { app.append("s", event(&key, 0, json!({ &key: 1 }))).await });
    }
    writers.join_all().await.into_iter().collect::<Result<()>>()?;
    Ok(app.get("s").await?.state().all().len())
}

fn report(title: &str, expected: Value, actual: Value, seen: Result<Value>) -> bool {
    let confirmed = match &seen {
        Ok(seen) => *seen == actual,
        Err(error) => actual.as_str().is_some_and(|part| error.to_string().contains(part)),
    };
    let seen = seen.unwrap_or_else(|error| error.to_string().into());
    let verdict = if confirmed { "confirmed" } else { "NOT CONFIRMED" };
    println!("{verdict}: {title}\n    expected {expected}, got {seen}");
    confirmed
}

async fn connect(backend: &str) -> Result<App> {
    let url = |variable| std::env::var(variable).expect(variable);
    let name = format!("confirm-{}", Event::new("").id);
    let service: Arc<dyn SessionService> = match backend {
        "inmemory" => Arc::new(InMemorySessionService::new()),
        "sqlite" => {
            let file = format!("sqlite:{}/{name}.db?mode=rwc", url("CONFIRM_DIR"));
            let service = SqliteSessionService::new(&file).await?;
            service.migrate().await?;
            Arc::new(service)
        }
        "postgres" => {
            let pool = sqlx::PgPool::connect(&url("REPLAY_POSTGRES_URL")).await.unwrap();
            PostgresSessionService::from_pool(pool.clone()).migrate().await?;
            pool.close().await;
            Arc::new(PostgresSessionService::new(&url("REPLAY_POSTGRES_URL")).await?)
        }
        _ => {
            let url = url("REPLAY_REDIS_URL");
            let config = RedisSessionConfig { url, ttl: None, cluster_nodes: None };
            Arc::new(RedisSessionService::new(config).await?)
        }
    };
    Ok(App { service, name })
}

#[tokio::main]
async fn main() -> Result<()> {
    let verdicts = confirm_all(&std::env::args().nth(1).unwrap_or_default()).await?;
    std::process::exit(i32::from(verdicts.is_empty() || verdicts.contains(&false)))
}
