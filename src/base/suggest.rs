//! Help for a mistyped name.

/// Names the nearest of `known` if `typed` looks like a slip for it, and lists them otherwise.
pub(crate) fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed: String = typed.chars().take(100).flat_map(char::to_lowercase).collect();
    let distance = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
    let is_near = |name: &&&str| {
        distance(name) <= name.len().min(typed.len()).div_ceil(3)
            || strsim::jaro_winkler(&typed, name) > 0.85
    };
    match known.iter().filter(is_near).min_by_key(|name| distance(name)) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none to choose from".to_owned(),
        None => format!("choose from {}", listed(known, "or")),
    }
}

/// Quotes names and joins them as a sentence would: "`a`, `b` or `c`".
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => names.concat(),
    }
}
