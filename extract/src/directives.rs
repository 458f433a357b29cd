//! Robots directives, as written in `X-Robots-Tag` headers and `meta` elements.

use trawlnet_shared::robots::PRODUCT_TOKEN;

/// What follows these and a colon is their value: `max-image-preview: none` is not the directive `none`.
const DIRECTIVES_WITH_VALUE: [&str; 4] = ["max-image-preview", "max-snippet", "max-video-preview", "unavailable_after"];

/// Whether one `X-Robots-Tag` value says `nofollow` or `none`, to everyone or to `trawlnet`.
///
/// An agent's name, as in `otherbot: noindex, nofollow`, holds until the next name.
pub fn header_forbids_following(x_robots_tag: &str) -> bool {
    let mut addresses_us = true;
    for item in x_robots_tag.split([',', ';']) {
        let mut directives = item;
        if let Some((name, rest)) = item.split_once(':')
            && is_agent(name.trim_ascii())
        {
            addresses_us = is_one_of(name.trim_ascii(), &[PRODUCT_TOKEN, "*"]);
            directives = rest;
        }
        if addresses_us && says_nofollow(directives) {
            return true;
        }
    }
    false
}

/// Whether a `meta` element of this name speaks to us.
pub(crate) fn meta_addresses_us(name: &str) -> bool {
    is_one_of(name.trim_ascii(), &["robots", PRODUCT_TOKEN])
}

pub(crate) fn meta_forbids_following(content: &str) -> bool {
    content.split([',', ';']).any(says_nofollow)
}

/// The spaces tell an agent from the `25 Jun 2030 15` before a colon in a date.
fn is_agent(name: &str) -> bool {
    !name.contains(' ') && !is_one_of(name, &DIRECTIVES_WITH_VALUE)
}

/// Sites also separate directives with spaces alone.
fn says_nofollow(directives: &str) -> bool {
    let before_value = directives.split_once(':').map_or(directives, |(before, _)| before);
    before_value.split_ascii_whitespace().any(|word| is_one_of(word, &["nofollow", "none"]))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| word.eq_ignore_ascii_case(other))
}
