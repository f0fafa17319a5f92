//! Tokens to cases. A bad statement is reported and passed over, so all errors show at once.

mod claims;
mod json;
mod step;

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Attribute, Error, Expr, Ident, LitStr, Pat, Result, Token, braced, token};

use crate::ast::{BranchName, Case, Statement, StatementKind};
use crate::errors::unknown;
use crate::grammar::{ACCESSORS, FUNCTIONS, KEYWORDS, METHODS};

pub fn cases(input: ParseStream) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    while cases.is_empty() || !input.is_empty() {
        let attributes = input.call(Attribute::parse_outer)?;
        let expected = input.error("expected `case name { steps }`");
        input.parse::<Ident>().ok().filter(|keyword| keyword == "case").ok_or(expected)?;
        let name = input.parse()?;
        let span = input.cursor().token_tree().map_or(input.span(), |(braces, _)| braces.span());
        let mut parser = BodyParser::default();
        let body = parser.block(input)?;
        cases.push(Case {
            attributes,
            name,
            span,
            body,
            errors: parser.errors,
            is_duplicate: false,
        });
    }
    Ok(cases)
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Handle,
    Plain,
}

#[derive(Default)]
struct BodyParser {
    variables: HashMap<String, Variable>,
    errors: Vec<Error>,
}

impl BodyParser {
    fn block(&mut self, input: ParseStream) -> Result<Vec<Statement>> {
        let inside;
        braced!(inside in input);
        let outer = self.variables.clone();
        let mut statements = Vec::new();
        while !inside.is_empty() {
            let (attempt, span) = (inside.fork(), inside.span());
            match self.statement(&attempt) {
                Ok(kind) => {
                    inside.advance_to(&attempt);
                    statements.push(Statement { span, kind });
                }
                Err(error) => {
                    self.errors.push(error);
                    skip_statement(&inside)?;
                }
            }
        }
        self.variables = outer;
        Ok(statements)
    }

    fn statement(&mut self, input: ParseStream) -> Result<StatementKind> {
        if input.parse::<Option<Token![for]>>()?.is_some() {
            let pattern = Pat::parse_multi(input)?;
            input.parse::<Token![in]>()?;
            let items = Expr::parse_without_eager_brace(input)?;
            return Ok(StatementKind::For { pattern, items, body: self.block(input)? });
        }
        if input.peek(Token![if]) {
            return self.conditional(input);
        }
        if input.peek(Token![let]) {
            return self.binding(input);
        }
        let first = input.fork().parse::<Ident>();
        let first =
            first.map_err(|_| input.error("expected a step, such as `chat.user(\"hi\");`"))?;
        let is_keyword = KEYWORDS.iter().any(|keyword| first == keyword) && !input.peek2(Token![.]);
        let kind = match first.to_string().as_str() {
            "parallel" | "branch" if is_keyword => return self.concurrent(input),
            _ if is_keyword => self.keyword(input)?,
            _ if self.is_step(input, true) => StatementKind::Step(step::parse(input, None)?),
            _ if self.variables.get(&first.to_string()) == Some(&Variable::Plain) => {
                let call = input.parse::<Expr>()?;
                StatementKind::Rust(quote::quote_spanned!(first.span()=> #call;))
            }
            _ => {
                let functions = FUNCTIONS.iter().map(|function| function.name);
                return Err(unknown("step", &first, KEYWORDS.iter().copied().chain(functions)));
            }
        };
        end_statement(input).map(|()| kind)
    }

    /// Whether a step starts here. Alone as a statement, any call on a handle is taken for one.
    fn is_step(&self, input: ParseStream, is_statement: bool) -> bool {
        let ahead = input.fork();
        let Ok(first) = ahead.parse::<Ident>() else { return false };
        if ahead.peek(token::Paren) {
            // A near miss is a mistyped step far more often than a function of the user's.
            let near =
                |name| strsim::damerau_levenshtein(&first.to_string(), name) <= name.len() / 5;
            return FUNCTIONS.iter().any(|function| near(function.name));
        }
        let method = ahead.parse::<Token![.]>().and_then(|_| ahead.parse::<Ident>());
        let (Ok(method), true) = (method, ahead.peek(token::Paren)) else { return false };
        let is_known = METHODS.iter().any(|known| method == known.name);
        match self.variables.get(&first.to_string()) {
            Some(Variable::Handle) => !ACCESSORS.iter().any(|accessor| method == accessor),
            Some(Variable::Plain) => is_known && method != "get" && method != "bytes",
            None => is_known || is_statement,
        }
    }

    fn binding(&mut self, input: ParseStream) -> Result<StatementKind> {
        let ahead = input.fork();
        ahead.parse::<Token![let]>()?;
        let pattern = Pat::parse_single(&ahead)?;
        let is_step = ahead.parse::<Token![=]>().is_ok() && self.is_step(&ahead, false);
        if let Pat::Ident(variable) = &pattern {
            let kind = if is_step { Variable::Handle } else { Variable::Plain };
            self.variables.insert(variable.ident.to_string(), kind);
        }
        if !is_step {
            return Ok(StatementKind::Rust(input.parse::<syn::Stmt>()?.into_token_stream()));
        }
        input.advance_to(&ahead);
        let step = step::parse(input, Some(pattern))?;
        end_statement(input).map(|()| StatementKind::Step(step))
    }

    fn conditional(&mut self, input: ParseStream) -> Result<StatementKind> {
        input.parse::<Token![if]>()?;
        let condition = Expr::parse_without_eager_brace(input)?;
        let then = self.block(input)?;
        let otherwise = match input.parse::<Option<Token![else]>>()? {
            None => Vec::new(),
            Some(_) if input.peek(Token![if]) => {
                vec![Statement { span: input.span(), kind: self.conditional(input)? }]
            }
            Some(_) => self.block(input)?,
        };
        Ok(StatementKind::If { condition, then, otherwise })
    }

    fn concurrent(&mut self, input: ParseStream) -> Result<StatementKind> {
        if input.parse::<Ident>()? == "parallel" {
            return self.block(input).map(StatementKind::Parallel);
        }
        let name = if input.peek(LitStr) {
            BranchName::Fixed(input.parse()?)
        } else if input.peek(token::Paren) {
            BranchName::Computed(Expr::parse_without_eager_brace(input)?)
        } else if input.peek(Ident::peek_any) {
            let name = Ident::parse_any(input)?;
            BranchName::Fixed(LitStr::new(&name.to_string(), name.span()))
        } else {
            return Err(input.error("a branch needs a name: `branch planner { steps }`"));
        };
        Ok(StatementKind::Branch { name, body: self.block(input)? })
    }

    fn keyword(&mut self, input: ParseStream) -> Result<StatementKind> {
        let keyword: Ident = input.parse()?;
        Ok(match keyword.to_string().as_str() {
            "expect" if input.peek(Token![|]) || input.peek(Token![move]) => {
                let closure: syn::ExprClosure = input.parse()?;
                let mut handles = Vec::new();
                self.collect_handles(closure.body.to_token_stream(), &mut handles);
                StatementKind::Check { closure, handles }
            }
            "expect" => StatementKind::Expect(claims::expect(input)?),
            "allow_diff" => StatementKind::AllowDiff(claims::allow_diff(input, &keyword)?),
            "requires" => {
                let switch = input.parse()?;
                input.parse::<Token![:]>()?;
                StatementKind::Requires { switch, value: input.parse()? }
            }
            "reopen" => {
                if input.peek(token::Paren) {
                    let _nothing;
                    syn::parenthesized!(_nothing in input);
                }
                StatementKind::Reopen
            }
            _ => {
                input.parse::<Option<Token![:]>>()?;
                StatementKind::Timed { keyword, duration: step::duration(input.parse()?)? }
            }
        })
    }

    fn collect_handles(&self, tokens: TokenStream, handles: &mut Vec<Ident>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.collect_handles(group.stream(), handles),
                TokenTree::Ident(name)
                    if self.variables.get(&name.to_string()) == Some(&Variable::Handle) =>
                {
                    handles.push(name);
                }
                _ => {}
            }
        }
    }
}

fn end_statement(input: ParseStream) -> Result<()> {
    if input.is_empty() { Ok(()) } else { input.parse::<Token![;]>().map(drop) }
}

/// Moves past the next `;`, or past the block of a statement that ends with one.
fn skip_statement(input: ParseStream) -> Result<()> {
    let first = input.fork().parse::<TokenTree>()?.to_string();
    let ends_with_block = ["for", "if", "parallel", "branch"].contains(&first.as_str());
    while !input.is_empty() {
        match input.parse()? {
            TokenTree::Punct(mark) if mark.as_char() == ';' => break,
            TokenTree::Group(group) if ends_with_block && group.delimiter() == Delimiter::Brace => {
                break;
            }
            _ => {}
        }
    }
    Ok(())
}
