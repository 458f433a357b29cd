//! A byte search for the short distances within markup, where calling `memchr` costs more than the search.

use wide::u8x16;

/// The position of the first of `needles` at or after `at`.
#[inline(always)]
pub(crate) fn find_any<const N: usize>(bytes: &[u8], mut at: usize, needles: [u8; N]) -> Option<usize> {
    let matches = |chunk: &[u8; 16]| {
        let chunk = u8x16::from_array(*chunk);
        needles.iter().fold(u8x16::ZERO, |found, &needle| found | chunk.simd_eq(u8x16::splat(needle))).to_bitmask()
    };
    while let Some(chunk) = bytes.get(at..)?.first_chunk() {
        let found = matches(chunk);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += chunk.len();
    }
    match bytes.last_chunk() {
        Some(chunk) => {
            let found = matches(chunk) >> (chunk.len() - (bytes.len() - at));
            (found != 0).then(|| at + found.trailing_zeros() as usize)
        }
        None => (at..bytes.len()).find(|&at| needles.iter().any(|&needle| needle == bytes[at])),
    }
}
