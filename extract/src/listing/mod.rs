//! Sitemaps and feeds: documents that list URLs. Each is known by its content, and a fault in one entry costs that
//! entry alone.

mod feed;
mod repair;
mod sitemap;
mod stream;
mod xml;

use std::borrow::Cow;
use std::io::BufRead;

use encoding_rs::Encoding;
use flate2::bufread::MultiGzDecoder;
use url::Url;

pub use crate::limits::LISTING_BYTES as MAX_BYTES;
use crate::limits::{self, Limit, TooComplex};
use crate::links;
use crate::text::collapse_whitespace;
use stream::Stream;

/// How much of a body [`Format::of`] needs to see.
pub const SNIFF_BYTES: usize = 4096;
/// The same for [`Format::search`].
pub const SEARCH_BYTES: usize = 64 << 10;
const MAX_TITLE_BYTES: usize = 4096;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sitemap,
    SitemapIndex,
    /// A URL on each line.
    Text,
    Rss,
    Atom,
    JsonFeed,
}

impl Format {
    /// From the start of a body, which may be a gzip file.
    pub fn of(body: &[u8]) -> Option<Self> {
        let start = gunzip(body, SNIFF_BYTES);
        let start = &start[..start.len().min(SNIFF_BYTES)];
        let decoded = Encoding::for_bom(start).map(|(encoding, _)| encoding.decode(start).0);
        let start = decoded.as_deref().map_or(start, str::as_bytes).trim_ascii_start();
        match start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start() {
            // Nearly every page ends here.
            page if page.get(..14).is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype html")) => None,
            markup @ [b'<', ..] => match xml::root_name(markup)?.as_str() {
                "urlset" => Some(Self::Sitemap),
                "sitemapindex" => Some(Self::SitemapIndex),
                "rss" | "RDF" => Some(Self::Rss),
                "feed" => Some(Self::Atom),
                _ => None,
            },
            // Its keys may come in any order, so the version may be far down.
            [b'{', ..] => memchr::memmem::find(body, b"jsonfeed.org").map(|_| Self::JsonFeed),
            text => sitemap::is_url(&String::from_utf8_lossy(text.split(u8::is_ascii_whitespace).next()?))
                .then_some(Self::Text),
        }
    }

    /// For a body that is meant to be a sitemap, and may start with a server's warnings or a long comment.
    pub fn search(body: &[u8]) -> Option<Self> {
        let start = gunzip(body, SEARCH_BYTES);
        let start = &start[..start.len().min(SEARCH_BYTES)];
        let roots = [
            ("<sitemapindex", Self::SitemapIndex),
            ("<urlset", Self::Sitemap),
            ("<rss ", Self::Rss),
            ("<feed ", Self::Atom),
        ];
        roots.into_iter().find_map(|(root, format)| memchr::memmem::find(start, root.as_bytes()).map(|_| format))
    }

    pub fn is_feed(self) -> bool {
        matches!(self, Self::Rss | Self::Atom | Self::JsonFeed)
    }

    /// A line for each entry: its absolute URL, a tab, its date, a tab, its title. `None` if there is more than
    /// [`MAX_BYTES`] to read. The body is parsed as it arrives, and ends where reading it fails.
    pub fn entries(
        self,
        body: impl BufRead,
        url: &Url,
        content_type: Option<&str>,
    ) -> Result<Option<String>, TooComplex> {
        let (mut text, mut entries) = (Stream::new(body, content_type), Entries::default());
        match self {
            Self::Sitemap | Self::SitemapIndex => sitemap::read_xml(&mut text, url, &mut entries),
            Self::Text => sitemap::read_text(&mut text, url, &mut entries),
            Self::Rss | Self::Atom => feed::read_xml(&mut text, self, url, &mut entries),
            Self::JsonFeed => text.windows(|json, is_whole| {
                if is_whole { feed::read_json(json, url, &mut entries) } else { Ok(()) }.map(|()| 0)
            }),
        }?;
        Ok((text.bytes_read <= MAX_BYTES).then_some(entries.lines))
    }
}

/// As much of a gzip file as can be read, up to the limit. Any other body stays as it is.
fn gunzip(body: &[u8], limit: usize) -> Cow<'_, [u8]> {
    if body.starts_with(GZIP_MAGIC) { stream::read_up_to(MultiGzDecoder::new(body), limit).into() } else { body.into() }
}

#[derive(Default)]
struct Entries {
    lines: String,
    count: usize,
}

impl Entries {
    fn add(&mut self, base: &Url, reference: &str, date: &str, title: &str) -> Result<(), Limit> {
        let reference = Some(reference.trim()).filter(|reference| !reference.is_empty());
        let Some(url) = links::fetchable(reference.and_then(|reference| base.join(reference).ok())) else {
            return Ok(());
        };
        let title = collapse_whitespace(&title[..title.floor_char_boundary(MAX_TITLE_BYTES)]);
        self.lines.extend([&url, "\t", date, "\t", &title, "\n"]);
        self.count += 1;
        if self.count > limits::LINKS {
            return Err(Limit::Links);
        }
        if self.lines.len() > 2 * limits::LINK_TEXT { Err(Limit::EntryText) } else { Ok(()) }
    }
}
