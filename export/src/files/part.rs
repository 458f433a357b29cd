//! One part of a path, made fit for every common file system.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::csv::could_run;

const MAX_PART_BYTES: usize = 100;
/// A hyphen and eight hexadecimal digits.
pub const MARK_BYTES: usize = 9;

pub struct Part {
    stem: String,
    /// With its dot, or empty.
    extension: String,
    /// What the mark is a hash of.
    source: String,
    /// Other sources may well come to the same stem, so none of them gets it plain, whichever is first.
    pub is_marked: bool,
}

impl Part {
    /// The extension must be ASCII letters and digits. A text that had to be changed is marked.
    pub fn new(text: &str, extension: Option<&str>, source: &str) -> Self {
        let mut stem = clean(text);
        if stem.is_empty() || is_device(&stem) {
            stem.insert(0, '_');
        }
        let extension = extension.map(|extension| format!(".{extension}")).unwrap_or_default();
        Self { is_marked: stem != text, stem, extension, source: source.into() }
    }

    /// For the start of a path, which a spreadsheet must not take for a formula, nor a shell for an option.
    pub fn leading(mut self) -> Self {
        if could_run(&self.stem) {
            self.stem.insert(0, '_');
        }
        self
    }

    /// Each attempt after the first gives another mark.
    pub fn spelled(&self, attempt: u64) -> String {
        let Self { stem, extension, source, .. } = self;
        if attempt == 0 && !self.is_marked && stem.len() + extension.len() <= MAX_PART_BYTES {
            return format!("{stem}{extension}");
        }
        let stem = &stem[..stem.floor_char_boundary(MAX_PART_BYTES - MARK_BYTES - extension.len())];
        format!("{stem}-{:08x}{extension}", xxh3_64_with_seed(source.as_bytes(), attempt) as u32)
    }
}

/// With `_` for what a name cannot hold, and no dot or space at either end, so that it is not hidden either.
pub fn clean(text: &str) -> String {
    let text = text.trim_matches(|c: char| c == '.' || c.is_whitespace() || is_unfit(c));
    let mut clean = String::new();
    for c in text.chars().take(2 * MAX_PART_BYTES).nfc() {
        let fit = match c {
            _ if c.is_whitespace() => ' ',
            _ if is_unfit(c) => '_',
            _ => c,
        };
        // `NAME~1` may be Windows's short name for another file.
        if fit.is_ascii_digit() && clean.ends_with('~') {
            clean.push('_');
        }
        if !(clean.ends_with(fit) && (fit != c || matches!(c, '.' | ' '))) {
            clean.push(fit);
        }
    }
    clean.trim_end_matches(['.', ' ']).into()
}

/// The group `Other` holds control, bidirectional, invisible and unassigned characters.
fn is_unfit(c: char) -> bool {
    matches!(c, '<' | '>' | ':' | '"' | '/' | '\\' | '|' | '?' | '*' | char::REPLACEMENT_CHARACTER)
        || c.is_control()
        || !c.is_ascii() && c.general_category_group() == GeneralCategoryGroup::Other
}

/// Windows takes these for devices, whatever extension follows.
fn is_device(stem: &str) -> bool {
    let name = fold(stem.split('.').next().unwrap_or_default().trim_end());
    let is_port = matches!(name.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
    is_port || ["con", "prn", "aux", "nul", "conin$", "conout$", "clock$"].contains(&&*name)
}

/// Equal for any two names that a case-blind or normalising disk may take for one.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let is_ignored = |c: &char| matches!(c, '\u{34f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    let cased = name.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    cased.filter(|c| !is_ignored(c)).nfkd().collect()
}
