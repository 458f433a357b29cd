//! The bounds that keep one page from hanging or filling a process. Each is far above what real pages need.

/// Bytes of links listed for one page.
pub(crate) const LINK_TEXT: usize = 32 << 20;
/// Distinct links on a page, or entries in a sitemap or feed. The sitemaps protocol allows a tenth of this.
pub(crate) const LINKS: usize = 500_000;
/// Feeds read of those that a page names.
pub(crate) const FEEDS: usize = 16;
/// The sitemaps protocol's 50 MB, after decompression. It holds for feeds too.
pub const LISTING_BYTES: usize = 50 << 20;
/// Bytes of base URL read while resolving a page's links, many of which may come out the same.
pub(crate) const BASE_TEXT: usize = 32 * LINK_TEXT;
/// Attributes of one element. The DOM parser compares each with all those before it.
pub(crate) const ATTRIBUTES: usize = 1_000;
/// Distinct tag, attribute and class names. The DOM parser keeps them in a hash table that never grows.
pub(crate) const NAMES: usize = 100_000;
/// Nodes and attributes in a DOM. Misnested formatting elements are cloned, so the page's size does not bound them.
pub(crate) const DOM_SIZE: usize = 2_000_000;
/// Elements visited while building a DOM or matching a selector, at a few nanoseconds each. Opening and closing
/// 16,000 nested elements takes about this many.
pub(crate) const DOM_STEPS: u64 = 256_000_000;

/// The page is beyond a bound on the time or memory spent on one page.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct TooComplex(#[from] Limit);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error("the page's links add up to more than {} MiB", LINK_TEXT >> 20)]
    LinkText,
    #[error("it has more than {LINKS} links")]
    Links,
    #[error("its entries add up to more than {} MiB", LINK_TEXT >> 19)]
    EntryText,
    #[error("an element has more than {ATTRIBUTES} attributes, too many to select fields")]
    Attributes,
    #[error("the page has more than {NAMES} different tag, attribute and class names, too many to select fields")]
    Names,
    #[error("the page has more than {DOM_SIZE} nodes and attributes, too many to select fields")]
    DomSize,
    #[error("the page is nested too deeply to select fields (more than {DOM_STEPS} steps, or about 16000 levels)")]
    Nesting,
    #[error("the page has too many sibling elements for a selector with `~` (more than {DOM_STEPS} steps)")]
    Siblings,
}
