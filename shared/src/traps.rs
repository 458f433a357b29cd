//! The ways in which a site makes endless URLs out of few pages.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::{
    glob,
    urls::{Parts, without_route},
};

/// Tiles, dates and versions repeat a number for honest reasons.
const LEEWAY_FOR_NUMBERS: usize = 3;

/// Whether a path segment, or a parameter with its value, comes more than `limit` times. That is what a relative
/// link does on a page that answers at any depth. Pagination, however long, repeats nothing.
pub fn repeats_itself(url: &str, limit: usize) -> bool {
    let target = Parts::of(url).target;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    has_repeats(path, '/', limit) || has_repeats(query, '&', limit)
}

fn has_repeats(text: &str, separator: char, limit: usize) -> bool {
    if text.matches(separator).count() < limit {
        return false;
    }
    let mut pieces: Vec<_> = text.strip_prefix(separator).unwrap_or(text).split(separator).collect();
    pieces.sort_unstable();
    pieces.chunk_by(|one, next| one == next).any(|same| {
        let is_number = same[0].bytes().all(|byte| byte.is_ascii_digit());
        same.len() > limit.saturating_mul(if is_number { LEEWAY_FOR_NUMBERS } else { 1 })
    })
}

/// The rest of the query stays as it was written.
pub fn without_parameters<'u>(url: &'u str, names: &[String]) -> Cow<'u, str> {
    let Some((address, query)) =
        Some(url).filter(|_| !names.is_empty()).and_then(|url| without_route(url).split_once('?'))
    else {
        return url.into();
    };
    let is_dropped = |parameter: &str| {
        let name = percent_decode_str(parameter.split('=').next().unwrap_or_default()).decode_utf8_lossy();
        names.iter().any(|pattern| glob::matches(pattern, &name))
    };
    let route = &url[without_route(url).len()..];
    match Vec::from_iter(query.split('&').filter(|parameter| !is_dropped(parameter))).join("&") {
        kept if kept == query => url.into(),
        kept if kept.is_empty() => format!("{address}{route}").into(),
        kept => format!("{address}?{kept}{route}").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_repetition_is_a_trap() {
        let is_trap = |target: &str| repeats_itself(&format!("http://a.test{target}"), 4);
        assert!(
            ["/a/a/a/a/a", "/x/a/b/a/b/a/b/a/b/a/", "/?s=1&s=1&s=1&s=1&s=1", &"/1".repeat(13)].map(is_trap)
                == [true; 4]
        );
        assert!(
            ["/a/a/a/a/", "/0/0/0/0/0/0.png", "/page/99999", "/?id=1&id=2&id=3&id=4&id=5"].map(is_trap) == [false; 4]
        );
    }

    #[test]
    fn dropping_leaves_the_rest_as_written() {
        let names = ["utm_*".into(), "sid".into()];
        for (query, kept) in
            [("?utm_a=1", ""), ("?b=%2f&sid&a&utm%5Fx=", "?b=%2f&a"), ("?side=sid", "?side=sid"), ("?", "?")]
        {
            assert_eq!(without_parameters(&format!("http://a.test/{query}"), &names), format!("http://a.test/{kept}"));
        }
    }
}
