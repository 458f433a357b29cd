//! A session's scripts and style sheets, so that a site's bundle is not fetched for each page.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use bytes::Bytes;
use hashlink::LinkedHashMap;
use http::{
    HeaderName, HeaderValue, Method, Request, Response, StatusCode, Uri,
    header::{CACHE_CONTROL, ORIGIN, SET_COOKIE, VARY},
};

const MAX_BYTES: usize = 32 << 20;
const MAX_ENTRIES: usize = 1024;
/// For a response that gives no `max-age`.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);

/// With the `Origin`, which a server may echo in its CORS headers.
type Key = (Uri, Option<HeaderValue>);

/// The least recently used first.
#[derive(Default)]
pub struct Cache(Mutex<LinkedHashMap<Key, Entry>>);

struct Entry {
    response: Response<Bytes>,
    expires: Instant,
}

impl Cache {
    pub async fn get_or_fetch<F: Future<Output = Option<Response<Bytes>>>>(
        &self,
        request: Request<Bytes>,
        fetch: impl FnOnce(Request<Bytes>) -> F,
    ) -> Option<Response<Bytes>> {
        if request.method() != Method::GET {
            return fetch(request).await;
        }
        let key = (request.uri().clone(), request.headers().get(ORIGIN).cloned());
        if let Some(entry) = self.0.lock().unwrap().to_back(&key).filter(|entry| entry.expires > Instant::now()) {
            return Some(entry.response.clone());
        }
        let response = fetch(request).await?;
        if let Some(lifetime) = lifetime(&response) {
            let mut entries = self.0.lock().unwrap();
            entries.insert(key, Entry { response: response.clone(), expires: Instant::now() + lifetime });
            let mut bytes: usize = entries.values().map(|entry| entry.response.body().len()).sum();
            while (bytes > MAX_BYTES || entries.len() > MAX_ENTRIES)
                && let Some((_, oldest)) = entries.pop_front()
            {
                bytes -= oldest.response.body().len();
            }
        }
        Some(response)
    }
}

/// `None` if the next page might get another answer.
fn lifetime(response: &Response<Bytes>) -> Option<Duration> {
    let items = |name: HeaderName| {
        let lines = response.headers().get_all(name).into_iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(|line| line.split(',')).map(|item| item.trim().to_ascii_lowercase())
    };
    let is_reusable = response.status() == StatusCode::OK
        && response.body().len() <= MAX_BYTES / 2
        && !response.headers().contains_key(SET_COOKIE)
        && items(VARY).all(|name| matches!(&*name, "accept-encoding" | "origin" | "user-agent"))
        && !items(CACHE_CONTROL).any(|rule| matches!(&*rule, "no-store" | "no-cache"));
    let max_age = items(CACHE_CONTROL).find_map(|rule| rule.strip_prefix("max-age=")?.parse::<u32>().ok());
    let lifetime = max_age.map_or(DEFAULT_LIFETIME, |seconds| Duration::from_secs(seconds.into()));
    (is_reusable && !lifetime.is_zero()).then_some(lifetime)
}
