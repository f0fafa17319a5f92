//! A parsed case, with the spans that errors point at.

use proc_macro2::{Span, TokenStream};
use syn::{Attribute, Expr, ExprClosure, Ident, LitStr, Pat};

pub struct Case {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    /// The braces, and all between them.
    pub span: Span,
    pub body: Vec<Statement>,
    /// A case with errors expands to them and a stub, so that one mistake gives one message.
    pub errors: Vec<syn::Error>,
    /// An earlier case has its name, so it gets no stub.
    pub is_duplicate: bool,
}

pub struct Statement {
    pub span: Span,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Step(Step),
    /// Ordinary Rust, such as a `let` that computes a value.
    Rust(TokenStream),
    For {
        pattern: Pat,
        items: Expr,
        body: Vec<Statement>,
    },
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Parallel(Vec<Statement>),
    Branch {
        name: BranchName,
        body: Vec<Statement>,
    },
    Expect(Expect),
    /// A closure over the snapshot, with the handles that it mentions.
    Check {
        closure: ExprClosure,
        handles: Vec<Ident>,
    },
    AllowDiff(AllowDiff),
    Requires {
        switch: Ident,
        value: Ident,
    },
    Reopen,
    /// `wait`, `ttl` or `timeout`.
    Timed {
        keyword: Ident,
        duration: Expr,
    },
}

pub enum BranchName {
    Fixed(LitStr),
    Computed(Expr),
}

pub struct Step {
    pub binding: Option<Pat>,
    pub receiver: Option<Ident>,
    pub name: Ident,
    pub positional: Vec<Argument>,
    pub named: Vec<(Ident, Argument)>,
}

pub enum Argument {
    /// Lent to the step: text, a time, bytes or a handle.
    Borrowed(Expr),
    /// A count or a flag.
    Copied(Expr),
    Json(Json),
    /// A variant of the named enum, in snake case.
    Word(&'static str, Ident),
}

pub enum Json {
    Constant(serde_json::Value),
    Splice(Expr),
    Array(Vec<Json>),
    Object(Vec<(Expr, Json)>),
}

pub struct Path {
    pub root: Ident,
    pub segments: Vec<Segment>,
}

pub enum Segment {
    Field(Ident),
    Key(LitStr),
    Index(i64, Span),
    Any(Span),
    Computed(Expr),
}

pub struct Expect {
    pub eventually: bool,
    pub path: Path,
    /// Where `.len()` or `.is_empty()` stands, if one does.
    pub len: Option<Span>,
    pub test: Test,
}

pub enum Test {
    /// The runtime's name for the test, its operand, and where that stands.
    Binary(&'static str, Json, Span),
    /// `Exists` or `Distinct`, and whether it must hold.
    Unary(&'static str, bool),
}

pub struct AllowDiff {
    pub path: Path,
    pub rule: Ident,
    /// The distance in `within`.
    pub distance: Option<Distance>,
    pub on: Vec<LitStr>,
    pub reason: LitStr,
}

pub enum Distance {
    Number(f64),
    Time(Expr),
}
