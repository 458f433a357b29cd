//! What a mistyped name was meant to be.

pub fn nearest<'k>(typed: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let likeness =
        known.into_iter().map(|known| (strsim::jaro_winkler(&typed.to_lowercase(), &known.to_lowercase()), known));
    likeness
        .filter(|&(likeness, _)| likeness > 0.8)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, known)| known)
}
