//! Translates HTTP messages to and from the protocol's Fetch domain.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::{
    HeaderName, HeaderValue, Request, Response,
    header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE},
};
use serde_json::{Value, json};

use crate::cdp::text;

/// They describe the body as it travelled, or a connection that Chromium does not have.
const TRANSPORT_HEADERS: [&str; 4] = ["alt-svc", "content-encoding", "content-length", "transfer-encoding"];
/// They would set the page's cookies twice, start a download, or cost a new process.
const NOT_FOR_NAVIGATION: [&str; 5] =
    ["clear-site-data", "content-disposition", "cross-origin-opener-policy", "location", "set-cookie"];

pub fn request_in(paused: &Value) -> Option<Request<Bytes>> {
    let request = &paused["request"];
    let mut body = Vec::new();
    for part in request["postDataEntries"].as_array().into_iter().flatten() {
        BASE64_STANDARD.decode_vec(text(&part["bytes"]), &mut body).ok()?;
    }
    // Browsers leave these in a URL, but `http` refuses them.
    let url = text(&request["url"]).replace('`', "%60").replace('^', "%5E");
    let mut built = Request::builder().method(text(&request["method"])).uri(url).body(body.into()).ok()?;
    built.headers_mut().extend(request["headers"].as_object()?.iter().filter_map(|(name, value)| {
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(text(value)).ok()?))
    }));
    Some(built)
}

pub fn fulfilment(paused: &Value, response: &Response<Bytes>) -> Value {
    let headers = response.headers().iter().filter(|(name, _)| !TRANSPORT_HEADERS.contains(&name.as_str()));
    let headers = headers
        .map(|(name, value)| json!({ "name": name.as_str(), "value": String::from_utf8_lossy(value.as_bytes()) }));
    let mut fulfilment = json!({
        "requestId": paused["requestId"],
        "responseCode": response.status().as_u16(),
        "responsePhrase": response.status().canonical_reason().unwrap_or("Unknown"),
    });
    fulfilment["responseHeaders"] = headers.collect();
    fulfilment["body"] = BASE64_STANDARD.encode(response.body()).into();
    fulfilment
}

/// The page, as an answer that Chromium is sure to show: 200, HTML, and allowed to run our scripts.
pub fn navigation_response(fetched: &Response<Bytes>) -> Response<Bytes> {
    let lowercase = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
    let mut page = Response::new(fetched.body().clone());
    for (name, value) in fetched.headers() {
        let is_sandbox = name == CONTENT_SECURITY_POLICY && lowercase(value).contains("sandbox");
        if !is_sandbox && !NOT_FOR_NAVIGATION.contains(&name.as_str()) {
            page.headers_mut().append(name, value.clone());
        }
    }
    let declared = fetched.headers().get(CONTENT_TYPE).map(lowercase).unwrap_or_default();
    let essence = if declared.starts_with("application/xhtml+xml") { "application/xhtml+xml" } else { "text/html" };
    let parameters = match declared.split_once(';') {
        Some((_, parameters)) if parameters.contains("charset") => parameters,
        // Chromium never guesses UTF-8. Scripts are read like their page, so an ASCII page's own word counts too.
        _ if str::from_utf8(page.body()).is_ok_and(|html| !html.is_ascii() || !html.contains("charset")) => {
            "charset=utf-8"
        }
        _ => "",
    };
    let content_type = HeaderValue::try_from(format!("{essence};{parameters}"));
    page.headers_mut().insert(CONTENT_TYPE, content_type.unwrap_or(HeaderValue::from_static(essence)));
    page
}
