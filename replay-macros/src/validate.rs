//! What the grammar allows and a case may still not say.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::Error;

use crate::ast::{AllowDiff, Argument, BranchName, Case, Segment, Statement, StatementKind, Step};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Case,
    Parallel,
    Branch,
}

pub fn cases(cases: &mut [Case]) {
    let mut names = HashSet::new();
    for case in cases {
        let mut checker = Checker::default();
        if !names.insert(case.name.to_string()) {
            case.is_duplicate = true;
            checker.refuse(
                case.name.span(),
                &format!("there is already a case named `{}`", case.name),
            );
        }
        // After a parse error the body is incomplete, and would only draw more errors.
        if case.errors.is_empty() {
            if !any(&case.body, &is_step) {
                checker
                    .refuse(case.name.span(), "this case has no steps, so it would test nothing");
            }
            checker.block(&case.body, Place::Case);
        }
        case.errors.extend(checker.errors);
    }
}

#[derive(Default)]
struct Checker {
    errors: Vec<Error>,
}

impl Checker {
    fn refuse(&mut self, span: Span, message: &str) {
        self.errors.push(Error::new(span, message));
    }

    fn block(&mut self, statements: &[Statement], place: Place) {
        let mut branches = HashSet::new();
        for Statement { span, kind } in statements {
            match (kind, place) {
                (StatementKind::Rust(_), _) => {}
                (StatementKind::For { body, .. }, _) => self.block(body, place),
                (StatementKind::If { then, otherwise, .. }, _) => {
                    self.block(then, place);
                    self.block(otherwise, place);
                }
                (StatementKind::Parallel(body), Place::Case) => self.parallel(*span, body),
                (StatementKind::Parallel(_), _) => {
                    self.refuse(
                        *span,
                        "`parallel` cannot be nested; add a branch to the outer block",
                    );
                }
                (StatementKind::Branch { name, body }, Place::Parallel) => {
                    if let BranchName::Fixed(name) = name
                        && !branches.insert(name.value())
                    {
                        self.refuse(name.span(), "this block already has a branch with this name");
                    }
                    if body.is_empty() {
                        self.refuse(*span, "this branch has no steps");
                    }
                    self.block(body, Place::Branch);
                }
                (StatementKind::Branch { .. }, _) => {
                    self.refuse(*span, "`branch` belongs directly inside `parallel { }`");
                }
                (_, Place::Parallel) => self.refuse(*span, "this belongs inside `branch name { }`"),
                (StatementKind::Step(step), _) => self.step(step, place),
                (_, Place::Branch) => {
                    self.refuse(
                        *span,
                        "a branch holds only calls; this belongs outside `parallel`",
                    );
                }
                (StatementKind::AllowDiff(rule), _) => self.allow_diff(rule),
                _ => {}
            }
        }
    }

    fn parallel(&mut self, span: Span, body: &[Statement]) {
        if let [] | [Statement { kind: StatementKind::Branch { .. }, .. }] = body {
            self.refuse(span, "`parallel` needs at least two `branch name { steps }` blocks");
        }
        self.block(body, Place::Parallel);
    }

    fn step(&mut self, step: &Step, place: Place) {
        let given = |name: &str| step.named.iter().find(|(label, _)| label == name);
        match (given("fault"), given("retry")) {
            (None, Some((retry, _))) => self.refuse(retry.span(), "`retry` needs a `fault`"),
            (Some((_, Argument::Word(_, fault))), _)
                if place == Place::Branch && fault == "cancel" =>
            {
                self.refuse(fault.span(), "a call in a branch cannot be cancelled");
            }
            _ => {}
        }
        if given("create").is_some() {
            let names_only = ["create", "app", "user"];
            let extra =
                step.named.iter().find(|(label, _)| !names_only.iter().any(|name| label == name));
            if let Some((label, _)) = extra {
                let message =
                    "with `create`, give only `app` and `user`; call `.create(…)` for the rest";
                self.refuse(label.span(), message);
            }
        }
    }

    fn allow_diff(&mut self, rule: &AllowDiff) {
        let segments = &rule.path.segments;
        if !segments.iter().any(|segment| matches!(segment, Segment::Field(_))) {
            let message = "this rule covers everything, so nothing could fail; name a field";
            self.refuse(rule.path.root.span(), message);
        }
        for segment in segments {
            if let Segment::Index(..0, span) = segment {
                self.refuse(*span, "a rule cannot count from the end; use `[*]`");
            }
        }
        if rule.reason.value().trim().is_empty() {
            self.refuse(rule.reason.span(), "say why this difference is acceptable");
        }
    }
}

fn is_step(kind: &StatementKind) -> bool {
    use StatementKind::{Expect, Parallel, Step};
    matches!(kind, Step(_) | Expect(_) | Parallel(_))
}

fn any(statements: &[Statement], test: &impl Fn(&StatementKind) -> bool) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::For { body, .. } | StatementKind::Branch { body, .. } => any(body, test),
        StatementKind::If { then, otherwise, .. } => any(then, test) || any(otherwise, test),
        kind => test(kind),
    })
}
