//! Lets rustc check a path against the real record types.
//!
//! The macro spells each path out as calls to these functions, in code that never runs.

use std::collections::BTreeMap;

use serde_json::Value;

use super::handles::{AppHandle, MemoryHandle, ResultHandle, SessionHandle, UserHandle};
pub use crate::contract::node::HasFields;
use crate::contract::{Bytes, JsonMap, Memory, MemoryKind, Op, Path, Session, Subject, Timestamp};
use crate::script::Source;

#[diagnostic::on_unimplemented(
    message = "`expect` cannot look into this",
    label = "nothing to read here",
    note = "start at a session, a user, an app, a memory, or the result of a read"
)]
pub trait Readable {
    type Root;

    /// Where the value comes from. It takes off the part of `path` that chose the read.
    fn source(&self, path: &mut Path) -> Result<Source, String>;
}

#[diagnostic::on_unimplemented(
    message = "`allow_diff` starts at a session, a user or an app",
    label = "none of these"
)]
pub trait Owner {
    type Root;

    fn subject(&self) -> Subject;
}

pub struct User {
    pub state: JsonMap,
    pub sessions: Vec<Session>,
    pub memories: Vec<Memory>,
}

pub struct App {
    pub state: JsonMap,
}

#[diagnostic::do_not_recommend]
impl HasFields for User {
    type Inner = Self;
}

#[diagnostic::do_not_recommend]
impl HasFields for App {
    type Inner = Self;
}

/// Takes the first field off `path`, and gives the read that it stands for.
fn choose<const N: usize>(path: &mut Path, reads: [(&str, Op); N]) -> Result<Source, String> {
    let chosen = reads.into_iter().find(|(field, _)| path.under(field).is_some());
    let (_, op) = chosen.ok_or("an expectation on a user or an app must name a field")?;
    path.0.remove(0);
    Ok(Source::Read(op))
}

/// Implements a trait for several types, and keeps rustc from listing them in its errors.
macro_rules! quiet_impls {
    ($trait:ident: $(impl$(<$parameter:ident $(: $bound:ident)?>)? for $type:ty { $($body:tt)* })*) => {$(
        #[diagnostic::do_not_recommend]
        impl$(<$parameter $(: $bound)?>)? $trait for $type { $($body)* }
    )*};
}

quiet_impls! { Readable:
    impl for SessionHandle {
        type Root = Session;
        fn source(&self, _: &mut Path) -> Result<Source, String> {
            Ok(Source::Read(Op::get(self.0.clone())))
        }
    }
    impl for UserHandle {
        type Root = User;
        fn source(&self, path: &mut Path) -> Result<Source, String> {
            choose(path, [
                ("state", Op::ListSharedState { scope: self.scope() }),
                ("sessions", Op::ListSessions { owner: self.0.clone(), page: None }),
                ("memories", Op::ListMemories { owner: self.0.clone() }),
            ])
        }
    }
    impl for AppHandle {
        type Root = App;
        fn source(&self, path: &mut Path) -> Result<Source, String> {
            choose(path, [("state", Op::ListSharedState { scope: self.scope() })])
        }
    }
    impl for MemoryHandle {
        type Root = Memory;
        fn source(&self, _: &mut Path) -> Result<Source, String> {
            Ok(Source::Memory { owner: self.owner.clone(), name: self.name.clone() })
        }
    }
    impl<T> for ResultHandle<T> {
        type Root = T;
        fn source(&self, _: &mut Path) -> Result<Source, String> {
            Ok(Source::Result(self.0.clone()))
        }
    }
    impl<H: Readable> for &H {
        type Root = H::Root;
        fn source(&self, path: &mut Path) -> Result<Source, String> {
            H::source(self, path)
        }
    }
}

quiet_impls! { Owner:
    impl for SessionHandle {
        type Root = Session;
        fn subject(&self) -> Subject { Subject::Session(self.0.clone()) }
    }
    impl for UserHandle {
        type Root = User;
        fn subject(&self) -> Subject { Subject::User(self.0.clone()) }
    }
    impl for AppHandle {
        type Root = App;
        fn subject(&self) -> Subject { Subject::App(self.0.clone()) }
    }
    impl<H: Owner> for &H {
        type Root = H::Root;
        fn subject(&self) -> Subject { H::subject(self) }
    }
}

/// Declares a kind of place, and the types that are one.
macro_rules! places {
    ($(
        $trait:ident, $message:literal, $label:literal
        { $([$($parameter:ident)?] $type:ty => $inner:ty),* }
    )*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $trait {
            type Inner;

            fn inner(&self) -> &Self::Inner {
                unreachable!("paths are only type-checked")
            }
        }

        quiet_impls! { $trait: $(impl$(<$parameter>)? for $type { type Inner = $inner; })* }
    )*};
}

places! {
    List, "`{Self}` is not a list", "a number cannot index this"
    { [T] Vec<T> => T, [] Value => Value }
    Map, "`{Self}` is not a map", "a key cannot index this"
    { [T] BTreeMap<String, T> => T, [] JsonMap => Value, [] Value => Value }
    Collection, "`{Self}` is neither a list nor a map", "this has no items"
    { [T] Vec<T> => T, [T] BTreeMap<String, T> => T, [] JsonMap => Value, [] Value => Value }
    Length, "`{Self}` has no length", "not a list, a map or text"
    { [T] Vec<T> => (), [T] BTreeMap<String, T> => (), [] JsonMap => (), [] Value => (), [] String => () }
    NearNumber, "`within` with a number does not apply to `{Self}`", "not a number"
    { [] u64 => (), [] Option<f64> => (), [] Value => () }
    NearTime, "`within` with a duration does not apply to `{Self}`", "not a time"
    { [] Timestamp => (), [] Option<Timestamp> => (), [] Value => () }
    Reorder, "`unordered` does not apply to `{Self}`", "not a list"
    { [T] Vec<T> => (), [] Value => () }
    IsText, "`{Self}` is never equal to text", "compared with text"
    { [] String => (), [] Timestamp => (), [] Option<Timestamp> => (), [] MemoryKind => (), [] Bytes => (), [] Value => () }
    IsNumber, "`{Self}` is never equal to a number", "compared with a number"
    { [] u64 => (), [] Option<f64> => (), [] Value => () }
    IsFlag, "`{Self}` is never `true` or `false`", "compared with a boolean"
    { [] bool => (), [] Value => () }
}

pub fn readable<H: Readable>(_: &H) -> &H::Root {
    unreachable!("paths are only type-checked")
}

pub fn owner<H: Owner>(_: &H) -> &H::Root {
    unreachable!("paths are only type-checked")
}
