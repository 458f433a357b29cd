//! Charikar's SimHash, as Manku, Jain and Das Sarma apply it in "Detecting near-duplicates for web crawling".

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A fingerprint in which similar texts differ in few bits, and unrelated ones in about 32. It is taken over pairs of
/// consecutive words, whatever their case and punctuation, and is 0 for a text without words.
///
/// Users store these values, so they must be the same in every release and on every platform.
pub fn simhash(text: &str) -> u64 {
    let mut votes = [0i32; 64];
    let mut previous = 0;
    for word in words(&text.to_lowercase()) {
        let shingle = xxh3_64_with_seed(word.as_bytes(), previous);
        previous = xxh3_64_with_seed(word.as_bytes(), 0);
        for (bit, vote) in votes.iter_mut().enumerate() {
            *vote += (shingle >> bit & 1) as i32 * 2 - 1;
        }
    }
    votes.iter().enumerate().map(|(bit, &vote)| u64::from(vote > 0) << bit).sum()
}

fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let first = rest.chars().next()?;
        let end = if is_unspaced(first) {
            first.len_utf8()
        } else {
            rest.find(|c: char| !c.is_alphanumeric() || is_unspaced(c)).unwrap_or(rest.len())
        };
        rest.split_at_checked(end).map(|(word, after)| {
            rest = after;
            word
        })
    })
}

/// Thai, Lao, Burmese, Khmer, kana and Han put no space between words, so each character counts as one.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0xE00..=0xEFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x9FFF
        | 0xF900..=0xFAFF | 0xFF66..=0xFF9F | 0x20000..=0x3FFFF)
}
