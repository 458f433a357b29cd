//! How much of each sort of thing an element holds.

use std::ops::{AddAssign, Sub};

/// Text is measured in bytes without white space, which weighs a Chinese character about as much as a syllable.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Amounts {
    pub text: u32,
    pub linked: u32,
    pub italic: u32,
    pub quoted: u32,
    /// Text in long runs that are mostly not links.
    pub prose: u32,
    /// Prose in lists of teasers.
    pub teased: u32,
    /// Counts of code blocks, header cells and images.
    pub listings: u32,
    pub headers: u32,
    pub images: u32,
}

impl Amounts {
    pub fn unlinked(self) -> u32 {
        self.text - self.linked
    }

    /// The part of the text that `amount` is.
    pub fn share(self, amount: u32) -> f32 {
        amount as f32 / self.text.max(1) as f32
    }

    fn combine(self, other: Amounts, operation: impl Fn(u32, u32) -> u32) -> Amounts {
        Amounts {
            text: operation(self.text, other.text),
            linked: operation(self.linked, other.linked),
            italic: operation(self.italic, other.italic),
            quoted: operation(self.quoted, other.quoted),
            prose: operation(self.prose, other.prose),
            teased: operation(self.teased, other.teased),
            listings: operation(self.listings, other.listings),
            headers: operation(self.headers, other.headers),
            images: operation(self.images, other.images),
        }
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Amounts) {
        *self = self.combine(other, u32::saturating_add);
    }
}

impl Sub for Amounts {
    type Output = Amounts;

    fn sub(self, other: Amounts) -> Amounts {
        self.combine(other, u32::saturating_sub)
    }
}
