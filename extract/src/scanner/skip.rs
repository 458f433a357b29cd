//! Passes over text and unremarkable tags a block at a time, without telling one from the other.
//!
//! Outside comments, raw text and quoted attribute values, every `>` leaves the tokenizer in its data state. So it is
//! enough to find the first thing that might be a comment, a notable start tag or a quoted `>`, and to resume after
//! the last `>` before it. A false alarm only costs the time to read one tag properly.

use wide::u8x32;

const BLOCK: usize = 32;

/// How comments and the notable start tags begin after `<`: `a` and `area`; `frame`; `math` and `meta`; `noembed` and
/// `noframes`; `xmp`.
const NOTABLE_INITIALS: [u8; 6] = *b"!afmnx";
/// The same for `base`, `iframe`, `plaintext`, `script`, `style`, `svg`, `textarea` and `title`, whose initials are
/// shared by common tags.
const NOTABLE_PAIRS: [[u8; 2]; 8] = [*b"ba", *b"if", *b"pl", *b"sc", *b"st", *b"sv", *b"te", *b"ti"];

/// Given a position in the data state, returns a later one with nothing notable in between.
#[inline(always)]
pub(super) fn plain_markup(markup: &[u8], mut at: usize) -> usize {
    let mut resume = at;
    let mut in_value = 0;
    while let Some(window) = markup[at..].first_chunk::<{ BLOCK + 3 }>() {
        let shifted = |by: usize| u8x32::from_array(*window[by..].first_chunk().expect("the window holds every shift"));
        let (first, second, third) = (shifted(0), shifted(1), shifted(2));

        let openers = is(first, b'<');
        // Names are the costly part, and prose goes on for many blocks without a tag.
        let notable_tag = match openers.any() {
            true => openers & (begins_notable_name(second, third) | begins_link(second, shifted(3))),
            false => openers,
        };
        let after_equals = is(first, b'=');
        let space = second.min(u8x32::splat(b' ')).simd_eq(second);
        let unusual_value = after_equals & (is(second, b'\'') | space);

        // Adding a bit just after each `="` carries it along the value, up to the next quote.
        let quotes = is(second, b'"');
        let not_quotes = u64::from(!quotes.to_bitmask());
        let carried = not_quotes + (u64::from((after_equals & quotes).to_bitmask()) << 1 | in_value);
        let values = (carried ^ not_quotes) as u32;
        in_value = carried >> BLOCK;

        let closers = is(second, b'>').to_bitmask();
        let alarms = (notable_tag | unusual_value).to_bitmask() | (closers & values);
        let safe_closers = closers & !alarms & alarms.wrapping_sub(1);
        if safe_closers != 0 {
            resume = at + safe_closers.ilog2() as usize + 2;
        }
        if alarms != 0 {
            break;
        }
        at += BLOCK;
    }
    resume
}

#[inline(always)]
fn begins_notable_name(initial: u8x32, following: u8x32) -> u8x32 {
    let lowercase = u8x32::splat(0x20);
    let (initial, following) = (initial | lowercase, following | lowercase);
    let by_initial = NOTABLE_INITIALS.iter().fold(u8x32::ZERO, |found, &byte| found | is(initial, byte));
    // One comparison for each pair instead of two. With this weight, no common tag has the sum of a notable one.
    let sums = initial + following + following + following;
    let sum = |pair: &[u8; 2]| pair[0].wrapping_add(pair[1].wrapping_mul(3));
    NOTABLE_PAIRS.iter().fold(by_initial, |found, pair| found | is(sums, sum(pair)))
}

/// It takes the third letter to tell `link` from `li`.
#[inline(always)]
fn begins_link(initial: u8x32, third: u8x32) -> u8x32 {
    let lowercase = u8x32::splat(0x20);
    is(initial | lowercase, b'l') & is(third | lowercase, b'n')
}

#[inline(always)]
fn is(block: u8x32, byte: u8) -> u8x32 {
    block.simd_eq(u8x32::splat(byte))
}
