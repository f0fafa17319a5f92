//! The `replay_case!` macro. Use it through `replay-runtime`, which documents it.

mod ast;
mod errors;
mod expand;
mod grammar;
mod parse;
mod validate;

use proc_macro::TokenStream;
use syn::parse::{ParseStream, Parser};

/// Compiles each `case` into a function that builds it, and registers it with the runner.
#[proc_macro]
pub fn replay_case(input: TokenStream) -> TokenStream {
    let parser = |input: ParseStream| parse::cases(input);
    match parser.parse(input) {
        Ok(mut cases) => {
            validate::cases(&mut cases);
            expand::cases(&cases).into()
        }
        Err(error) => error.into_compile_error().into(),
    }
}
