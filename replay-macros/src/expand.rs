//! Cases to Rust. Each step becomes a few plain calls, because rustc's time grows with the tokens.
//!
//! After an edit, rustc should compile only the edited case again. It cannot reuse code that bears
//! the span of the whole invocation, or a line number that has moved. So a case's steps bear the
//! span of its own braces, count lines from there, and have a module, which is a codegen unit.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use serde_json::Value;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitBool, LitStr};

use crate::ast::{
    AllowDiff, Argument, BranchName, Case, Distance, Expect, Json, Path, Segment, Statement,
    StatementKind, Step, Test,
};

pub fn cases(cases: &[Case]) -> TokenStream {
    let functions = cases.iter().map(function);
    let listed = cases.iter().filter(|case| case.errors.is_empty()).map(|case| {
        let (conditions, label, name) = (conditions(case), label(case), &case.name);
        quote!(#conditions (#label, #name))
    });
    quote! {
        #(#functions)*
        ::replay_runtime::__dsl::inventory::submit! {
            ::replay_runtime::__dsl::Registered { module: ::core::module_path!(), cases: &[#(#listed),*] }
        }
    }
}

fn function(case: &Case) -> TokenStream {
    let Case { attributes, name, span, .. } = case;
    let signature =
        quote_spanned!(*span=> #(#attributes)* pub fn #name() -> ::replay_runtime::Case);
    if !case.errors.is_empty() {
        let errors = case.errors.iter().map(syn::Error::to_compile_error);
        let stub = (!case.is_duplicate).then(|| quote!(#signature { ::core::unreachable!() }));
        return quote!(#(#errors)* #stub);
    }
    let writer = Writer { span: *span, first_line: line_of(name.span()) };
    let (label, doc, conditions) = (label(case), doc(case), conditions(case));
    let fallback_doc =
        doc.is_empty().then(|| writer.text(&format!("The case `{label}`."))).into_iter();
    let module = format_ident!("__replay_{label}", span = *span);
    let [label, doc, file] = [label, doc, span.unwrap().file()].map(|text| writer.text(&text));
    let (script, body, line) =
        (writer.script(), writer.block(&case.body), writer.number(writer.first_line));
    quote_spanned! {*span=>
        #conditions
        #[allow(non_snake_case)]
        mod #module {
            pub(super) const PATH: &str = ::core::module_path!();
            pub(super) struct Steps;
        }

        #(#[doc = #fallback_doc])*
        #[allow(unused_variables, unused_parens, unused_braces, unreachable_pub, non_local_definitions)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        #signature {
            use ::replay_runtime::__dsl;
            impl #module::Steps {
                fn add_to(#script: &mut __dsl::Script) {
                    #body
                }
            }
            __dsl::Script::write((#module::PATH, #label), #doc, (#file, #line), #module::Steps::add_to)
        }
    }
}

fn label(case: &Case) -> String {
    syn::ext::IdentExt::unraw(&case.name).to_string()
}

/// A case's `#[cfg]` attributes.
fn conditions(case: &Case) -> TokenStream {
    let conditions = case.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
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

fn line_of(span: Span) -> u32 {
    span.unwrap().line() as u32
}

/// `not_found` as `NotFound`.
fn variant(word: &Ident) -> Ident {
    let capitalise = |part: &str| part[..1].to_uppercase() + &part[1..];
    Ident::new(&word.to_string().split('_').map(capitalise).collect::<String>(), word.span())
}

/// Demands the trait `check` of the place so far, with an error that points at `span`.
fn into(check: &str, span: Span) -> TokenStream {
    let check = Ident::new(check, span);
    quote_spanned!(span=> __dsl::#check::inner(__place))
}

/// Writes the steps of one case.
struct Writer {
    span: Span,
    first_line: u32,
}

impl Writer {
    fn script(&self) -> Ident {
        Ident::new("__script", self.span)
    }

    fn text(&self, text: &str) -> LitStr {
        LitStr::new(text, self.span)
    }

    fn number(&self, number: u32) -> Literal {
        let mut literal = Literal::u32_unsuffixed(number);
        literal.set_span(self.span);
        literal
    }

    fn flag(&self, flag: bool) -> LitBool {
        LitBool::new(flag, self.span)
    }

    fn block(&self, statements: &[Statement]) -> TokenStream {
        statements.iter().map(|each| self.statement(each)).collect()
    }

    fn statement(&self, statement: &Statement) -> TokenStream {
        let script = self.script();
        let line = self.number(line_of(statement.span).wrapping_sub(self.first_line));
        let here = quote_spanned!(self.span=> #script.at(#line));
        match &statement.kind {
            StatementKind::Step(call) => self.step(call, &here),
            StatementKind::Rust(code) => code.clone(),
            StatementKind::For { pattern, items, body } => {
                let body = self.block(body);
                quote_spanned!(self.span=> for #pattern in #items { #body })
            }
            StatementKind::If { condition, then, otherwise } => {
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                quote_spanned!(self.span=> if #condition { #then } else { #otherwise })
            }
            StatementKind::Parallel(body) => {
                let body = self.block(body);
                quote_spanned!(self.span=> #here.begin_parallel(); { #body } #script.end_parallel();)
            }
            StatementKind::Branch { name, body } => {
                let name = match name {
                    BranchName::Fixed(name) => quote_spanned!(self.span=> #name),
                    BranchName::Computed(name) => {
                        quote_spanned!(self.span=> &__dsl::splice_key(&&#name))
                    }
                };
                let body = self.block(body);
                quote_spanned!(self.span=> #script.branch(#name); { #body })
            }
            StatementKind::Expect(claim) => self.expect(claim, &here),
            StatementKind::Check { closure, handles } => {
                let (parameters, body) = (&closure.inputs, &closure.body);
                quote_spanned!(self.span=> {
                    #[allow(unused_imports)]
                    use __dsl::pretty_assertions::{assert_eq, assert_ne};
                    #(let #handles = ::core::clone::Clone::clone(&#handles);)*
                    #here.check(move |#parameters| #body);
                })
            }
            StatementKind::AllowDiff(rule) => self.allow_diff(rule, &here),
            StatementKind::Requires { switch, value } => {
                quote_spanned!(self.span=> #here.requires(__dsl::switches::#switch::#value);)
            }
            StatementKind::Reopen => quote_spanned!(self.span=> #here.reopen();),
            StatementKind::Timed { keyword, duration } => {
                quote_spanned!(self.span=> #here.#keyword(#duration);)
            }
        }
    }

    fn step(&self, step: &Step, here: &TokenStream) -> TokenStream {
        let Step { binding, receiver, name, .. } = step;
        let positional = step.positional.iter().map(|each| self.argument(each));
        let start = match receiver {
            Some(receiver) => quote_spanned!(name.span()=> #receiver.#name(#(#positional),*)),
            None => quote_spanned!(self.span=> __dsl::#name(#(#positional),*)),
        };
        let draft = Ident::new("__draft", self.span);
        let (labels, values): (Vec<_>, Vec<_>) =
            step.named.iter().map(|(label, value)| (label, self.argument(value))).unzip();
        let value = match labels[..] {
            [] => quote_spanned!(self.span=> #start.add_to(#here)),
            _ => quote_spanned!(self.span=> {
                let mut #draft = #start;
                #(#draft.arguments().#labels(#values);)*
                #draft.add_to(#here)
            }),
        };
        match binding {
            Some(pattern) => quote_spanned!(self.span=> let #pattern = #value;),
            None => quote_spanned!(self.span=> #value;),
        }
    }

    fn argument(&self, argument: &Argument) -> TokenStream {
        match argument {
            Argument::Borrowed(value @ (Expr::Path(_) | Expr::Lit(_))) => {
                quote_spanned!(value.span()=> &#value)
            }
            // The second borrow gives a size to places such as `text[..5]`.
            Argument::Borrowed(value) => quote_spanned!(value.span()=> &&(#value)),
            Argument::Copied(value) => quote_spanned!(self.span=> #value),
            Argument::Json(value) => self.json(value),
            Argument::Word(enumeration, word) => {
                let (enumeration, variant) = (Ident::new(enumeration, word.span()), variant(word));
                quote_spanned!(self.span=> __dsl::#enumeration::#variant)
            }
        }
    }

    fn json(&self, value: &Json) -> TokenStream {
        match value {
            Json::Constant(constant) => {
                let text = self.text(&constant.to_string());
                quote_spanned!(self.span=> __dsl::json(#text))
            }
            Json::Splice(value) => quote_spanned!(value.span()=> __dsl::splice(&(#value))),
            Json::Array(items) => {
                let items = items.iter().map(|each| self.json(each));
                quote_spanned!(self.span=> __dsl::array(::std::vec![#(#items),*]))
            }
            Json::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| {
                    let (key, value) = (quote_spanned!(key.span()=> &&(#key)), self.json(value));
                    quote_spanned!(self.span=> (__dsl::splice_key(#key), #value))
                });
                quote_spanned!(self.span=> __dsl::object(::std::vec![#(#entries),*]))
            }
        }
    }

    /// Statements that rustc accepts only if the path exists. They leave its end in `place`.
    fn typed_path(&self, path: &Path, start: &str, last: Option<(&str, Span)>) -> TokenStream {
        let (root, place) = (&path.root, Ident::new("__place", self.span));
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
        quote_spanned!(self.span=> if false { let #place = #root; #(let #place = #hops;)* })
    }

    /// An expression for the path's text.
    fn path_text(&self, path: &Path) -> TokenStream {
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
                    let before = self.text(&(std::mem::replace(&mut text, "]".to_owned()) + "["));
                    pieces.push(quote_spanned!(self.span=> #before, &__dsl::index(&(#index))));
                }
            }
        }
        let text = self.text(&text);
        if pieces.is_empty() {
            quote_spanned!(self.span=> #text)
        } else {
            quote_spanned!(self.span=> &[#(#pieces,)* #text].concat())
        }
    }

    fn expect(&self, expect: &Expect, here: &TokenStream) -> TokenStream {
        let Expect { eventually, path, len, test } = expect;
        let is_projection = path.segments.iter().any(|segment| matches!(segment, Segment::Any(_)));
        let last = match (len, test) {
            _ if is_projection => None,
            (Some(span), _) => Some(("Length", *span)),
            (None, Test::Binary("Contains" | "Lacks", ..)) => None,
            (None, Test::Binary(_, Json::Constant(Value::String(_)), span)) => {
                Some(("IsText", *span))
            }
            (None, Test::Binary(_, Json::Constant(Value::Number(_)), span)) => {
                Some(("IsNumber", *span))
            }
            (None, Test::Binary(_, Json::Constant(Value::Bool(_)), span)) => {
                Some(("IsFlag", *span))
            }
            _ => None,
        };
        let variant = |name: &str| Ident::new(name, self.span);
        let (test, operand) = match test {
            Test::Binary(name, operand, _) => {
                let name = variant(name);
                (quote_spanned!(self.span=> __dsl::Test::#name), self.json(operand))
            }
            Test::Unary(name, holds) => {
                let (name, holds) = (variant(name), self.flag(*holds));
                (
                    quote_spanned!(self.span=> |_| __dsl::Test::#name(#holds)),
                    self.json(&Json::Constant(Value::Null)),
                )
            }
        };
        let (typed, text) = (self.typed_path(path, "readable", last), self.path_text(path));
        let (len, eventually) = (self.flag(len.is_some()), self.flag(*eventually));
        let root = &path.root;
        let root = quote_spanned!(root.span()=> &#root);
        quote_spanned!(self.span=> #typed #here.expect(#root, #text, (#len, #eventually), #test, #operand);)
    }

    fn allow_diff(&self, allow: &AllowDiff, here: &TokenStream) -> TokenStream {
        let AllowDiff { path, rule, distance, on, reason } = allow;
        let (tolerance, check) = match distance {
            Some(Distance::Number(number)) => {
                let number = syn::LitFloat::new(&format!("{number:?}f64"), self.span);
                (quote_spanned!(self.span=> Within(#number)), Some("NearNumber"))
            }
            Some(Distance::Time(duration)) => {
                (quote_spanned!(self.span=> WithinTime(#duration)), Some("NearTime"))
            }
            None => {
                let name = variant(rule);
                (quote_spanned!(self.span=> #name), (rule == "unordered").then_some("Reorder"))
            }
        };
        let typed = self.typed_path(path, "owner", check.map(|check| (check, rule.span())));
        let (root, text) = (&path.root, self.path_text(path));
        let root = quote_spanned!(root.span()=> &#root);
        quote_spanned!(self.span=> #typed #here.allow_diff(#root, #text, __dsl::Tolerance::#tolerance, &[#(#on),*], #reason);)
    }
}
