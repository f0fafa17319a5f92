//! One way to walk any record, so that comparing, selecting and erasing never list fields.

use std::any::Any;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::path::Segment;
use super::time::Timestamp;

/// What a value is made of.
pub enum View<'a> {
    Absent,
    Leaf,
    /// An optional value that is there.
    Present(&'a dyn Node),
    Fields(Vec<(&'static str, &'a dyn Node)>),
    Keys(BTreeMap<&'a str, &'a dyn Node>),
    Items(Vec<&'a dyn Node>),
}

/// What every part of a record gets from its derives.
pub trait Data: Any {
    fn same(&self, other: &dyn Any) -> bool;
    fn json(&self) -> Value;
    fn reset(&mut self);
}

impl<T: Any + PartialEq + Serialize + Default> Data for T {
    fn same(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn json(&self) -> Value {
        serde_json::to_value(self).expect("records have only string keys")
    }

    fn reset(&mut self) {
        *self = T::default();
    }
}

/// A part of a record.
pub trait Node: Data {
    fn view(&self) -> View<'_> {
        View::Leaf
    }

    /// The children that `segment` names, for changing them.
    fn children_mut(&mut self, _segment: &Segment) -> Vec<&mut dyn Node> {
        Vec::new()
    }

    /// `==`, as a record compares its fields.
    fn equals(&self, other: &Self) -> bool
    where
        Self: Sized + PartialEq,
    {
        self == other
    }

    /// What tells this item from the others in its list.
    fn identity(&self) -> Option<&str> {
        None
    }

    /// Whether `path` leads anywhere in a value of this type.
    fn has_path(path: &[Segment]) -> bool
    where
        Self: Sized,
    {
        path.is_empty()
    }
}

impl dyn Node {
    pub fn downcast<T: Any>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// Resets every place that `pattern` names to its empty default.
    pub fn erase(&mut self, pattern: &[Segment]) {
        match pattern.split_first() {
            None => self.reset(),
            Some((first, rest)) => {
                for child in self.children_mut(first) {
                    child.erase(rest);
                }
            }
        }
    }
}

/// Names the type whose fields a typed path continues into.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields",
    label = "a field cannot follow here",
    note = "go into a list with `[0]` or `[*]`, and into a map or a JSON value with `[\"key\"]`"
)]
pub trait HasFields {
    /// A struct with one field for each name that a path may use.
    type Inner;

    /// Called only in code that never runs.
    fn inner(&self) -> &Self::Inner {
        unreachable!("paths are only type-checked")
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn is_unset<T: Node + Default + PartialEq>(field: &T) -> bool {
    field.equals(&T::default())
}

impl Node for String {
    // Most fields are empty, and there glibc's AVX-512 `memcmp` is slow on the dangling pointer.
    fn equals(&self, other: &Self) -> bool {
        if self.is_empty() || other.is_empty() { self.len() == other.len() } else { self == other }
    }
}

impl Node for bool {}
impl Node for u64 {}
impl Node for f64 {}
impl Node for Timestamp {}

#[diagnostic::do_not_recommend]
impl<T: HasFields> HasFields for Option<T> {
    type Inner = T::Inner;
}

impl<T: Node + PartialEq + Serialize> Node for Option<T> {
    fn view(&self) -> View<'_> {
        self.as_ref().map_or(View::Absent, |inner| View::Present(inner))
    }

    fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
        self.as_mut().map_or_else(Vec::new, |inner| inner.children_mut(segment))
    }

    fn has_path(path: &[Segment]) -> bool {
        T::has_path(path)
    }
}

impl<T: Node + PartialEq + Serialize> Node for Vec<T> {
    fn view(&self) -> View<'_> {
        View::Items(self.iter().map(|item| item as &dyn Node).collect())
    }

    fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
        let named = |index: i64| *segment == Segment::Any || *segment == Segment::Index(index);
        let items = (0..).zip(self).filter(|(index, _)| named(*index));
        items.map(|(_, item)| item as &mut dyn Node).collect()
    }

    fn has_path(path: &[Segment]) -> bool {
        match path {
            [] => true,
            [Segment::Index(_) | Segment::Any, rest @ ..] => T::has_path(rest),
            _ => false,
        }
    }
}

macro_rules! map_node {
    ($item:ty) => {
        fn view(&self) -> View<'_> {
            View::Keys(self.iter().map(|(key, item)| (key.as_str(), item as &dyn Node)).collect())
        }

        fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
            let named = |key: &str| match segment {
                Segment::Key(wanted) => wanted == key,
                other => *other == Segment::Any,
            };
            let entries = self.iter_mut().filter(|(key, _)| named(key));
            entries.map(|(_, item)| item as &mut dyn Node).collect()
        }

        fn has_path(path: &[Segment]) -> bool {
            match path {
                [] => true,
                [Segment::Key(_) | Segment::Any, rest @ ..] => <$item>::has_path(rest),
                _ => false,
            }
        }
    };
}

impl<T: Node + PartialEq + Serialize> Node for BTreeMap<String, T> {
    map_node!(T);
}

impl Node for serde_json::Map<String, Value> {
    map_node!(Value);
}

impl Node for Value {
    fn view(&self) -> View<'_> {
        match self {
            Value::Array(items) => items.view(),
            Value::Object(entries) => entries.view(),
            _ => View::Leaf,
        }
    }

    fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
        match self {
            Value::Array(items) => items.children_mut(segment),
            Value::Object(entries) => entries.children_mut(segment),
            _ => Vec::new(),
        }
    }

    fn has_path(path: &[Segment]) -> bool {
        !path.iter().any(|segment| matches!(segment, Segment::Field(_)))
    }
}

/// Declares a record: a plain struct that can be walked, and whose JSON leaves empty fields out.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident $(by $identity:ident)? { $($(#[$doc:meta])* $field:ident: $type:ty,)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$doc])* #[serde(skip_serializing_if = "is_unset")] pub $field: $type,)*
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field.equals(&other.$field))&&*
            }
        }

        #[diagnostic::do_not_recommend]
        impl HasFields for $name {
            type Inner = Self;
        }

        impl Node for $name {
            fn view(&self) -> View<'_> {
                View::Fields(vec![$((stringify!($field), &self.$field)),*])
            }

            fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
                $(if segment.is_field(stringify!($field)) {
                    return vec![&mut self.$field];
                })*
                Vec::new()
            }

            $(fn identity(&self) -> Option<&str> {
                Some(self.$identity.as_str()).filter(|id| !id.is_empty())
            })?

            fn has_path(path: &[Segment]) -> bool {
                path.split_first().is_none_or(|(first, rest)| {
                    $((first.is_field(stringify!($field)) && <$type>::has_path(rest)))||*
                })
            }
        }
    };
}

/// Declares an enum that paths treat as a record in which exactly one field is present.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        $name:ident with $fields:ident { $($(#[$doc:meta])* $field:ident: $variant:ident($type:ty),)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($(#[$doc])* $variant($type),)*
        }

        #[doc(hidden)]
        pub struct $fields {
            $(pub $field: $type,)*
        }

        #[diagnostic::do_not_recommend]
        impl HasFields for $name {
            type Inner = $fields;
        }

        impl Node for $name {
            fn view(&self) -> View<'_> {
                View::Fields(match self {
                    $(Self::$variant(inner) => vec![(stringify!($field), inner)],)*
                })
            }

            fn children_mut(&mut self, segment: &Segment) -> Vec<&mut dyn Node> {
                match self {
                    $(Self::$variant(inner) if segment.is_field(stringify!($field)) => vec![inner],)*
                    _ => Vec::new(),
                }
            }

            fn has_path(path: &[Segment]) -> bool {
                path.split_first().is_none_or(|(first, rest)| {
                    $((first.is_field(stringify!($field)) && <$type>::has_path(rest)))||*
                })
            }
        }
    };
}

pub(crate) use {choice, record};
