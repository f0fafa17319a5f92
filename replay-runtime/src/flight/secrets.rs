//! Recognises credentials in keys and in free text.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

pub const REDACTED: &str = "[REDACTED]";
/// A shorter value turns up in other text by chance.
const SHORTEST_KNOWN: usize = 6;
/// A variable such as `PGPASSWORD=postgres` holds a word that messages need.
const SHORTEST_VARIABLE: usize = 12;

/// What a key holds, and the letters that show it: anywhere in the key, or at its end.
const SECRET_KEYS: &[(&str, &[&str], &[&str])] = &[
    ("password", &["password", "passwd", "passphrase"], &["pwd", "dbpass"]),
    ("key", &["apikey", "accesskey", "privatekey"], &["signingkey", "encryptionkey", "sshkey"]),
    ("token", &["accesstoken", "authtoken", "refreshtoken"], &["token", "jwt", "bearer"]),
    ("cookie", &["cookie"], &[]),
    ("authorization", &["authorization", "authorisation"], &["auth"]),
    ("secret", &["secret", "credential"], &[]),
];

/// A key without its case and separators, so that `API-Key` and `api_key` are one.
pub(super) fn letters(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The kind of credential that a key names, if it names one.
pub(super) fn secret_kind(key: &str) -> Option<&'static str> {
    let letters = letters(key);
    let found = SECRET_KEYS.iter().find(|(_, inside, at_end)| {
        inside.iter().any(|word| letters.contains(word))
            || at_end.iter().any(|word| letters.ends_with(word))
    });
    // `OPENAI_KEY` is a credential, and `filter_key` is not.
    found.map(|(kind, ..)| *kind).or(key.ends_with("_KEY").then_some("key"))
}

pub fn is_secret_key(key: &str) -> bool {
    secret_kind(key).is_some()
}

/// Prefixes of well-known tokens, in lower case.
const ISSUERS: &[&str] = &[
    "sk-",
    "k_live_",
    "k_test_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xox",
    "hf_",
    "aiza",
    "akia",
    "asia",
    "eyj",
];
/// One of these is in every secret key.
const KEY_SIGNS: &[&str] =
    &["pass", "pwd", "key", "token", "jwt", "bearer", "cookie", "auth", "secret", "credential"];

/// Patterns whose groups are the text that stays before and after the secret. Each runs only on
/// text that holds one of its signs, since a value may have megabytes.
static SHAPES: LazyLock<[(&[&str], Regex); 5]> = LazyLock::new(|| {
    let shapes: [(&[&str], &str); 5] = [
        (
            &["private key"],
            r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
        ),
        (&["://"], r#"(://[^\s/:@'"]*:)[^\s/]+(@)"#),
        (&["cookie: ", "authorization: "], r#"(?i)(\b(?:cookie|authorization): )[^\r\n"'\\]+"#),
        (&["bearer "], r"(\bBearer )[\w.~+/=-]{8,}"),
        (
            ISSUERS,
            r"(?x)(\b|\\[nrt])(?:
                (?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza)[\w-]{16,}
                | A[KS]IA[A-Z0-9]{16}
                | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
            )",
        ),
    ];
    shapes.map(|(signs, pattern)| (signs, Regex::new(pattern).expect("the pattern is well formed")))
});

/// `--key `, or `key=` and `"key": ` with any quotes.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"--([\w-]+) +|([\w-]+)(\\?["'])? *[:=] *"#).expect("the pattern is well formed")
});

static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"(")(?:[^"\\]|\\.)+"?|(\\")(?:[^\\]|\\[^"])+(?:\\")?|(')[^']+'?"#;
    Regex::new(&format!(r#"^(?:{quoted}|[^\s"'\\{{\[:=-][^\s"'\\,;&}})]*)"#))
        .expect("the pattern is well formed")
});

/// Takes credentials out of text: those that it was told of, and those that look like one.
#[derive(Default)]
pub struct Secrets {
    /// The longest first, so that one inside another does not leave the rest behind.
    known: Vec<String>,
}

impl Secrets {
    /// Knows the values of this process's variables whose names say that they are secret.
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        secrets.learn_variables(std::env::vars_os());
        secrets
    }

    pub fn learn_variables(
        &mut self,
        variables: impl IntoIterator<Item = (std::ffi::OsString, std::ffi::OsString)>,
    ) {
        for (name, value) in variables {
            // `PWD` and `TOKEN_FILE` hold paths, which are no secret.
            if value.len() >= SHORTEST_VARIABLE
                && is_secret_key(&name.to_string_lossy())
                && !std::path::Path::new(&value).exists()
            {
                self.add(&value.to_string_lossy());
            }
        }
    }

    /// Learns each string that lies under a secret key, at any depth.
    pub fn learn(&mut self, value: &Value, is_secret: bool) {
        match value {
            Value::String(text) if is_secret && text.len() >= SHORTEST_KNOWN => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item, is_secret)),
            Value::Object(entries) => entries
                .iter()
                .for_each(|(key, item)| self.learn(item, is_secret || is_secret_key(key))),
            _ => {}
        }
    }

    fn add(&mut self, secret: &str) {
        let order = |known: &String| secret.len().cmp(&known.len()).then(secret.cmp(known));
        if let Err(place) = self.known.binary_search_by(order) {
            self.known.insert(place, secret.to_owned());
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.known {
            if text.contains(secret) {
                text = text.replace(secret, REDACTED);
            }
        }
        let lower = text.to_ascii_lowercase();
        let has_any = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        for (_, shape) in SHAPES.iter().filter(|(signs, _)| has_any(signs)) {
            let around = |found: &Captures| {
                format!("{}{REDACTED}{}", &found[1], found.get(2).map_or("", |end| end.as_str()))
            };
            text = shape.replace_all(&text, around).into_owned();
        }
        if has_any(KEY_SIGNS) { without_assigned(&text) } else { text }
    }
}

/// Redacts what follows a secret key or flag.
fn without_assigned(text: &str) -> String {
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for key in KEY.captures_iter(text) {
        let end = key.get(0).map_or(0, |whole| whole.end());
        let name = key.get(1).or(key.get(2)).map_or("", |name| name.as_str());
        if end < done || !is_secret_key(name) {
            continue;
        }
        let Some(value) = VALUE.captures(&text[end..]) else { continue };
        if ["true", "false", "null"].contains(&&value[0]) {
            continue;
        }
        // After a quoted key the mark is quoted too, so that JSON and Rust stay well formed.
        let quote = (1..=3).find_map(|group| value.get(group)).or(key.get(3));
        let quote = quote.map_or("", |quote| quote.as_str());
        kept.extend([&text[done..end], quote, REDACTED, quote]);
        done = end + value[0].len();
    }
    kept + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn credentials_go_and_the_text_around_them_stays() {
        for (text, scrubbed) in [
            ("postgres://ann:p@ss:1@db/x failed", "postgres://ann:[REDACTED]@db/x failed"),
            ("redis://:hunter2@db", "redis://:[REDACTED]@db"),
            ("host=db password=hunter2 port=1", "host=db password=[REDACTED] port=1"),
            ("a.py --api-key hunter2 --port 1", "a.py --api-key [REDACTED] --port 1"),
            ("'x=env OPENAI_KEY=abc a.py'", "'x=env OPENAI_KEY=[REDACTED] a.py'"),
            (
                r#"{ "user:authToken": "a \" b", "n": 1 }"#,
                r#"{ "user:authToken": "[REDACTED]", "n": 1 }"#,
            ),
            (r#""{\"pwd\":\"a b\"}""#, r#""{\"pwd\":\"[REDACTED]\"}""#),
            (r#"{ "password": 1234 }"#, r#"{ "password": "[REDACTED]" }"#),
            ("{'Secret': 'a b'}", "{'Secret': '[REDACTED]'}"),
            ("Cookie: a=1; b=2\nHost: db", "Cookie: [REDACTED]\nHost: db"),
            ("use sk-abcdefghij0123456789.", "use [REDACTED]."),
            ("?token=abc&page=2", "?token=[REDACTED]&page=2"),
            ("x -----BEGIN RSA PRIVATE KEY-----\nabc", "x [REDACTED]"),
        ] {
            assert_eq!(Secrets::default().scrub(text), scrubbed);
            assert_eq!(Secrets::default().scrub(scrubbed), scrubbed);
        }
    }

    #[test]
    fn a_variable_is_secret_by_its_name_unless_it_holds_a_path() {
        let folder = env!("CARGO_MANIFEST_DIR");
        let mut secrets = Secrets::default();
        let variables =
            [("OLDPWD", folder), ("DB_PWD", "correct horse"), ("PGPASSWORD", "postgres")];
        secrets.learn_variables(variables.map(|(name, value)| (name.into(), value.into())));
        let scrubbed = secrets.scrub(&format!("{folder} postgres correct horse"));
        assert_eq!(scrubbed, format!("{folder} postgres [REDACTED]"));
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            r#"{ "input_tokens": 5, "filter_key": "a/b", "has_token": true }"#,
            "--exact sqlite::state::secret::clean",
            "password authentication failed for user \"ann\" at http://db:5432/x",
            "state[\"token\"] of the task-management-assistant-session",
        ] {
            assert_eq!(Secrets::default().scrub(text), text);
        }
    }
}
