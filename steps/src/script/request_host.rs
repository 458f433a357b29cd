//! The native side of `js/request.js`.

use http::header::{CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use rquickjs::Object;
use rquickjs::convert::List;
use trawlnet_extract::as_link;
use url::Url;

use super::budget;
use super::host::{Host, at_most, natives};
use super::page_host::header_pairs;

pub fn install(object: &Object<'_>, host: &Host) -> rquickjs::Result<()> {
    natives!(object, host, _, {
        check_header(name: String, value: String) => drop(header(&name, &value)?),
    });
    natives!(object, host, state, {
        request_url() => state.request.url.to_string(),
        set_request_url(reference: String) => state.request.url = url(&state.request.url, &reference)?,
        method() => state.request.method.to_string(),
        set_method(name: String) => state.request.method = method(&name)?,
        request_headers() => header_pairs(&state.request.headers),
        set_request_headers(pairs: Vec<List<(String, String)>>) => state.request.headers = headers(&pairs)?,
        request_body() => state.request.body.as_deref().map(|body| String::from_utf8_lossy(body).into_owned()),
        set_request_body(body: Option<String>) => {
            state.budget.give(body.as_ref().map_or(0, String::len))?;
            state.request.body = body.map(Into::into);
        },
        request_data() => state.request.data.clone(),
        set_request_data(data: Option<String>) => {
            state.give_data(data.as_deref())?;
            state.request.data = data;
        },
        drop_request() => state.request.is_dropped = true,
    });
    Ok(())
}

fn url(base: &Url, reference: &str) -> Result<Url, String> {
    at_most(budget::HEAD, "the URL", reference.len())?;
    let url = base.join(reference).ok().and_then(as_link).and_then(|link| link.parse().ok());
    url.ok_or_else(|| format!("cannot request {reference:?}; give an http or https URL"))
}

fn method(name: &str) -> Result<Method, String> {
    let method = name.to_ascii_uppercase().parse().ok().filter(|method| name.len() <= 32 && method != Method::CONNECT);
    method.ok_or_else(|| format!("cannot use the method {name:?}; write one such as \"POST\""))
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let name: HeaderName =
        name.parse().map_err(|_| format!("cannot name a header {name:?}; use letters, digits and hyphens"))?;
    if [CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING].contains(&name) {
        return Err(format!("the header {name} follows from the request's URL and body; leave it out"));
    }
    let value = value.parse().map_err(|_| format!("the header {name} has a control character; remove it"))?;
    Ok((name, value))
}

fn headers(pairs: &[List<(String, String)>]) -> Result<HeaderMap, String> {
    let size = pairs.iter().map(|List((name, value))| name.len() + value.len() + ": \r\n".len()).sum();
    at_most(budget::HEAD, "the list of headers", size)?;
    pairs.iter().map(|List((name, value))| header(name, value)).collect()
}
