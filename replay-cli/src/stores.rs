//! Which stores a command tests.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use replay_runtime::{Runner, backends};

use crate::config::{AdapterConfig, CommandLine, Config};

const DEFAULT_CONFIG: &str = "replay.toml";

#[derive(clap::Args)]
pub struct Stores {
    /// A built-in store, its URL, or an adapter in replay.toml [default: all in replay.toml]
    #[arg(long = "backend", value_name = "NAME|URL")]
    backends: Vec<String>,

    /// A store that this command serves over the wire protocol
    #[arg(long = "adapter", value_name = "NAME=COMMAND")]
    adapters: Vec<String>,

    /// Put adapters through the crash mode too, which starts them again after each kill
    #[arg(long)]
    crash: bool,

    /// Read this file in place of ./replay.toml
    #[arg(long, value_name = "FILE", env = "REPLAY_CONFIG")]
    config: Option<PathBuf>,
}

impl Stores {
    /// `command` is how a rerun begins.
    pub fn runner(&self, command: String) -> Result<Runner, String> {
        let default = Path::new(DEFAULT_CONFIG);
        let config = self.config.as_deref().or(default.exists().then_some(default));
        let config = config.map(Config::read).transpose()?.unwrap_or_default();
        let mut chosen = self.backends.clone();
        if chosen.is_empty() && self.adapters.is_empty() {
            chosen = config.backends.iter().chain(config.adapters.keys()).cloned().collect();
        }
        if chosen.is_empty() && self.adapters.is_empty() {
            return Err("name a store with --backend or --adapter, or in replay.toml".to_owned());
        }

        let mut runner = Runner::new();
        // For each backend, the words that name it in a rerun command.
        let mut naming: HashMap<String, [String; 2]> = HashMap::new();
        for text in &chosen {
            let (name, shown) = match config.adapters.get(text) {
                Some(adapter) => {
                    let crash = self.crash || adapter.crash;
                    runner = add(runner, adapter.adapter(text)?.current_dir(&config.folder), crash);
                    (text.clone(), text.clone())
                }
                None => {
                    let is_its_url = |url: &&String| {
                        url.contains(':') && backends::from_url(url).is_ok_and(|b| b.name == *text)
                    };
                    let backend = backends::from_url(
                        config.backends.iter().find(is_its_url).unwrap_or(text),
                    )?;
                    // A server's URL may hold a password, so a rerun finds it by the backend's name.
                    let name = backend.name.clone();
                    runner = runner.backend(backend);
                    (name.clone(), if text.starts_with("sqlite:") { text.clone() } else { name })
                }
            };
            naming.insert(name, ["--backend".to_owned(), shown]);
        }
        for text in &self.adapters {
            let (name, command) = text.split_once('=').ok_or("write --adapter 'NAME=COMMAND'")?;
            let given = AdapterConfig {
                command: CommandLine::Text(command.to_owned()),
                env: BTreeMap::new(),
                crash: self.crash,
            };
            runner = add(runner, given.adapter(name)?, given.crash);
            naming.insert(name.to_owned(), ["--adapter".to_owned(), text.clone()]);
        }
        runner = config.rules.into_iter().fold(runner, Runner::rule);
        runner = config.known_failures.into_iter().fold(runner, Runner::known_failure);

        let mut common: Vec<String> = self
            .config
            .iter()
            .flat_map(|path| ["--config".to_owned(), path.display().to_string()])
            .collect();
        common.extend(self.crash.then(|| "--crash".to_owned()));
        Ok(runner.rerun_with(move |names| {
            let stores = names.iter().filter_map(|name| naming.get(*name)).flatten();
            let words = common.iter().chain(stores).map(String::as_str);
            format!("{command} {}", shlex::try_join(words).unwrap_or_default())
        }))
    }
}

fn add(runner: Runner, adapter: replay_runtime::protocol::Adapter, crash: bool) -> Runner {
    if crash { runner.crashing_adapter(adapter) } else { runner.adapter(adapter) }
}
