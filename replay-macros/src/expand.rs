//! Cases to Rust. Each step becomes a few plain calls, because rustc's time grows with the tokens.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use serde_json::Value;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit};

use crate::ast::{
    AllowDiff, Argument, BranchName, Case, Distance, Expect, Json, Path, Segment, Statement,
    StatementKind, Step, Test,
};

pub fn case(case: &Case) -> TokenStream {
    let Case { attributes, name, .. } = case;
    let signature = quote!(#(#attributes)* pub fn #name() -> ::replay_runtime::Case);
    if !case.errors.is_empty() {
        let errors = case.errors.iter().map(syn::Error::to_compile_error);
        let stub = (!case.is_duplicate).then(|| quote!(#signature { ::core::unreachable!() }));
        return quote!(#(#errors)* #stub);
    }
    let (script, body) = (script(), block(&case.body));
    let (label, doc) = (syn::ext::IdentExt::unraw(name).to_string(), doc(case));
    let fallback_doc = doc.is_empty().then(|| format!("The case `{label}`.")).into_iter();
    let line = quote_spanned!(name.span()=> ::core::line!());
    quote! {
        #(#[doc = #fallback_doc])*
        #[allow(unused_variables, unused_parens, clippy::all)]
        #signature {
            use ::replay_runtime::__dsl;
            __dsl::inventory::submit! {
                __dsl::Registered { module: ::core::module_path!(), name: #label, build: #name }
            }
            let mut #script =
                __dsl::Script::new(::core::module_path!(), #label, #doc, ::core::file!(), #line);
            #body
            #script.finish()
        }
    }
}

fn doc(case: &Case) -> String {
    let lines = case.attributes.iter().filter_map(|attribute| {
        let pair =
            attribute.meta.require_name_value().ok().filter(|pair| pair.path.is_ident("doc"))?;
        match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        }
    });
    lines.collect::<Vec<_>>().join(" ")
}

/// The builder's variable, which the user's code cannot see.
fn script() -> Ident {
    Ident::new("script", Span::mixed_site())
}

fn block(statements: &[Statement]) -> TokenStream {
    statements.iter().map(statement).collect()
}

fn statement(statement: &Statement) -> TokenStream {
    let script = script();
    let line = quote_spanned!(statement.span=> ::core::line!());
    let here = quote!(#script.at(#line));
    match &statement.kind {
        StatementKind::Step(call) => step(call, &here),
        StatementKind::Rust(code) => code.clone(),
        StatementKind::For { pattern, items, body } => {
            let body = block(body);
            quote!(for #pattern in #items { #body })
        }
        StatementKind::If { condition, then, otherwise } => {
            let (then, otherwise) = (block(then), block(otherwise));
            quote!(if #condition { #then } else { #otherwise })
        }
        StatementKind::Parallel(body) => {
            let body = block(body);
            quote!(#here.begin_parallel(); { #body } #script.end_parallel();)
        }
        StatementKind::Branch { name, body } => {
            let name = match name {
                BranchName::Fixed(name) => quote!(#name),
                BranchName::Computed(name) => quote!(&__dsl::splice_key(&&#name)),
            };
            let body = block(body);
            quote!(#script.branch(#name); { #body })
        }
        StatementKind::Expect(claim) => expect(claim, &here),
        StatementKind::Check { closure, handles } => {
            let (parameters, body) = (&closure.inputs, &closure.body);
            quote!({
                #[allow(unused_imports)]
                use __dsl::pretty_assertions::{assert_eq, assert_ne};
                #(let #handles = ::core::clone::Clone::clone(&#handles);)*
                #here.check(move |#parameters| #body);
            })
        }
        StatementKind::AllowDiff(rule) => allow_diff(rule, &here),
        StatementKind::Requires { switch, value } => {
            quote!(#here.requires(__dsl::switches::#switch::#value);)
        }
        StatementKind::Reopen => quote!(#here.reopen();),
        StatementKind::Timed { keyword, duration } => quote!(#here.#keyword(#duration);),
    }
}

fn step(step: &Step, here: &TokenStream) -> TokenStream {
    let Step { binding, receiver, name, .. } = step;
    let positional = step.positional.iter().map(argument);
    let start = match receiver {
        Some(receiver) => quote_spanned!(name.span()=> #receiver.#name(#(#positional),*)),
        None => quote!(__dsl::#name(#(#positional),*)),
    };
    let draft = Ident::new("draft", Span::mixed_site());
    let (labels, values): (Vec<_>, Vec<_>) =
        step.named.iter().map(|(label, value)| (label, argument(value))).unzip();
    let value = match labels[..] {
        [] => quote!(#start.add_to(#here)),
        _ => quote!({
            let mut #draft = #start;
            #(#draft.arguments().#labels(#values);)*
            #draft.add_to(#here)
        }),
    };
    match binding {
        Some(pattern) => quote!(let #pattern = #value;),
        None => quote!(#value;),
    }
}

fn argument(argument: &Argument) -> TokenStream {
    match argument {
        Argument::Borrowed(value @ (Expr::Path(_) | Expr::Lit(_))) => {
            quote_spanned!(value.span()=> &#value)
        }
        // The second borrow gives a size to places such as `text[..5]`.
        Argument::Borrowed(value) => quote_spanned!(value.span()=> &&(#value)),
        Argument::Copied(value) => quote!(#value),
        Argument::Json(value) => json(value),
        Argument::Word(enumeration, word) => {
            let (enumeration, variant) = (Ident::new(enumeration, word.span()), variant(word));
            quote!(__dsl::#enumeration::#variant)
        }
    }
}

/// `not_found` as `NotFound`.
fn variant(word: &Ident) -> Ident {
    let capitalise = |part: &str| part[..1].to_uppercase() + &part[1..];
    Ident::new(&word.to_string().split('_').map(capitalise).collect::<String>(), word.span())
}

fn json(value: &Json) -> TokenStream {
    match value {
        Json::Constant(constant) => {
            let text = constant.to_string();
            quote!(__dsl::json(#text))
        }
        Json::Splice(value) => quote_spanned!(value.span()=> __dsl::splice(&(#value))),
        Json::Array(items) => {
            let items = items.iter().map(json);
            quote!(__dsl::array(::std::vec![#(#items),*]))
        }
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                let (key, value) = (quote_spanned!(key.span()=> &&(#key)), json(value));
                quote!((__dsl::splice_key(#key), #value))
            });
            quote!(__dsl::object(::std::vec![#(#entries),*]))
        }
    }
}

/// Demands the trait `check` of the place so far, with an error that points at `span`.
fn into(check: &str, span: Span) -> TokenStream {
    let check = Ident::new(check, span);
    quote_spanned!(span=> __dsl::#check::inner(__place))
}

/// Statements that rustc accepts only if the path exists. They leave its end in `place`.
fn typed_path(path: &Path, start: &str, last: Option<(&str, Span)>) -> TokenStream {
    let (root, place) = (&path.root, Ident::new("__place", Span::call_site()));
    let start = Ident::new(start, root.span());
    let hops = path.segments.iter().map(|segment| match segment {
        Segment::Field(name) => {
            let fields = into("HasFields", name.span());
            quote_spanned!(name.span()=> &#fields.#name)
        }
        Segment::Key(key) => into("Map", key.span()),
        Segment::Index(_, span) => into("List", *span),
        Segment::Any(span) => into("Collection", *span),
        Segment::Computed(index) => into("Collection", index.span()),
    });
    let hops = hops.chain(last.map(|(check, span)| into(check, span)));
    let root = quote_spanned!(root.span()=> __dsl::#start(&#root));
    quote!(if false { let #place = #root; #(let #place = #hops;)* })
}

/// An expression for the path's text.
fn path_text(path: &Path) -> TokenStream {
    let mut pieces = Vec::new();
    let mut text = String::new();
    for (position, segment) in path.segments.iter().enumerate() {
        match segment {
            Segment::Field(name) if position == 0 => text += &name.to_string(),
            Segment::Field(name) => text += &format!(".{name}"),
            Segment::Key(key) => text += &format!("[{}]", Value::from(key.value())),
            Segment::Index(index, _) => text += &format!("[{index}]"),
            Segment::Any(_) => text += "[*]",
            Segment::Computed(index) => {
                let before = std::mem::replace(&mut text, "]".to_owned()) + "[";
                pieces.push(quote!(#before, &__dsl::index(&(#index))));
            }
        }
    }
    if pieces.is_empty() { quote!(#text) } else { quote!(&[#(#pieces,)* #text].concat()) }
}

fn expect(expect: &Expect, here: &TokenStream) -> TokenStream {
    let Expect { eventually, path, len, test } = expect;
    let is_projection = path.segments.iter().any(|segment| matches!(segment, Segment::Any(_)));
    let last = match (len, test) {
        _ if is_projection => None,
        (Some(span), _) => Some(("Length", *span)),
        (None, Test::Binary("Contains" | "Lacks", ..)) => None,
        (None, Test::Binary(_, Json::Constant(Value::String(_)), span)) => Some(("IsText", *span)),
        (None, Test::Binary(_, Json::Constant(Value::Number(_)), span)) => {
            Some(("IsNumber", *span))
        }
        (None, Test::Binary(_, Json::Constant(Value::Bool(_)), span)) => Some(("IsFlag", *span)),
        _ => None,
    };
    let variant = |name: &str| Ident::new(name, Span::call_site());
    let (test, operand) = match test {
        Test::Binary(name, operand, _) => {
            let name = variant(name);
            (quote!(__dsl::Test::#name), json(operand))
        }
        Test::Unary(name, holds) => {
            let name = variant(name);
            (quote!(|_| __dsl::Test::#name(#holds)), json(&Json::Constant(Value::Null)))
        }
    };
    let (typed, text, len) = (typed_path(path, "readable", last), path_text(path), len.is_some());
    let root = &path.root;
    let root = quote_spanned!(root.span()=> &#root);
    quote!(#typed #here.expect(#root, #text, (#len, #eventually), #test, #operand);)
}

fn allow_diff(allow: &AllowDiff, here: &TokenStream) -> TokenStream {
    let AllowDiff { path, rule, distance, on, reason } = allow;
    let (tolerance, check) = match distance {
        Some(Distance::Number(number)) => (quote!(Within(#number)), Some("NearNumber")),
        Some(Distance::Time(duration)) => (quote!(WithinTime(#duration)), Some("NearTime")),
        None => {
            let name = variant(rule);
            (quote!(#name), (rule == "unordered").then_some("Reorder"))
        }
    };
    let typed = typed_path(path, "owner", check.map(|check| (check, rule.span())));
    let (root, text) = (&path.root, path_text(path));
    let root = quote_spanned!(root.span()=> &#root);
    quote!(#typed #here.allow_diff(#root, #text, __dsl::Tolerance::#tolerance, &[#(#on),*], #reason);)
}
