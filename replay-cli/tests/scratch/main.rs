//! A new user's crate, built outside the workspace with Cargo.

use std::fs;
use std::path::Path;
use std::process::Command;

use replay_runtime::explore::Explorer;
use replay_runtime::{backends, mutants};
use tempfile::TempDir;

const EXAMPLE: &str = include_str!("crate/example.rs");
const MAIN: &str = include_str!("crate/main.rs");
const BACKEND: &str = include_str!("crate/backend.rs");

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs `cargo test` on a crate whose one test target is `source`. Gives its success and output.
fn cargo_test(name: &str, source: &str, arguments: &[&str]) -> (bool, String) {
    let (folder, root) = (TempDir::new().unwrap(), root());
    // The same profile and target folder let it reuse the dependencies that are built.
    let workspace = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let profiles = &workspace[workspace.find("[profile.dev]").unwrap()..];
    let profiles = &profiles[..profiles.find("replay-runtime =").unwrap()];
    let (cases, runtime) = (root.join("cases"), root.join("replay-runtime"));
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n\
         [dev-dependencies]\nreplay-cases.path = {cases:?}\nreplay-runtime.path = {runtime:?}\n\
         [[test]]\nname = {name:?}\npath = \"test.rs\"\nharness = false\n{profiles}"
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("test.rs"), source).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["test", "--offline", "--"])
        .args(arguments)
        .current_dir(folder.path())
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .env_remove("REPLAY_REPORT")
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn has_line(output: &str, name: &str, result: &str) -> bool {
    output.lines().any(|line| line.split_whitespace().take(4).eq(["test", name, "...", result]))
}

#[test]
fn the_manuals_example_and_main_pass_as_written() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let first_case = readme.split_once("```rust\n").unwrap().1.split_once("```").unwrap().0;
    let source = format!("{EXAMPLE}\n{first_case}\n{MAIN}");
    let (passed, output) = cargo_test("example", &source, &["--skip", "::size::"]);
    assert!(passed && !output.contains("warning"), "{output}");
    for name in [
        "lost_reply::clean",
        "tool_call_round_trip::reopen",
        "two_agents_interleave::crash",
        "events::multi_turn::clean",
    ] {
        assert!(has_line(&output, &format!("sqlite::{name}"), "ok"), "{name} in {output}");
    }
    for (page, code) in
        [("README.md", MAIN), ("docs/dsl.md", EXAMPLE), ("docs/backends.md", BACKEND)]
    {
        assert!(fs::read_to_string(root().join(page)).unwrap().contains(code), "{page} differs");
    }
}

#[test]
fn a_backend_of_under_a_hundred_lines_passes_what_it_declares() {
    assert!(BACKEND.lines().count() < 100);
    let (passed, output) = cargo_test("backend", BACKEND, &[]);
    assert!(passed, "{output}");
    assert!(has_line(&output, "map::events::multi_turn::two_handles", "ok"), "{output}");
    assert!(has_line(&output, "map::memory::lifecycle::clean", "ignored"), "{output}");
    assert!(!output.contains("::reopen ") && !output.contains("::cancel "), "{output}");
}

#[test]
fn a_printed_reproducer_compiles_and_fails_the_same_way() {
    let mutant = mutants::all().into_iter().find(|mutant| mutant.name.contains("tool_")).unwrap();
    let explorer = Explorer::new(&mutant.specimen().backend.named("wrong"));
    let found = explorer.run_while(|_, found| found.is_empty()).discoveries.remove(0);
    let reproducer = found.reproducer().unwrap();
    let main = format!(
        "fn main() -> std::process::ExitCode {{
            let mutant = replay_runtime::mutants::all().into_iter().find(|m| m.name == {:?});
            replay_runtime::Runner::new().backend(mutant.unwrap().specimen().backend.named(\"wrong\")).run()
        }}",
        mutant.name
    );
    let source =
        format!("use replay_runtime::replay_case;\n{}{main}", reproducer.to_rust().unwrap());
    let (passed, output) = cargo_test("pasted", &source, &[]);
    let entry = format!("wrong::reproducer::{}", reproducer.mode);
    assert!(!passed && has_line(&output, &entry, "FAILED"), "{output}");
    assert!(output.contains(&format!("cause: {}", found.diff.cause)), "{output}");
}

#[test]
fn printed_scripts_build_the_very_same_cases() {
    let explorer = Explorer::new(&backends::inmemory());
    let scripts = (1..=60).map(|number| explorer.script(number).0);
    let mut source = "use replay_runtime::{Case, replay_case};\n".to_owned();
    let mut main = String::new();
    for case in scripts.filter(|case| case.to_json().unwrap().len() < 50_000) {
        source += &case.to_rust().unwrap();
        // Printing again gives the same text only if the steps are the same; names of results may differ.
        main += &format!("same({}(), {:?});\n", case.name(), case.to_json().unwrap());
    }
    source += "fn same(built: Case, json: &str) {
        let original = Case::from_json(\"script\", json).unwrap();
        assert_eq!(built.to_rust(), original.to_rust());
        let plain = |case: &Case| -> Vec<_> {
            case.ops().filter(|op| ![\"update_memory\", \"delete_memory\"].contains(&op.name())).cloned().collect()
        };
        assert_eq!(plain(&built), plain(&original));
    }\n";
    let (passed, output) = cargo_test("printed", &format!("{source}fn main() {{ {main} }}"), &[]);
    assert!(passed && main.lines().count() > 50, "{output}");
}
