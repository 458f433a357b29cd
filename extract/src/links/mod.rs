//! Turns a page's references into its list of links.

mod base;
mod chosen;
mod plain_join;
mod refresh;

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use url::{Position, Url};

pub(crate) use self::base::Base;
pub(crate) use self::chosen::Chosen;
use self::plain_join::PlainJoin;
use crate::Response;
use crate::limits::{self, Limit};
use crate::outline::Reference;
use crate::text::PageText;

/// The value of [`crate::Page::links`].
pub(crate) fn list(
    response: &Response<'_>,
    references: &[Reference<'_>],
    base: &Base<'_>,
    text: &PageText<'_>,
) -> Result<String, Limit> {
    if references.len().saturating_mul(base.url().as_str().len()) > limits::BASE_TEXT {
        return Err(Limit::LinkText);
    }
    let mut list = LinkList::with_capacity(references.len());
    // The header is acted on before any `base` element is seen.
    if let Some(target) = response.refresh.and_then(refresh::target).filter(|target| !is_empty_reference(target)) {
        list.add(|out| write_link(response.url.join(target).ok(), out))?;
    }

    let plain = PlainJoin::new(base.url());
    let base_is_page = is_same_page(base.url(), response.url);
    let resolve = |reference: &str, out: &mut String| {
        let stays_on_page = base_is_page && is_empty_reference(reference);
        if let Some(route) = base.route(reference) {
            out.push_str(&route);
        } else if !stays_on_page && !plain.write(reference.as_bytes(), out) {
            write_link(base.join(reference), out);
        }
    };
    for &reference in references {
        list.add(|out| match reference {
            Reference::Url(raw) => {
                // Nearly every link is plain as it stands, with nothing to decode.
                if memchr::memchr2(b'&', b'#', raw).is_some() || !plain.write(raw, out) {
                    resolve(&text.attribute(raw), out);
                }
            }
            Reference::Refresh(raw) => {
                if let Some(target) = refresh::target(&text.attribute(raw)) {
                    resolve(target, out);
                }
            }
        })?;
    }
    Ok(list.text)
}

/// One reference as [`list`] would have it, if at all.
pub(crate) fn resolve(page: &Url, base: &Base<'_>, reference: &str) -> Option<String> {
    let stays_on_page = is_empty_reference(reference) && is_same_page(base.url(), page);
    base.route(reference).or_else(|| if stays_on_page { None } else { fetchable(base.join(reference)) })
}

fn is_same_page(one: &Url, other: &Url) -> bool {
    without_userinfo_or_fragment(one) == without_userinfo_or_fragment(other)
}

/// Whether the reference has nothing before its fragment.
pub(crate) fn is_empty_reference(reference: &str) -> bool {
    matches!(reference.bytes().find(|&byte| byte > b' '), None | Some(b'#'))
}

/// The URL as a link is listed, unless it is not one that can be fetched.
pub(crate) fn fetchable(url: Option<Url>) -> Option<String> {
    url.filter(is_http).map(|url| without_userinfo_or_fragment(&url).concat())
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn without_userinfo_or_fragment(url: &Url) -> [&str; 2] {
    [&url[..Position::BeforeUsername], &url[Position::BeforeHost..Position::AfterQuery]]
}

fn write_link(url: Option<Url>, out: &mut String) {
    if let Some(url) = url.filter(is_http) {
        out.extend(without_userinfo_or_fragment(&url));
    }
}

/// Distinct lines, written in place so that a link needs no allocation of its own.
struct LinkList {
    text: String,
    lines: HashTable<Range<usize>>,
    hasher: RandomState,
}

impl LinkList {
    fn with_capacity(links: usize) -> Self {
        const TYPICAL_LINK: usize = 80;
        LinkList {
            text: String::with_capacity((links * TYPICAL_LINK).min(limits::LINK_TEXT)),
            lines: HashTable::with_capacity(links),
            hasher: RandomState::default(),
        }
    }

    /// Keeps what `write` appends, unless it is nothing or a repeat.
    fn add(&mut self, write: impl FnOnce(&mut String)) -> Result<(), Limit> {
        let start = self.text.len();
        write(&mut self.text);
        let line = start..self.text.len();
        if line.is_empty() {
            return Ok(());
        }
        let bytes = |line: &Range<usize>| &self.text.as_bytes()[line.clone()];
        let hash = |line: &Range<usize>| self.hasher.hash_one(bytes(line));
        match self.lines.entry(hash(&line), |other| bytes(other) == bytes(&line), hash) {
            Entry::Occupied(_) => self.text.truncate(start),
            Entry::Vacant(entry) => {
                entry.insert(line);
                self.text.push('\n');
            }
        }
        if self.lines.len() > limits::LINKS {
            return Err(Limit::Links);
        }
        if self.text.len() > limits::LINK_TEXT { Err(Limit::LinkText) } else { Ok(()) }
    }
}
