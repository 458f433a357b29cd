//! One pass over a page that notes, still undecoded, what a crawl needs from its tags.

use encoding_rs::Encoding;
use foldhash::{HashSet, HashSetExt};

use crate::scanner::{Scanner, Tag, find_any};
use crate::text::keywords;
use crate::{charset, directives, limits};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    UpToTitle,
    WholePage,
}

/// The raw value of an attribute that leads to another page.
#[derive(Clone, Copy)]
pub(crate) enum Reference<'a> {
    Url(&'a [u8]),
    /// The `content` of a `meta` refresh.
    Refresh(&'a [u8]),
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub title: Option<&'a [u8]>,
    pub base: Option<&'a [u8]>,
    pub charset: Option<&'static Encoding>,
    pub nofollow: bool,
    /// In document order. Most of a page's links repeat another but for the fragment, and are left out.
    pub references: Vec<Reference<'a>>,
    /// The raw addresses of the first feeds that `link` elements name.
    pub feeds: Vec<&'a [u8]>,
    seen: HashSet<&'a [u8]>,
    /// Whether `references` has the empty one, which stands for all the links that are only a fragment.
    seen_empty: bool,
}

impl<'a> Outline<'a> {
    pub fn scan(markup: &'a [u8], extent: Extent) -> Self {
        let mut outline = Outline::default();
        if extent == Extent::WholePage {
            let expected_links = (markup.len() / 256).min(512);
            outline.references.reserve(expected_links);
            outline.seen = HashSet::with_capacity(expected_links);
        }
        let mut scanner = Scanner::new(markup);
        while let Some(tag) = scanner.next_notable_tag() {
            // SVG has links too.
            if tag.opens("a") {
                outline.note_url(tag.href);
            } else if !tag.is_foreign
                && outline.note_element(tag)
                && extent == Extent::UpToTitle
                && outline.can_decode_title()
            {
                break;
            }
        }
        outline
    }

    /// Returns whether the element gave the title or the encoding.
    #[inline(never)]
    fn note_element(&mut self, tag: Tag<'a>) -> bool {
        if tag.opens("meta") {
            self.note_meta(&tag);
            if self.charset.is_none() {
                self.charset = charset::declared_by(&tag);
                return self.charset.is_some();
            }
        } else if tag.opens("title") && self.title.is_none() {
            self.title = Some(tag.text);
            return true;
        } else if tag.opens("area") {
            self.note_url(tag.href);
        } else if tag.opens("iframe") || tag.opens("frame") {
            self.note_url(tag.attribute("src"));
        } else if tag.opens("base") {
            self.base = self.base.or(tag.href);
        } else if tag.opens("link") && self.feeds.len() < limits::FEEDS && names_a_feed(&tag) {
            self.feeds.extend(tag.href);
        }
        false
    }

    /// The encoding may be declared after the title. ISO-2022-JP is all ASCII bytes, but has escapes.
    fn can_decode_title(&self) -> bool {
        const ESCAPE: u8 = 0x1B;
        self.title.is_some_and(|title| self.charset.is_some() || (title.is_ascii() && !title.contains(&ESCAPE)))
    }

    fn note_meta(&mut self, tag: &Tag<'a>) {
        let (mut name, mut pragma, mut content) = (None, None, None);
        for attribute in tag.attributes() {
            if attribute.is("name") {
                name.get_or_insert(attribute.value);
            } else if attribute.is("http-equiv") {
                pragma.get_or_insert(attribute.value);
            } else if attribute.is("content") {
                content.get_or_insert(attribute.value);
            }
        }
        let Some(content) = content else { return };
        if name.is_some_and(|name| directives::meta_addresses_us(&keywords(name))) {
            self.nofollow |= directives::meta_forbids_following(&keywords(content));
        }
        if pragma.is_some_and(|pragma| keywords(pragma).eq_ignore_ascii_case("refresh")) {
            self.references.push(Reference::Refresh(content));
        }
    }

    #[inline(always)]
    fn note_url(&mut self, value: Option<&'a [u8]>) {
        let Some(url) = value.map(without_fragment) else { return };
        let is_new =
            if url.is_empty() { !std::mem::replace(&mut self.seen_empty, true) } else { self.seen.insert(url) };
        if is_new {
            self.references.push(Reference::Url(url));
        }
    }
}

/// Plain `application/json` is left out: that is how pages point at their site's API.
fn names_a_feed(link: &Tag<'_>) -> bool {
    const TYPES: [&str; 4] =
        ["application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"];
    let is_feed = |media: &str| {
        let essence = media.split(';').next().unwrap_or_default().trim_ascii();
        TYPES.iter().any(|feed| essence.eq_ignore_ascii_case(feed))
    };
    let is_alternate = |rel: &str| rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case("alternate"));
    link.attribute("type").is_some_and(|media| is_feed(&keywords(media)))
        && link.attribute("rel").is_some_and(|rel| is_alternate(&keywords(rel)))
}

/// Cuts off a fragment that is no route, where that is safe before decoding: `&#` starts a character reference, and a space before
/// the fragment, written out or as a reference, would be trimmed once it came last.
#[inline]
fn without_fragment(url: &[u8]) -> &[u8] {
    match find_any(url, 0, [b'#', b'&']).map(|at| url.split_at(at)) {
        Some((before, [b'#', fragment @ ..]))
            if !trawlnet_shared::urls::is_route(fragment) && before.last().is_none_or(|&last| last > b' ') =>
        {
            before
        }
        _ => url,
    }
}
