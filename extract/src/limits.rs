//! The bounds that keep one page from hanging or filling a process. Each is far above what real pages need.

/// Bytes of links listed for one page.
pub(crate) const LINK_TEXT: usize = 32 << 20;
/// Distinct links on a page, or entries in a sitemap or feed. The sitemaps protocol allows a tenth of this.
pub(crate) const LINKS: usize = 500_000;
/// Feeds read of those that a page names.
pub(crate) const FEEDS: usize = 16;
/// Candidates read of those in one `srcset`.
pub(crate) const SRCSET: usize = 1_000;
/// The sitemaps protocol's 50 MB, after decompression. It holds for feeds too.
pub const LISTING_BYTES: usize = 50 << 20;
/// Bytes of base URL read while resolving a page's links, many of which may come out the same.
pub(crate) const BASE_TEXT: usize = 32 * LINK_TEXT;
/// Bytes of base URL read for the URLs in a page's DOM, which are held in memory before they count as output.
pub(crate) const RESOLVING: usize = 2 * OUTPUT;
/// Bytes of fields, rows, chosen links, downloads, metadata and content from one page.
pub(crate) const OUTPUT: usize = 64 << 20;
/// Nodes in a DOM. Misnested formatting elements are cloned, so the page's size does not bound them.
pub(crate) const DOM_NODES: usize = 2_000_000;
/// Open elements searched and bytes cloned while repairing a page's markup. Well-nested markup takes a few for each tag.
pub(crate) const PARSE_STEPS: usize = 64_000_000;
/// Nodes visited and bytes read or returned by all the selectors on one page, at a few nanoseconds each.
pub(crate) const SELECT_STEPS: usize = 128_000_000;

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
    #[error("the page's base URL is too long for the number of URLs in it (more than {} MiB in all)", RESOLVING >> 20)]
    Resolving,
    #[error("what is extracted from the page adds up to more than {} MiB; ask for less of it", OUTPUT >> 20)]
    Output,
    #[error("the page's microdata repeats itself too often to read (more than {SELECT_STEPS} steps)")]
    Microdata,
    #[error("the page has more than {DOM_NODES} nodes or 512 MiB, too much to extract from")]
    DomSize,
    #[error("the page's tags are misnested or nested too deeply to extract from (more than {PARSE_STEPS} steps)")]
    Nesting,
    #[error("the selectors take more than {SELECT_STEPS} steps on this page; make them more specific")]
    Selecting,
}
