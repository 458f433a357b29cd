//! Numbers as shops write them.

use serde_json::Number;

use crate::dom::{Edge, Node};
use crate::recipe::DecimalMark;

/// The languages that write 1.299,00, but for `POINT_REGIONS`.
const COMMA_LANGUAGES: [&str; 48] = [
    "af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "eu", "fi", "fo", "fr", "gl", "hr", "hu",
    "hy", "id", "is", "it", "ka", "kk", "ky", "lb", "lt", "lv", "mk", "nb", "nl", "nn", "no", "pl", "pt", "ro", "ru",
    "sk", "sl", "sq", "sr", "sv", "tk", "tr", "uk", "uz", "vi",
];
const POINT_REGIONS: [&str; 13] = ["419", "ch", "do", "gt", "hn", "li", "mx", "ni", "pa", "pe", "pr", "sv", "us"];
/// What stands beside a price in those languages, in lower case.
const COMMA_CURRENCIES: [&str; 17] =
    ["€", "eur", "euro", "kr", "dkk", "nok", "sek", "zł", "kč", "ft", "lei", "r$", "₺", "tl", "rp", "₫", "đ"];
const CURRENCY_SIGNS: &str = "$¢£¥฿₩₪₫€₱₴₹₺₽＄￥";
/// The zeros of ASCII, Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
const ZEROS: [char; 7] = ['0', '٠', '۰', '०', '০', '๐', '０'];

/// What settles whether 1.299 is more than a thousand.
#[derive(Clone, Copy)]
pub(super) enum Notation {
    Stated(DecimalMark),
    /// Gives way to a currency, since many pages claim English whatever they are in.
    Likely(DecimalMark),
}

impl Notation {
    pub fn of_language(tag: &str) -> Self {
        let tag = tag.to_ascii_lowercase();
        let mut parts = tag.split(['-', '_']);
        let has_comma = parts.next().is_some_and(|language| COMMA_LANGUAGES.contains(&language))
            && !parts.any(|region| POINT_REGIONS.contains(&region));
        Notation::Likely(if has_comma { DecimalMark::Comma } else { DecimalMark::Point })
    }

    fn decimal_mark(self, before: &str, after: &str, mark: char) -> char {
        let is_in_word = |c: char| c.is_alphabetic() || CURRENCY_SIGNS.contains(c);
        let word_before = before.trim_end().trim_end_matches('.').rsplit(|c| !is_in_word(c)).next();
        let word_after = after.trim_start().split(|c| !is_in_word(c)).next();
        let is_currency = |word: &str| COMMA_CURRENCIES.contains(&word.to_lowercase().as_str());
        let is_price = || {
            after.starts_with(",-")
                || after.starts_with(",–")
                || word_before.into_iter().chain(word_after).any(is_currency)
        };
        match self {
            Notation::Likely(_) if mark == '.' && is_price() => ',',
            Notation::Stated(DecimalMark::Comma) | Notation::Likely(DecimalMark::Comma) => ',',
            _ => '.',
        }
    }
}

/// The first number in the text. A whole number is an integer.
pub(super) fn parse(text: &str, notation: Notation) -> Option<Number> {
    let (before, rest) = text.split_at(text.find(|c| digit(c).is_some())?);
    let (first, rest) = digits(rest);
    // The point of "Rs.499" or "...5" is not that of ".99".
    let before_point = before.strip_suffix('.').filter(|it| !it.ends_with(|c: char| c.is_alphabetic() || c == '.'));
    let (before, (whole, fraction)) = match before_point {
        Some(before) => (before, ("0".to_owned(), first)),
        None => (before, whole_and_fraction(before, first, rest, notation)),
    };
    let sign = if is_negative(before) { "-" } else { "" };
    match format!("{sign}{whole}").parse::<i64>() {
        Ok(integer) if fraction.bytes().all(|digit| digit == b'0') => Some(integer.into()),
        _ => Number::from_f64(format!("{sign}{whole}.{fraction}").parse().ok()?),
    }
}

/// Reads on from the first run of digits.
fn whole_and_fraction(before: &str, mut whole: String, mut rest: &str, notation: Notation) -> (String, String) {
    let may_have_groups = whole.len() <= 3 && !whole.starts_with('0');
    let mut group_mark = None;
    while let Some((mark, run, after)) = marked_digits(rest) {
        let next = marked_digits(after);
        let is_group = may_have_groups
            && group_mark.is_none_or(|earlier| earlier == mark)
            && match (mark, run.len()) {
                ('.' | ',', 3) if group_mark.is_none() && !matches!(next, Some(('.' | ',', ..))) => {
                    mark != notation.decimal_mark(before, after, mark)
                }
                ('.' | ',' | ' ' | '\'', 3) => true,
                (',', 2) => leads_indian_groups(after),
                _ => false,
            };
        if !is_group {
            let is_fraction = matches!((mark, run.len()), ('.' | ',' | '٫', _) | ('€', 2)) && group_mark != Some(mark);
            return (whole, if is_fraction { run } else { String::new() });
        }
        whole += &run;
        (group_mark, rest) = (Some(mark), after);
    }
    (whole, String::new())
}

/// Whether pairs of digits lead up to a group of three, as in 1,23,45,678.
fn leads_indian_groups(mut rest: &str) -> bool {
    const MOST_PAIRS: usize = 8;
    for _ in 0..MOST_PAIRS {
        match marked_digits(rest) {
            Some((',', run, after)) if run.len() == 2 => rest = after,
            other => return matches!(other, Some((',', run, _)) if run.len() == 3),
        }
    }
    false
}

/// A character in its plainest form, the digits after it, and the rest.
fn marked_digits(text: &str) -> Option<(char, String, &str)> {
    let mut characters = text.chars();
    let mark = match characters.next()? {
        '\u{A0}' | '\u{2007}' | '\u{2009}' | '\u{202F}' => ' ',
        '’' | 'ʼ' | '٬' => '\'',
        '．' => '.',
        '，' => ',',
        other => other,
    };
    let (run, rest) = digits(characters.as_str());
    (!run.is_empty()).then_some((mark, run, rest))
}

/// The leading digits in ASCII, and the rest.
fn digits(text: &str) -> (String, &str) {
    (text.chars().map_while(digit).collect(), text.trim_start_matches(|c| digit(c).is_some()))
}

fn digit(c: char) -> Option<char> {
    ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(c).wrapping_sub(zero.into()), 10))
}

/// A minus touches the number or its currency, and unlike a hyphen does not touch a word before it.
fn is_negative(before: &str) -> bool {
    let before = before.trim_end_matches(['\u{200E}', '\u{200F}', '\u{61C}']);
    let spaceless = before.trim_end();
    let before_currency = match spaceless.strip_suffix(|c| CURRENCY_SIGNS.contains(c)) {
        Some(before_sign) => before_sign.trim_end_matches(|c: char| c.is_ascii_uppercase()),
        None if spaceless.ends_with('−') => spaceless,
        None => before,
    };
    before_currency.strip_suffix(['-', '−', '–', '－']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

/// An element's text, in which raised digits do not run into the number before them: two are its cents, and any others
/// a footnote.
pub(super) fn text_of(node: Node<'_>) -> String {
    if !node.descendants().any(|inner| inner.name() == "sup") {
        return node.text();
    }
    let (mut text, mut is_raised) = (String::new(), false);
    let mut edges = node.traverse();
    while let Some(edge) = edges.next() {
        let Edge::Open(node) = edge else { continue };
        match (node.name(), node.as_text()) {
            ("script" | "style", _) => edges.skip_children(),
            ("sup", _) => is_raised = true,
            ("br" | "div" | "li" | "p" | "td", _) => text.push(' '),
            (_, Some(part)) if is_raised && !part.trim().is_empty() => {
                push_raised(&mut text, part.trim());
                is_raised = false;
            }
            (_, part) => text.push_str(part.unwrap_or_default()),
        }
    }
    text
}

fn push_raised(text: &mut String, raised: &str) {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '.' | ',') || CURRENCY_SIGNS.contains(c);
    let cents = raised.trim_start_matches(is_padding);
    let whole = cents.starts_with(|c| digit(c).is_some()).then(|| text.trim_end_matches(is_padding));
    match whole.filter(|whole| whole.ends_with(|c| digit(c).is_some())) {
        Some(whole) if digits(cents).0.len() == 2 => {
            let groups_with_points = whole.chars().nth_back(3) == Some('.');
            text.truncate(whole.len());
            text.extend([if groups_with_points { "," } else { "." }, cents]);
        }
        Some(_) => text.extend([" ", raised]),
        None => text.push_str(raised),
    }
}
