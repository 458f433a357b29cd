//! A parsed page that can be kept, and asked one question after another.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use encoding_rs::Encoding;
use hashlink::LruCache;
use url::Url;

use crate::dom::{Dom, Node};
use crate::fields::attribute_value;
use crate::limits::{Limit, TooComplex};
use crate::links::{self, Base};
use crate::outline::{Extent, Outline};
use crate::reader::{Reader, pay_for};
use crate::select::{Item, Selector};
use crate::text::PageText;
use crate::{Response, charset, xhtml};

const CACHED_SELECTORS: usize = 512;
const CACHED_SELECTOR_BYTES: usize = 4096;

self_cell::self_cell!(
    struct Parsed {
        owner: String,
        #[covariant]
        dependent: Dom,
    }
);

/// A page's tree, which owns its text. All that is asked of one document shares one bound on work.
///
/// ```
/// use trawlnet_extract::{Document, Match, Response};
///
/// let (url, body) = ("https://shop.example/".parse()?, b"<li><a href=/tea>Tea</a>");
/// let document = Document::parse(&Response { url: &url, content_type: None, refresh: None, body })?;
///
/// let [Match::Element(item)] = document.css(document.root(), "li", usize::MAX)?[..] else { panic!() };
/// assert_eq!(document.text(item)?, "Tea");
/// assert_eq!(document.css(item, "a@href", 1)?, [Match::Text("https://shop.example/tea".into())]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Document {
    parsed: Parsed,
    url: Url,
    base: Url,
    encoding: &'static Encoding,
}

/// An element, a comment or the root. Any document but its own gives nonsense for it, or panics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element(usize);

/// One thing that a selector found.
#[derive(Debug, Clone, PartialEq)]
pub enum Match {
    /// An element, or a comment that XPath asked for.
    Element(Element),
    /// An attribute, a text node or a string that XPath computed, as a field has it: trimmed, and absolute if a URL.
    Text(String),
    /// A number that XPath computed.
    Number(f64),
    /// A truth value that XPath computed.
    Boolean(bool),
}

/// Why a query has no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    /// The selector does not parse.
    #[error("{0}")]
    Selector(String),
    /// The document's bound on work is used up.
    #[error(transparent)]
    TooComplex(#[from] TooComplex),
}

impl Element {
    /// The place in document order, which [`Document::element`] turns back into the element.
    pub fn index(self) -> usize {
        self.0
    }
}

impl Document {
    /// Reads the response's body as HTML, whatever its type.
    pub fn parse(response: &Response<'_>) -> Result<Document, TooComplex> {
        let body = xhtml::as_html(response.body, response.content_type);
        let encoding = charset::of_body(&body, response.content_type);
        let text = PageText::new(&body, Some(encoding));
        let base = Base::new(response.url, Outline::scan(text.markup(), Extent::WholePage).base, &text).url().clone();
        let parsed = Parsed::try_new(text.whole().into_owned(), |text| Dom::parse(text))?;
        Ok(Document { parsed, url: response.url.clone(), base, encoding })
    }

    /// The parent of `html`, from which the whole page is searched.
    pub fn root(&self) -> Element {
        Element(0)
    }

    /// The element with that [`Element::index`], if the document is long enough to have it.
    pub fn element(&self, index: usize) -> Option<Element> {
        (index < self.parsed.borrow_dependent().len()).then_some(Element(index))
    }

    /// The first `most` matches inside `scope`, in document order. The selector has any form that a field's may:
    /// `CSS`, `CSS@attr`, `@attr`, `xpath:EXPR`, or an expression that can only be XPath.
    pub fn css(&self, scope: Element, selector: &str, most: usize) -> Result<Vec<Match>, QueryError> {
        let selector = cached(selector)?;
        let matches = self.read(|reader| {
            selector.select(self.node(scope), most)?.iter().map(|item| Match::of(reader, item)).collect()
        });
        Ok(matches?)
    }

    /// The first `most` matches of an XPath 1.0 expression that starts from `scope`.
    pub fn xpath(&self, scope: Element, expression: &str, most: usize) -> Result<Vec<Match>, QueryError> {
        self.css(scope, &format!("xpath:{expression}"), most)
    }

    /// The text as a reader sees it, with white space collapsed.
    pub fn text(&self, element: Element) -> Result<String, TooComplex> {
        Ok(pay_for(self.node(element))?.text())
    }

    /// The element with its own tags, as `outerHTML` gives it.
    pub fn html(&self, element: Element) -> Result<String, TooComplex> {
        Ok(pay_for(self.node(element))?.html())
    }

    /// The tag's name in lower case. Empty for a comment or the root.
    pub fn name(&self, element: Element) -> &str {
        self.node(element).name()
    }

    /// The attribute as a field has it: trimmed, and absolute if a URL.
    pub fn attribute(&self, element: Element, name: &str) -> Result<Option<String>, TooComplex> {
        let (node, name) = (self.node(element), name.to_ascii_lowercase());
        self.read(|reader| {
            node.dom.spend(1 + node.size() / 4)?;
            node.attribute(&name)
                .map(|value| Ok(attribute_value(reader, node, &name, &value)?.trim().into()))
                .transpose()
        })
    }

    /// A reference as the page's links would have it, or `None` if it leads to no other http(s) page.
    pub fn link(&self, reference: &str) -> Result<Option<String>, TooComplex> {
        self.read(|reader| reader.link(reference))
    }

    fn node(&self, element: Element) -> Node<'_> {
        self.parsed.borrow_dependent().node(element.0)
    }

    fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T, Limit>) -> Result<T, TooComplex> {
        let text = PageText::new(&[], Some(self.encoding));
        Ok(read(&Reader::new(&self.url, &Base::new(&self.base, None, &text)))?)
    }
}

impl std::fmt::Debug for Document {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Document({})", self.url)
    }
}

impl Match {
    fn of(reader: &Reader<'_>, item: &Item<'_>) -> Result<Match, Limit> {
        let text = match item {
            Item::Node(node) => return Ok(Match::Element(Element(node.index()))),
            &Item::Number(number) => return Ok(Match::Number(number)),
            &Item::Boolean(boolean) => return Ok(Match::Boolean(boolean)),
            Item::Attribute { owner, name, value } => attribute_value(reader, *owner, name, value)?,
            Item::Text(text) => text.into(),
        };
        reader.keep(text.len()).map(|()| Match::Text(text.trim().into()))
    }
}

/// The URL in the form of a page's links, without fragment or userinfo, or `None` if it is not http(s).
pub fn as_link(url: Url) -> Option<String> {
    links::fetchable(Some(url))
}

fn cached(selector: &str) -> Result<Arc<Selector>, QueryError> {
    static CACHE: LazyLock<Mutex<LruCache<String, Arc<Selector>>>> =
        LazyLock::new(|| LruCache::new(CACHED_SELECTORS).into());
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(parsed) = cache().get(selector) {
        return Ok(parsed.clone());
    }
    let parsed = Arc::new(Selector::parse(selector).map_err(|error| QueryError::Selector(error.to_string()))?);
    if selector.len() <= CACHED_SELECTOR_BYTES {
        cache().insert(selector.into(), parsed.clone());
    }
    Ok(parsed)
}
