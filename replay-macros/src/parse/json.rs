//! JSON literals. Constant parts are folded, so that they can be emitted as text.

use std::collections::HashSet;

use proc_macro2::TokenTree;
use serde_json::{Number, Value};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Error, Expr, ExprLit, Ident, Lit, Result, Token, braced, bracketed, parenthesized, token,
};

use crate::ast::Json;

const NOT_JSON: &str = "expected a JSON value; to use a Rust expression, put it in parentheses";

/// A whole argument: a JSON literal, or else any Rust expression.
pub fn argument(input: ParseStream) -> Result<Json> {
    let ahead = input.fork();
    ahead.parse::<Option<Token![-]>>()?;
    let is_literal = ahead.peek(token::Brace) || ahead.peek(token::Bracket) || ahead.peek(Lit);
    let first = ahead.parse::<TokenTree>().map_err(|_| input.error("expected a value"))?;
    let stands_alone = ahead.is_empty() || ahead.peek(Token![,]) || ahead.peek(Token![;]);
    if stands_alone && (is_literal || first.to_string() == "null") {
        return input.parse();
    }
    input.parse().map(Json::Splice)
}

impl Parse for Json {
    fn parse(input: ParseStream) -> Result<Self> {
        let inside;
        if input.peek(token::Brace) {
            braced!(inside in input);
            object(Punctuated::<_, Token![,]>::parse_terminated_with(&inside, entry)?)
        } else if input.peek(token::Bracket) {
            bracketed!(inside in input);
            let items: Vec<Self> =
                inside.parse_terminated(Self::parse, Token![,])?.into_iter().collect();
            let constants: Option<Value> = items.iter().map(Self::constant).collect();
            Ok(constants.map_or(Self::Array(items), Self::Constant))
        } else if input.peek(token::Paren) {
            parenthesized!(inside in input);
            inside.parse().map(Self::Splice)
        } else {
            scalar(input).map(Self::Constant)
        }
    }
}

impl Json {
    fn constant(&self) -> Option<Value> {
        match self {
            Self::Constant(value) => Some(value.clone()),
            _ => None,
        }
    }

    pub fn may_be_object(&self) -> bool {
        matches!(self, Self::Splice(_) | Self::Object(_) | Self::Constant(Value::Object(_)))
    }

    pub fn may_be_array(&self) -> bool {
        matches!(self, Self::Splice(_) | Self::Array(_) | Self::Constant(Value::Array(_)))
    }
}

fn entry(input: ParseStream) -> Result<(Expr, Json)> {
    let key = if input.peek(token::Paren) {
        let inside;
        parenthesized!(inside in input);
        inside.parse()?
    } else if input.peek(syn::LitStr) {
        Expr::Lit(input.parse()?)
    } else {
        return Err(
            input.error("a JSON key is a quoted string, or a Rust expression in parentheses")
        );
    };
    input.parse::<Token![:]>()?;
    Ok((key, input.parse()?))
}

fn object(entries: Punctuated<(Expr, Json), Token![,]>) -> Result<Json> {
    let mut seen = HashSet::new();
    let mut constants = serde_json::Map::new();
    for (key, value) in &entries {
        if let Expr::Lit(ExprLit { lit: Lit::Str(key), .. }) = key {
            if !seen.insert(key.value()) {
                return Err(Error::new(key.span(), "this key appears twice in the object"));
            }
            constants.extend(value.constant().map(|value| (key.value(), value)));
        }
    }
    if constants.len() == entries.len() {
        return Ok(Json::Constant(constants.into()));
    }
    Ok(Json::Object(entries.into_iter().collect()))
}

fn scalar(input: ParseStream) -> Result<Value> {
    if input.fork().parse::<Ident>().is_ok_and(|word| word == "null") {
        return input.parse::<Ident>().map(|_| Value::Null);
    }
    let not_json = input.error(NOT_JSON);
    match input.parse() {
        Ok(Lit::Str(text)) => Ok(text.value().into()),
        Ok(Lit::Bool(flag)) => Ok(flag.value.into()),
        Ok(Lit::Int(integer)) if integer.suffix().is_empty() => {
            let number = integer.base10_parse().ok().and_then(Number::from_i128);
            let refusal = || Error::new(integer.span(), "this integer is outside i64 and u64");
            number.map(Value::Number).ok_or_else(refusal)
        }
        Ok(Lit::Float(real)) if real.suffix().is_empty() => {
            let refusal = || Error::new(real.span(), "this number is outside f64");
            Number::from_f64(real.base10_parse()?).map(Value::Number).ok_or_else(refusal)
        }
        _ => Err(not_json),
    }
}
