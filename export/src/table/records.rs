//! Every built-in column of a record, and when a run has it.

use std::io;

use serde_json::Value;
use trawlnet_extract::Media;
use trawlnet_proto::{Extras, Field, Note, Record, Spec};
use trawlnet_shared::packed;

use super::{Cell, Column, Detail, Kind, Source, Time};
use crate::{Needs, media};

/// In characters, for chunks that are picked as a column and given no size.
const DEFAULT_CHUNK_SIZE: u32 = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    Shown,
    /// The store has it.
    OnRequest,
    /// With what a crawl would need.
    Lacking(&'static str),
}

impl Offer {
    fn new(is_shown: bool, is_stored: bool, need: &'static str) -> Self {
        match (is_shown, is_stored) {
            (true, _) => Self::Shown,
            (false, true) => Self::OnRequest,
            (false, false) => Self::Lacking(need),
        }
    }

    fn only(is_shown: bool, need: &'static str) -> Self {
        Self::new(is_shown, false, need)
    }
}

pub fn built_in(spec: &Spec, chunk_size: u32) -> Vec<(Column<Record>, Offer)> {
    let (extraction, frontier) = (spec.extraction(), spec.frontier());
    let always = |column: Column<Record>| (column, Offer::Shown);
    let listed = Offer::only(frontier.reads_listings(), "--follow sitemaps,feeds");
    let (links, bodies) = (Needs { links: true, ..Needs::default() }, Needs { bodies: true, ..Needs::default() });
    let chunks = Detail::Chunks(if chunk_size > 0 { chunk_size } else { DEFAULT_CHUNK_SIZE } as usize);
    vec![
        always(column!("url", Text, |page| &page.url)),
        always(column!("status", Integer, |page| page.status.map(u64::from))),
        always(column!("error", Text, |page| page.error.as_ref())),
        always(column!("depth", Integer, |page| u64::from(page.depth))),
        always(column!("parent", Text, |page| page.parent.as_ref())),
        always(column!("redirect", Text, |page| page.redirect.as_ref())),
        always(column!("redirect_skipped", Text, |page| page
            .redirect_skipped
            .as_ref()
            .map_or(Cell::Absent, Cell::from))),
        always(column!("content_type", Text, |page| page.content_type.as_ref())),
        always(column!("size", Integer, |page| page.size)),
        always(column!("fetched_at", Time, |page| Cell::Time(Time(page.fetched_at)))),
        always(column!("title", Text, |page| page.title.as_ref())),
        always(detail("fields", fields_of_pages(&extraction.fields))),
        (
            extra("rows", |extras| Cell::json(extras.rows.as_deref())),
            Offer::only(
                !extraction.steps.is_empty() || extraction.fields.iter().any(|field| field.is_of_rows),
                "a rule that has rows",
            ),
        ),
        always(column!("change", Text, |page| page.change().name().map(|name| Cell::Text(name.into())))),
        (column!("source", Text, |page| Cell::Text(page.provenance().source().name().into())), Offer::OnRequest),
        (column!("listed_title", Text, |page| noted(page, |note| &note.title)), listed),
        (column!("listed_date", Text, |page| noted(page, |note| &note.date)), listed),
        (
            column!("seed", Text, |page| Cell::json(page.note.as_ref().and_then(|note| note.seed.as_deref()))),
            Offer::only(!extraction.seed_columns.is_empty(), "a table as --seeds"),
        ),
        (
            Column { is_list: true, needs: links, ..detail("downloads", Detail::Downloads) },
            Offer::only(extraction.has_downloads, "a rule that downloads"),
        ),
        (extra("meta", |extras| Cell::json(extras.meta.as_deref())), Offer::only(extraction.with_meta, "--with meta")),
        (extra("text", |extras| extras.text.as_ref().into()), Offer::only(extraction.with_text, "--with text")),
        (
            extra("markdown", |extras| extras.markdown.as_ref().into()),
            Offer::only(extraction.with_markdown, "--with markdown"),
        ),
        (
            detail("chunks", chunks),
            Offer::new(extraction.with_markdown && chunk_size > 0, extraction.with_markdown, "--with markdown"),
        ),
        (
            extra("simhash", |extras| extras.simhash.map(|hash| format!("{hash:016x}")).into()),
            Offer::only(extraction.with_simhash, "--with simhash"),
        ),
        (
            Column { is_list: true, needs: links, ..column!("links", Text, |page| links_of(page)?) },
            Offer::new(extraction.with_links, frontier.follow_links, "--with links"),
        ),
        (
            Column { needs: bodies, ..column!("html", Text, |page| text_of_body(page)?) },
            Offer::new(extraction.with_html, extraction.keep_bodies, "--with html"),
        ),
    ]
}

pub fn detail(name: &str, detail: Detail) -> Column<Record> {
    Column::new(name, Kind::Text, Source::Detail(detail))
}

fn extra(name: &str, read: for<'r> fn(&'r Extras) -> Cell<'r>) -> Column<Record> {
    detail(name, Detail::Extra(read))
}

fn fields_of_pages(fields: &[Field]) -> Detail {
    let names = Vec::from_iter(fields.iter().filter(|field| field.is_of_pages).map(|field| field.name.clone()));
    Detail::Fields { empty: Value::from_iter(names.iter().map(|name| (name, Value::Null))).to_string(), names }
}

fn noted(page: &Record, part: fn(&Note) -> &Option<String>) -> Cell<'_> {
    page.note.as_deref().and_then(|note| part(note).as_ref()).map_or(Cell::Absent, Cell::from)
}

fn links_of(page: &Record) -> io::Result<Cell<'_>> {
    packed::unpack_links(&page.links).map(Cell::Lines)
}

fn text_of_body(page: &Record) -> io::Result<Option<String>> {
    let content_type = page.content_type.as_deref();
    if page.body.is_empty() || Media::declared(content_type) == Some(Media::Other) {
        return Ok(None);
    }
    let body = packed::unpack(&page.body)?;
    Ok((media::of(page, &body) != Media::Other).then(|| trawlnet_extract::decode(&body, content_type).into_owned()))
}
