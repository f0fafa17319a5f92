//! Three agents work at once, each in a folder of its own, and share one session in SQLite.
//! Their store calls, tool calls, hooks and markers all go to one flight log.
//!
//! `cargo run -p replay-runtime --example agents -- target/flight`

use std::fs;
use std::path::Path;

use replay_runtime::contract::{Event, Part, Result, ToolCall, ToolResult};
use replay_runtime::flight::{self, Recorder};
use replay_runtime::serde_json::{Value, json};
use replay_runtime::{Host, HostSession, backends};

/// What a model would answer.
enum Turn {
    Write { path: &'static str, content: &'static str },
    Read { path: &'static str },
    Say(&'static str),
}

/// Stands in for a model, so the example needs no key and does the same each time.
fn scripted_provider(agent: &str) -> Vec<Turn> {
    match agent {
        "planner" => vec![
            Turn::Write { path: "plan.md", content: "1. Parse the file.\n2. Test it.\n" },
            Turn::Say("The plan is written."),
        ],
        "coder" => vec![
            Turn::Write { path: "parse.rs", content: "fn parse() {}\n" },
            Turn::Read { path: "parse.rs" },
            Turn::Say("The parser is written."),
        ],
        // The plan is in another agent's folder, so this hand-over fails.
        _ => vec![Turn::Read { path: "plan.md" }, Turn::Say("I could not find the plan.")],
    }
}

fn file_tool(workspace: &Path, arguments: &Value) -> std::io::Result<String> {
    let path = workspace.join(arguments["path"].as_str().unwrap_or_default());
    match arguments["content"].as_str() {
        Some(content) => fs::write(path, content).map(|()| "written".to_owned()),
        None => fs::read_to_string(path),
    }
}

async fn run_agent(host: &Host, team: &HostSession, name: &str) -> Result<()> {
    let workspace = tempfile::tempdir()?;
    let agent = host.connection(name).await?;
    let session = team.via(&agent);
    let append = |role, part| {
        session.append(Event { author: name.to_owned(), ..Event::from_role(role, vec![part]) })
    };

    let mut has_its_files = true;
    for (number, turn) in scripted_provider(name).into_iter().enumerate() {
        agent.hook("load_history", &json!({ "turn": number }), session.get()).await?;
        let (tool, arguments) = match turn {
            Turn::Write { path, content } => {
                ("write_file", json!({ "path": path, "content": content }))
            }
            Turn::Read { path } => ("read_file", json!({ "path": path })),
            Turn::Say(text) => {
                append("assistant", Part::Text(text.to_owned())).await?;
                continue;
            }
        };
        let id = format!("{name}-{number}");
        let call = ToolCall { id: id.clone(), name: tool.to_owned(), arguments: arguments.clone() };
        append("assistant", Part::ToolCall(call)).await?;

        let work = async { file_tool(workspace.path(), &arguments) };
        let result = agent.tool_call(tool, &arguments, work).await;
        let is_error = result.is_err();
        has_its_files &= !is_error;
        let value = result.unwrap_or_else(|error| error.to_string()).into();
        let result = ToolResult { call_id: id, name: tool.to_owned(), value, is_error };
        append("tool", Part::ToolResult(result)).await?;
    }
    agent.marker("hand_over", has_its_files, &json!({}));
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).unwrap_or_else(|| "target/flight".into());
    let recorder = Recorder::create(folder)?
        .replayed_by("cargo run -p replay-runtime --example agents")
        .allow(&["path"]);
    let host = Host::open(&backends::sqlite()).await?.record(recorder.log("three_agents"));

    let team = host.session("team").await?;
    team.append(Event::user("Write a parser.")).await?;
    let [planner, coder, reviewer] =
        ["planner", "coder", "reviewer"].map(|name| run_agent(&host, &team, name));
    tokio::try_join!(planner, coder, reviewer)?;
    host.verify().await.assert_passed();
    drop((team, host));

    let summary = recorder.finish()?;
    assert!(flight::validate(recorder.path()).is_ok_and(|log| log.is_whole));
    println!("{} rows in {}", summary.rows, recorder.path().display());
    for failure in &summary.coordination_failures {
        println!("row {}: {} failed for the {}", failure.seq, failure.name, failure.agent);
    }
    assert_eq!(summary.coordination_failures.len(), 1, "only the reviewer lacks a file");
    Ok(())
}
