//! Serves one of adk-session's services over Replay's wire protocol.

mod json;
mod records;
mod store;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::task::AbortHandle;

use store::{Failure, Kind, Service, Stores};

struct Adapter {
    stores: Stores,
    connections: Mutex<HashMap<Value, Arc<Service>>>,
    running: Mutex<HashMap<Value, AbortHandle>>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let kind = match std::env::args().nth(1).as_deref() {
        Some("inmemory") => Kind::InMemory,
        Some("sqlite") => Kind::Sqlite,
        Some("postgres") => Kind::Postgres,
        Some("redis") => Kind::Redis,
        _ => return Err("name a backend: inmemory, sqlite, postgres or redis".into()),
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let _context = runtime.enter();
    let adapter = Arc::new(Adapter {
        stores: Stores::new(kind)?,
        connections: Mutex::default(),
        running: Mutex::default(),
    });
    for line in std::io::stdin().lines() {
        adapter.accept(json::parse(&line?)?);
    }
    // Dropping the runtime would wait for a call that hangs.
    std::process::exit(0)
}

impl Adapter {
    fn accept(self: &Arc<Self>, request: Value) {
        if request["method"] == "cancel" {
            let running = self.running.lock().unwrap();
            running.get(&request["params"]["id"]).inspect(|call| call.abort());
            return;
        }
        let (id, adapter) = (request["id"].clone(), self.clone());
        let call = tokio::spawn(async move { adapter.answer(&request).await });
        self.running.lock().unwrap().insert(id.clone(), call.abort_handle());
        let adapter = self.clone();
        tokio::spawn(async move {
            let answer = call.await.unwrap_or_else(|ended| Err(ended.into()));
            adapter.running.lock().unwrap().remove(&id);
            let result = answer.unwrap_or_else(
                |Failure { kind, message }| json!({ "error": { "kind": kind, "message": message } }),
            );
            println!("{}", json!({ "jsonrpc": "2.0", "id": id, "result": result }));
        });
    }

    async fn answer(&self, request: &Value) -> Result<Value, Failure> {
        let params = &request["params"];
        let number = &params["connection"];
        match json::text(&request["method"]).as_str() {
            "hello" => return Ok(self.stores.hello()),
            "open" => {
                let service = Arc::new(self.stores.open(&params["setup"]).await?);
                self.connections.lock().unwrap().insert(number.clone(), service);
            }
            "call" => {
                let service = self.connections.lock().unwrap()[number].clone();
                return service.call(&params["op"]).await;
            }
            "close" => drop(self.connections.lock().unwrap().remove(number)),
            "remove" => {
                let namespace = &params["setup"]["namespace"];
                self.connections.lock().unwrap().retain(|_, open| *namespace != open.namespace);
                self.stores.remove(&params["setup"]).await?;
            }
            other => return Err(Failure::unsupported(other)),
        }
        Ok(json!("done"))
    }
}
