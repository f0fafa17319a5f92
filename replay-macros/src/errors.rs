//! Wording that several messages share.

use syn::{Error, Ident};

/// Says that `found` is no known `what`, and offers the nearest name or else all of them.
pub fn unknown<'a>(what: &str, found: &Ident, known: impl IntoIterator<Item = &'a str>) -> Error {
    let name = found.to_string();
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |candidate: &&&str| strsim::damerau_levenshtein(&name, candidate);
    let nearest =
        known.iter().min_by_key(distance).filter(|near| distance(near) <= name.len() / 3 + 1);
    let advice = match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("expected one of `{}`", known.join("`, `")),
    };
    Error::new(found.span(), format!("unknown {what} `{name}`; {advice}"))
}

/// `found`, if it is one of the `known` words.
pub fn one_of(what: &str, found: Ident, known: &[&str]) -> syn::Result<Ident> {
    if known.iter().any(|word| found == word) {
        return Ok(found);
    }
    Err(unknown(what, &found, known.iter().copied()))
}
