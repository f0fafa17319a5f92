//! The names of sessions, users and shared state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::is_default;

/// Names a session.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct SessionKey {
    /// The app.
    pub app: String,
    /// The user within the app.
    pub user: String,
    /// The session within the user.
    pub id: String,
}

impl SessionKey {
    /// The key with these three parts.
    pub fn new(app: impl Into<String>, user: impl Into<String>, id: impl Into<String>) -> Self {
        Self { app: app.into(), user: user.into(), id: id.into() }
    }

    /// The user who owns the session.
    pub fn owner(&self) -> UserKey {
        UserKey::new(&self.app, &self.user)
    }
}

/// Names a user of an app.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct UserKey {
    /// The app.
    pub app: String,
    /// The user within the app.
    pub user: String,
}

impl UserKey {
    /// The key with these two parts.
    pub fn new(app: impl Into<String>, user: impl Into<String>) -> Self {
        Self { app: app.into(), user: user.into() }
    }
}

/// Names shared state: an app's, or that of one of its users.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// The app.
    pub app: String,
    /// The user, or none for the app's own state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<String>,
}

impl Scope {
    /// An app's state.
    pub fn app(app: impl Into<String>) -> Self {
        Self { app: app.into(), user: None }
    }

    /// A user's state.
    pub fn user(app: impl Into<String>, user: impl Into<String>) -> Self {
        Self { app: app.into(), user: Some(user.into()) }
    }

    /// The scope that a session's `app:k` or `user:k` stands for, and the key `k` there.
    pub(crate) fn of_key<'a>(session: &SessionKey, key: &'a str) -> Option<(Self, &'a str)> {
        match key.split_once(':')? {
            ("app", name) => Some((Self::app(&session.app), name)),
            ("user", name) => Some((Self::user(&session.app, &session.user), name)),
            _ => None,
        }
    }
}

/// Whose data an operation or a rule is about.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// An app's state.
    App(String),
    /// A user's state, memories and session list.
    User(UserKey),
    /// One session.
    Session(SessionKey),
}
