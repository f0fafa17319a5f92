//! A call and its arguments.

use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, ExprLit, Ident, Lit, Pat, Result, Token, parenthesized, parse_quote_spanned,
};

use super::json;
use crate::ast::{Argument, Json, Step};
use crate::errors::{one_of, unknown};
use crate::grammar::{FUNCTIONS, Kind, METHODS, Parameter};

pub fn parse(input: ParseStream, binding: Option<Pat>) -> Result<Step> {
    let mut name: Ident = input.parse()?;
    let mut receiver = None;
    if input.parse::<Option<Token![.]>>()?.is_some() {
        receiver = Some(std::mem::replace(&mut name, input.parse()?));
    }
    let known = if receiver.is_some() { METHODS } else { FUNCTIONS };
    let signature = known.iter().find(|signature| name == signature.name);
    let signature =
        signature.ok_or_else(|| unknown("step", &name, known.iter().map(|s| s.name)))?;

    let inside;
    let parentheses = parenthesized!(inside in input);
    let mut step = Step { binding, receiver, name, positional: Vec::new(), named: Vec::new() };
    while !inside.is_empty() {
        if inside.peek(Ident) && inside.peek2(Token![:]) && !inside.peek2(Token![::]) {
            let label: Ident = inside.parse()?;
            inside.parse::<Token![:]>()?;
            let parameter = signature.named().find(|(known, _)| label == known);
            let parameter = parameter.ok_or_else(|| match signature.named().next() {
                _ if label == "fault" => Error::new(label.span(), "only a write can have a fault"),
                Some(_) => unknown("argument", &label, signature.named().map(|(known, _)| known)),
                None => Error::new(label.span(), format!("write `{}`", signature.usage())),
            })?;
            if step.named.iter().any(|(earlier, _)| *earlier == label) {
                return Err(Error::new(label.span(), format!("`{label}` is given twice")));
            }
            step.named.push((label, argument(&inside, parameter)?));
        } else {
            let parameter = signature.positional.get(step.positional.len()).ok_or_else(|| {
                inside
                    .error(format!("`{}` takes further arguments only by name", signature.usage()))
            })?;
            step.positional.push(argument(&inside, *parameter)?);
        }
        if !inside.is_empty() {
            inside.parse::<Token![,]>()?;
        }
    }

    if let (Some(Pat::Ident(variable)), "connection", []) =
        (&step.binding, signature.name, &step.positional[..])
    {
        let name = syn::LitStr::new(&variable.ident.to_string(), variable.ident.span());
        step.positional.push(Argument::Borrowed(syn::parse_quote!(#name)));
    }
    match signature.positional.get(step.positional.len()) {
        None => Ok(step),
        Some((missing, _)) => {
            let message = format!("`{missing}` is missing; write `{}`", signature.usage());
            Err(Error::new(parentheses.span.join(), message))
        }
    }
}

fn argument(input: ParseStream, (name, kind): Parameter) -> Result<Argument> {
    let span = input.span();
    let shaped = |fits: fn(&Json) -> bool, example: &str| match json::argument(input)? {
        value if fits(&value) => Ok(Argument::Json(value)),
        _ => Err(Error::new(span, format!("`{name}` takes {example}"))),
    };
    match kind {
        Kind::Text | Kind::Reference => input.parse().map(Argument::Borrowed),
        Kind::Time => duration_or_time(input.parse()?).map(Argument::Borrowed),
        Kind::Scalar => input.parse().map(Argument::Copied),
        Kind::Json => json::argument(input).map(Argument::Json),
        Kind::Object => shaped(Json::may_be_object, "an object, such as `{ \"key\": 1 }`"),
        Kind::List => shaped(Json::may_be_array, "a list, such as `[\"a\", \"b\"]`"),
        Kind::Word(enumeration, words) => {
            let expected = input.error(format!("`{name}` takes one of `{}`", words.join("`, `")));
            let word = input.parse().map_err(|_| expected)?;
            Ok(Argument::Word(
                enumeration,
                one_of(if name == "fails" { "error kind" } else { name }, word, words)?,
            ))
        }
    }
}

fn duration_or_time(value: Expr) -> Result<Expr> {
    match &value {
        Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => Ok(value),
        _ => duration(value),
    }
}

/// Turns a literal such as `250ms` into a `Duration`. Other expressions must already be one.
pub fn duration(value: Expr) -> Result<Expr> {
    let (digits, unit) = match &value {
        Expr::Paren(inner) => return duration((*inner.expr).clone()),
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => {
            (number.base10_digits(), number.suffix())
        }
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => {
            (number.base10_digits(), number.suffix())
        }
        Expr::Lit(_) => ("", ""),
        _ => return Ok(value),
    };
    let refuse = |message| Error::new(value.span(), message);
    let nanos_each: u64 = match unit {
        "ns" => 1,
        "us" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60 * 1_000_000_000,
        "h" => 3600 * 1_000_000_000,
        "d" => 86_400 * 1_000_000_000,
        _ => return Err(refuse("a duration is a number with a unit: ns, us, ms, s, m, h or d")),
    };
    let nanos = match (digits.parse::<u64>(), digits.parse::<f64>()) {
        (Ok(whole), _) => whole.checked_mul(nanos_each),
        (_, Ok(real)) => Some((real * nanos_each as f64).round() as u64),
        _ => None,
    };
    let nanos = nanos.filter(|nanos| i64::try_from(*nanos).is_ok());
    let nanos = nanos.ok_or_else(|| refuse("a duration is at most 292 years"))?;
    let nanos = syn::LitInt::new(&format!("{nanos}u64"), value.span());
    Ok(parse_quote_spanned!(value.span()=> ::core::time::Duration::from_nanos(#nanos)))
}
