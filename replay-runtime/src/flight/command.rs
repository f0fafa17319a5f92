//! A command as a flight summary may quote it.

use std::path::Path;

use super::secrets::REDACTED;

/// Keeps of each `--adapter` command its program, its flags' names and the files that it names.
/// Any other word might be a credential.
pub fn without_values(command: &str) -> String {
    let Some(mut words) = shlex::split(command) else { return REDACTED.to_owned() };
    for index in 1..words.len() {
        if words[index - 1] == "--adapter"
            && let Some((name, own)) = words[index].split_once('=')
        {
            let own = shlex::split(own).unwrap_or_default();
            let safe = own.iter().enumerate().map(|(place, word)| safe_word(word, place == 0));
            words[index] = format!("{name}={}", safe.collect::<Vec<_>>().join(" "));
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

fn safe_word(word: &str, is_program: bool) -> String {
    // A short flag may have its value attached, as in `-pPASSWORD`.
    let is_flag = |word: &str| match word.strip_prefix("--") {
        Some(name) => name.chars().all(|c| c.is_ascii_lowercase() || c == '-'),
        None => word.starts_with('-') && word.len() == 2,
    };
    match word.split_once('=') {
        Some((flag, _)) if is_flag(flag) => format!("{flag}={REDACTED}"),
        None if is_program || is_flag(word) || Path::new(word).exists() => {
            shlex::try_quote(word).unwrap_or_default().into_owned()
        }
        _ => REDACTED.to_owned(),
    }
}
