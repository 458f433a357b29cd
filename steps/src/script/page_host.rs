//! The native side of `js/page.js`.

use std::collections::HashSet;

use http::HeaderMap;
use rquickjs::{Ctx, IntoJs, Object, Value};
use trawlnet_extract::{Document, Element, Match, QueryError, TooComplex};

use super::budget::{self, Halt};
use super::host::{Fault, Host, State, at_most, natives};
use crate::json;

pub fn install(object: &Object<'_>, host: &Host) -> rquickjs::Result<()> {
    natives!(object, host, state, {
        page_url() => state.page.url.to_string(),
        status() => state.page.status,
        content_type() => state.page.content_type.clone(),
        set_content_type(media: Option<String>) => {
            let is_valid = |media: &String| media.len() <= 256 && http::HeaderValue::from_str(media).is_ok();
            if !media.iter().all(is_valid) {
                return Err(String::from("cannot use that content type; write one such as \"text/html\"").into());
            }
            state.page.content_type = media;
            state.page.set_body(state.page.body().clone());
        },
        page_headers() => header_pairs(&state.page.headers),
        page_data() => state.page.data.clone(),
        title() => state.page.found.title.clone(),
        page_body() => state.page.text().into_owned(),
        set_page_body(text: String) => {
            at_most(budget::BODY, "the body", text.len())?;
            state.page.set_text(text);
        },
        fields() => state.page.found.fields.clone(),
        set_fields(object: String) => {
            state.give_json(&object)?;
            state.page.found.fields = Some(object);
        },
        rows() => state.page.found.rows.clone(),
        set_rows(array: String) => {
            state.give_json(&array)?;
            state.page.found.rows = Some(array);
        },
        emit(row: String) => {
            state.give_json(&row)?;
            json::append(&mut state.page.found.rows, &row);
        },
        links() => state.page.found.links.clone(),
        followed_links() => state.page.followed_links().join("\n"),
        drop_links(lines: String) => {
            let dropped = HashSet::<&str>::from_iter(lines.split('\n'));
            state.page.retain_links(|link| !dropped.contains(link));
        },
        follow(reference: String, data: Option<String>, is_next: bool) => follow(state, &reference, data, is_next)?,
        stop_following() => state.page.stop_following(),
        drop_page() => state.page.is_dropped = true,
        select(index: usize, selector: String, is_first: bool) => {
            let (document, scope) = element(state, index)?;
            match document.css(scope, &selector, if is_first { 1 } else { usize::MAX }) {
                Ok(matches) => Vec::from_iter(matches.into_iter().map(Found)),
                Err(QueryError::Selector(message)) => return Err(message.into()),
                Err(QueryError::TooComplex(limit)) => return Err(Halt::Queries(limit).into()),
            }
        },
        name(index: usize) => read(state, index, |document, element| Ok(document.name(element).to_owned()))?,
        text(index: usize) => read(state, index, Document::text)?,
        html(index: usize) => read(state, index, Document::html)?,
        attribute(index: usize, name: String) => read(state, index, |document, it| document.attribute(it, &name))?,
    });
    Ok(())
}

/// The values of a repeated header are joined, as in `fetch`.
pub fn header_pairs(headers: &HeaderMap) -> Vec<Vec<String>> {
    let values = |name| Vec::from_iter(headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())));
    headers.keys().map(|name| vec![name.to_string(), values(name).join(", ")]).collect()
}

fn follow(state: &mut State, reference: &str, data: Option<String>, is_next: bool) -> Result<bool, Fault> {
    state.give_data(data.as_deref())?;
    if reference.len() > budget::HEAD || !state.page.follow(reference, data, is_next).map_err(Halt::Page)? {
        return Ok(false);
    }
    state.budget.give(state.page.added.last().map_or(0, |added| added.url.len()))?;
    if state.page.added.len() > budget::ADDED { Err(Halt::Added.into()) } else { Ok(true) }
}

fn element(state: &State, index: usize) -> Result<(&Document, Element), Fault> {
    let document = state.page.document().map_err(Halt::Page)?;
    Ok((document, document.element(index).ok_or_else(|| String::from("the page has no such element"))?))
}

fn read<T>(
    state: &State,
    index: usize,
    read: impl FnOnce(&Document, Element) -> Result<T, TooComplex>,
) -> Result<T, Fault> {
    let (document, element) = element(state, index)?;
    Ok(read(document, element).map_err(Halt::Queries)?)
}

/// An element crosses as its index in an array, to tell it from a number.
struct Found(Match);

impl<'js> IntoJs<'js> for Found {
    fn into_js(self, ctx: &Ctx<'js>) -> rquickjs::Result<Value<'js>> {
        match self.0 {
            Match::Element(element) => vec![element.index()].into_js(ctx),
            Match::Text(text) => text.into_js(ctx),
            Match::Number(number) => number.into_js(ctx),
            Match::Boolean(boolean) => boolean.into_js(ctx),
        }
    }
}
