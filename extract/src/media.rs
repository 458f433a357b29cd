//! What kind of content a response holds.

/// The kinds of content that a crawl treats differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Media {
    /// HTML or XHTML.
    Html,
    /// Any other text, JSON or XML, except SVG images.
    Text,
    Other,
}

/// How much of a body the MIME Sniffing standard looks at.
const RESOURCE_HEADER: usize = 1445;

#[rustfmt::skip]
const HTML_OPENINGS: &[&str] = &[
    "<!DOCTYPE HTML", "<HTML", "<HEAD", "<SCRIPT", "<IFRAME", "<H1", "<DIV", "<FONT", "<TABLE", "<A", "<STYLE",
    "<TITLE", "<B", "<BODY", "<BR", "<P", "<!--",
];

/// The standard's signatures that hold no binary byte, and so could pass for text.
const TEXT_LIKE_SIGNATURES: &[&[u8]] =
    &[b"%PDF-", b"%!PS-Adobe-", b"GIF87a", b"GIF89a", b"BM", b"\xFF\xD8\xFF", b"ID3"];

impl Media {
    /// What a `Content-Type` header says, or `None` if it says nothing and the body must be sniffed.
    pub fn declared(content_type: Option<&str>) -> Option<Media> {
        let essence = content_type?.split([';', ',']).next()?.trim_ascii();
        if essence.eq_ignore_ascii_case("text/html") {
            return Some(Media::Html);
        }
        let essence = essence.to_ascii_lowercase();
        let (kind, subtype) = essence.split_once('/').filter(|(kind, subtype)| is_token(kind) && is_token(subtype))?;
        Some(match (kind, subtype) {
            ("unknown" | "application", "unknown") | ("*", "*") => return None,
            ("application", "xhtml+xml") => Media::Html,
            ("image", "svg+xml") => Media::Other,
            ("text", _) | ("application", "json" | "xml") => Media::Text,
            _ if subtype.ends_with("+json") || subtype.ends_with("+xml") => Media::Text,
            _ => Media::Other,
        })
    }

    /// As declared, or else as sniffed.
    pub fn of(content_type: Option<&str>, body: &[u8]) -> Media {
        Self::declared(content_type).unwrap_or_else(|| Self::sniff(body))
    }

    /// Whether a server may send a sitemap or feed under this type by no great mistake.
    pub fn may_be_listing(content_type: Option<&str>) -> bool {
        let is_of_any_file =
            |media: &str| ["octet-stream", "gzip", "rss", "atom"].iter().any(|word| media.contains(word));
        match Self::declared(content_type) {
            Some(Media::Html) => false,
            Some(Media::Other) => content_type.is_some_and(|media| is_of_any_file(&media.to_ascii_lowercase())),
            Some(Media::Text) | None => true,
        }
    }

    /// Identifies a body of unknown type, by section 7.1 of the WHATWG MIME Sniffing standard.
    pub fn sniff(body: &[u8]) -> Media {
        let header = &body[..body.len().min(RESOURCE_HEADER)];
        let markup = header.trim_ascii_start();
        let opens_with = |opening: &&str| {
            matches!(markup.get(opening.len()), Some(b' ' | b'>'))
                && markup[..opening.len()].eq_ignore_ascii_case(opening.as_bytes())
        };
        if HTML_OPENINGS.iter().any(opens_with) {
            Media::Html
        } else if markup.starts_with(b"<?xml") || encoding_rs::Encoding::for_bom(header).is_some() {
            Media::Text
        } else if TEXT_LIKE_SIGNATURES.iter().any(|signature| header.starts_with(signature))
            || header.iter().any(|byte| matches!(byte, 0x00..=0x08 | 0x0B | 0x0E..=0x1A | 0x1C..=0x1F))
        {
            Media::Other
        } else {
            Media::Text
        }
    }
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
