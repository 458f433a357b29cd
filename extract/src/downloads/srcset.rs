//! The HTML standard's "parse a srcset attribute".

use crate::limits;

pub(crate) struct Candidate<'a> {
    pub url: &'a str,
    pub descriptors: &'a str,
}

/// Compares widths first, which say more than densities do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Size {
    width: u64,
    density: f64,
}

impl Size {
    pub const UNSTATED: Size = Size { width: 0, density: 1.0 };
}

/// A URL ends at white space, so it may have commas inside it.
pub(crate) fn candidates(mut rest: &str) -> impl Iterator<Item = Candidate<'_>> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        let (url, after) = rest.split_at(rest.find(|c: char| c.is_ascii_whitespace()).unwrap_or(rest.len()));
        let mut in_parentheses = false;
        let ends_candidate = |byte| {
            in_parentheses = byte == b'(' || (in_parentheses && byte != b')');
            byte == b',' && !in_parentheses
        };
        let length = if url.ends_with(',') { 0 } else { after.bytes().position(ends_candidate).unwrap_or(after.len()) };
        rest = &after[length..];
        (!url.is_empty())
            .then(|| Candidate { url: url.trim_end_matches(','), descriptors: after[..length].trim_ascii() })
    })
    .take(limits::SRCSET)
}

impl Candidate<'_> {
    /// `None` where a browser would ignore the candidate.
    pub(super) fn size(&self) -> Option<Size> {
        let mut sizes = self.descriptors.split_ascii_whitespace().filter(|descriptor| !descriptor.ends_with('h'));
        match (sizes.next(), sizes.next()) {
            (None, _) => self.descriptors.is_empty().then_some(Size::UNSTATED),
            (Some(size), None) => match size.strip_suffix('w') {
                Some(width) => Some(Size { width: width.parse().ok().filter(|&width| width > 0)?, ..Size::UNSTATED }),
                None => {
                    let density: f64 = size.strip_suffix('x')?.parse().ok()?;
                    (0.0..f64::INFINITY).contains(&density).then_some(Size { density, ..Size::UNSTATED })
                }
            },
            _ => None,
        }
    }
}
