//! The HTML standard's "shared declarative refresh steps".

/// The reference in a `Refresh` header or a `meta` refresh, such as `5; url=next`.
pub(super) fn target(content: &str) -> Option<&str> {
    let content = content.trim_ascii_start();
    let after_time = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_separated = after_time.starts_with(|c: char| c == ';' || c == ',' || c.is_ascii_whitespace());
    if after_time.len() == content.len() || !is_separated {
        return None;
    }
    let rest = after_time.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    (!rest.is_empty()).then(|| unquote(after_keyword(rest).unwrap_or(rest)))
}

fn after_keyword(text: &str) -> Option<&str> {
    let (_, rest) = text.split_at_checked(3).filter(|(keyword, _)| keyword.eq_ignore_ascii_case("url"))?;
    Some(rest.trim_ascii_start().strip_prefix('=')?.trim_ascii_start())
}

/// The closing quote may be missing.
fn unquote(text: &str) -> &str {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].split_once(quote).map_or(&text[1..], |(inside, _)| inside),
        _ => text,
    }
}
