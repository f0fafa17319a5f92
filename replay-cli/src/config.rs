//! `replay.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use replay_runtime::KnownFailure;
use replay_runtime::contract::Rule;
use replay_runtime::protocol::Adapter;
use serde::Deserialize;

const MAX_BYTES: u64 = 4 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub backends: Vec<String>,
    pub adapters: BTreeMap<String, AdapterConfig>,
    pub rules: Vec<Rule>,
    pub known_failures: Vec<KnownFailure>,
    /// Where the file is. Its adapters run there.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdapterConfig {
    pub command: CommandLine,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub crash: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command, as one string or as a list of words")]
pub enum CommandLine {
    Text(String),
    Words(Vec<String>),
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, String> {
        let refuse = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(refuse(&format_args!(
                "a configuration is at most {} MiB",
                MAX_BYTES >> 20
            )));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| refuse(&cause))?;
        // The parser's own message quotes the line, which may hold a password.
        let config: Self = toml::from_str(&text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{}:{}: {}", path.display(), before.matches('\n').count() + 1, cause.message())
        })?;
        let whole = std::path::absolute(path).map_err(|cause| refuse(&cause))?;
        Ok(Self { folder: whole.parent().unwrap_or(&whole).to_owned(), ..config })
    }
}

impl AdapterConfig {
    /// The command is split into words as a shell would, and never given to one.
    pub fn adapter(&self, name: &str) -> Result<Adapter, String> {
        let words = match &self.command {
            CommandLine::Words(words) => words.clone(),
            CommandLine::Text(text) => shlex::split(text)
                .ok_or_else(|| format!("the command of {name} has an unclosed quote"))?,
        };
        let with_variable = |adapter: Adapter, (name, value)| adapter.env(name, value);
        Ok(self.env.iter().fold(Adapter::new(name, words), with_variable))
    }
}
