//! The sitemaps.org protocol, with the title and date of its news extension.

use url::Url;

use super::Entries;
use super::stream::Stream;
use super::xml::{Shape, visit_entries};
use crate::limits::Limit;

const SHAPE: Shape =
    Shape { entries: &["url", "sitemap"], fields: &["loc", "lastmod", "news:title", "news:publication_date"] };
const MAX_DATE_BYTES: usize = 40;

pub(super) fn read_xml(xml: &mut Stream, url: &Url, entries: &mut Entries) -> Result<(), Limit> {
    visit_entries(xml, url, &SHAPE, |base, fields| {
        let text = |name| fields.iter().find(|field| field.name == name).map_or("", |field| field.text.trim());
        let date = ["lastmod", "news:publication_date"].map(text).into_iter().find(|date| is_date(date));
        entries.add(base, text("loc"), date.unwrap_or_default(), text("news:title"))
    })
}

pub(super) fn read_text(text: &mut Stream, url: &Url, entries: &mut Entries) -> Result<(), Limit> {
    text.windows(|text, is_last| {
        let end = if is_last { text.len() } else { text.rfind(['\r', '\n']).unwrap_or(0) };
        let mut lines = text[..end].split(['\r', '\n']).map(str::trim).filter(|line| is_url(line));
        lines.try_for_each(|line| entries.add(url, line, "", "")).map(|()| end)
    })
}

pub(super) fn is_url(line: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| line.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

fn is_date(text: &str) -> bool {
    (4..=MAX_DATE_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"-+:.TZ ".contains(&byte))
}
