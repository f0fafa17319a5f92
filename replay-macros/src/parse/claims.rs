//! `expect` and `allow_diff` lines, and the paths in them.

use syn::parse::{Parse, ParseStream};
use syn::{
    Error, Expr, Ident, Lit, LitInt, LitStr, Result, Token, bracketed, parenthesized, token,
};

use super::{json, step};
use crate::ast::{AllowDiff, Distance, Expect, Json, Path, Segment, Test};
use crate::errors::one_of;
use crate::grammar::RULES;

fn path(input: ParseStream) -> Result<Path> {
    let root = input.parse()?;
    let mut segments = Vec::new();
    loop {
        if input.peek(Token![.]) && !input.peek3(token::Paren) {
            input.parse::<Token![.]>()?;
            segments.push(Segment::Field(input.parse()?));
        } else if input.peek(token::Bracket) {
            let inside;
            let span = bracketed!(inside in input).span.join();
            let alone = |ahead: ParseStream| ahead.parse::<Lit>().is_ok() && ahead.is_empty();
            segments.push(match alone(&inside.fork()) {
                true if inside.peek(LitStr) => Segment::Key(inside.parse()?),
                true => Segment::Index(inside.parse::<LitInt>()?.base10_parse()?, span),
                false if inside.parse::<Option<Token![*]>>()?.is_some() => Segment::Any(span),
                false => Segment::Computed(inside.parse()?),
            });
        } else {
            return Ok(Path { root, segments });
        }
    }
}

pub fn expect(input: ParseStream) -> Result<Expect> {
    let eventually = input.fork().parse::<Ident>().is_ok_and(|word| word == "eventually")
        && (input.peek2(Ident) || input.peek2(Token![!]));
    if eventually {
        input.parse::<Ident>()?;
    }
    let negation: Option<Token![!]> = input.parse()?;
    let holds = negation.is_none();
    let path = path(input)?;
    let (mut len, mut test) = (None, None);
    if input.parse::<Option<Token![.]>>()?.is_some() {
        let known = ["len", "is_empty", "exists", "contains", "is_distinct"];
        let method = one_of("test", input.parse()?, &known)?;
        let inside;
        parenthesized!(inside in input);
        len = (method == "len" || method == "is_empty").then(|| method.span());
        test = match method.to_string().as_str() {
            "is_empty" => {
                let name = if holds { "Eq" } else { "Ne" };
                Some(Test::Binary(name, Json::Constant(0.into()), method.span()))
            }
            "exists" => Some(Test::Unary("Exists", holds)),
            "is_distinct" => Some(Test::Unary("Distinct", holds)),
            "contains" => Some(operand(&inside, if holds { "Contains" } else { "Lacks" })?),
            _ => None,
        };
    }
    let test = match (test, negation) {
        (Some(test), _) => test,
        (None, None) => comparison(input)?,
        (None, Some(not)) => {
            return Err(Error::new(not.span, "write `!=`, or `== false`, in place of `!`"));
        }
    };
    Ok(Expect { eventually, path, len, test })
}

fn comparison(input: ParseStream) -> Result<Test> {
    let expected = input.error(
        "expected `==`, `!=`, `<`, `<=`, `>` or `>=`, or a test such as `.exists()` or `.is_empty()`",
    );
    let name = match input.parse() {
        Ok(syn::BinOp::Eq(_)) => "Eq",
        Ok(syn::BinOp::Ne(_)) => "Ne",
        Ok(syn::BinOp::Lt(_)) => "Lt",
        Ok(syn::BinOp::Le(_)) => "Le",
        Ok(syn::BinOp::Gt(_)) => "Gt",
        Ok(syn::BinOp::Ge(_)) => "Ge",
        _ => return Err(expected),
    };
    operand(input, name)
}

fn operand(input: ParseStream, test: &'static str) -> Result<Test> {
    let span = input.span();
    Ok(Test::Binary(test, json::argument(input)?, span))
}

pub fn allow_diff(input: ParseStream, keyword: &Ident) -> Result<AllowDiff> {
    let path = path(input)?;
    let no_rule = input.error(format!("a rule must follow the path: `: {}`", RULES.join("`, `: ")));
    if input.parse::<Token![:]>().is_err() || !input.peek(Ident) || input.peek2(Token![:]) {
        return Err(no_rule);
    }
    let rule = one_of("rule", input.parse()?, RULES)?;
    let distance = (rule == "within").then(|| distance(input, &rule)).transpose()?;

    let (mut on, mut reason) = (Vec::new(), None::<LitStr>);
    while input.parse::<Option<Token![,]>>()?.is_some() && input.peek(Ident) {
        let label = one_of("argument", input.parse()?, &["on", "reason"])?;
        input.parse::<Token![:]>()?;
        if label == "reason" {
            reason = Some(input.parse()?);
        } else if input.peek(token::Bracket) {
            let inside;
            bracketed!(inside in input);
            on.extend(inside.parse_terminated(<LitStr as Parse>::parse, Token![,])?);
        } else {
            on.push(input.parse()?);
        }
    }
    let message = "`allow_diff` needs `reason: \"why this difference is acceptable\"`";
    let reason = reason.ok_or_else(|| Error::new(keyword.span(), message))?;
    Ok(AllowDiff { path, rule, distance, on, reason })
}

fn distance(input: ParseStream, rule: &Ident) -> Result<Distance> {
    if !input.peek(token::Paren) {
        return Err(Error::new(rule.span(), "write `within(0.01)` or `within(1ms)`"));
    }
    let inside;
    parenthesized!(inside in input);
    let value: Expr = inside.parse()?;
    match &value {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) if number.suffix().is_empty() => {
            number.base10_parse().map(Distance::Number)
        }
        Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) if number.suffix().is_empty() => {
            number.base10_parse().map(Distance::Number)
        }
        _ => step::duration(value).map(Distance::Time),
    }
}
