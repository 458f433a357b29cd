//! The HTML standard's "document base URL", and its "encoding-parsing a URL".

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8};
use trawlnet_shared::urls::{is_route, with_route};
use url::Url;

use crate::text::PageText;

pub(crate) struct Base<'a> {
    url: Cow<'a, Url>,
    text: &'a PageText<'a>,
    pub keeps_routes: bool,
}

impl<'a> Base<'a> {
    /// `href` is the raw attribute of the first `base` element that has one.
    pub fn new(page: &'a Url, href: Option<&[u8]>, text: &'a PageText<'a>) -> Self {
        let fallback = Base { url: Cow::Borrowed(page), text, keeps_routes: false };
        match href.and_then(|raw| fallback.join(&text.attribute(raw))) {
            Some(url) if !matches!(url.scheme(), "data" | "javascript") => Base { url: Cow::Owned(url), ..fallback },
            _ => fallback,
        }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The link with its route, if it has one that is kept.
    pub fn route(&self, reference: &str) -> Option<String> {
        let (_, fragment) = Some(reference).filter(|_| self.keeps_routes)?.split_once('#')?;
        is_route(fragment.as_bytes()).then(|| with_route(self.join(reference)?))?.map(Into::into)
    }

    /// A path is always sent as UTF-8, but a query in the page's own encoding.
    pub fn join(&self, reference: &str) -> Option<Url> {
        let options = Url::options().base_url(Some(&self.url));
        let encoding = if reference.is_ascii() { UTF_8 } else { self.text.encoding().output_encoding() };
        if encoding == UTF_8 {
            options.parse(reference).ok()
        } else {
            options.encoding_override(Some(&|query| encode_query(query, encoding).into())).parse(reference).ok()
        }
    }
}

/// A character that the encoding lacks becomes a percent-encoded `&#NNN;`, as the URL standard says.
fn encode_query(mut query: &str, encoding: &'static Encoding) -> Vec<u8> {
    let mut encoder = encoding.new_encoder();
    let mut encoded = Vec::new();
    let mut buffer = [0; 256];
    loop {
        let (result, read, written) = encoder.encode_from_utf8_without_replacement(query, &mut buffer, true);
        encoded.extend_from_slice(&buffer[..written]);
        query = &query[read..];
        match result {
            EncoderResult::InputEmpty => return encoded,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(lacking) => encoded.extend(format!("%26%23{}%3B", u32::from(lacking)).bytes()),
        }
    }
}
