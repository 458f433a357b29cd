//! What is noted of a response so that a later run can ask whether it has changed.

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, REFRESH, SET_COOKIE},
};
use prost::Message;
use trawlnet_extract::header_forbids_following;
use trawlnet_proto::{Answer, Extraction, Spec, Version};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::headers;

/// A longer header is not noted, since every task for the URL would carry it.
const MAX_HEADER_BYTES: usize = 8 << 10;
const MAX_VALIDATOR_BYTES: usize = 512;

static X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");

/// The request `is_personal` if it had cookies or the user's headers.
pub fn of_headers(headers: &HeaderMap, is_personal: bool) -> Version {
    // Copied, because a slice would keep the connection's whole buffer.
    let validator = |name| {
        let value = headers.get(name).filter(|value| value.len() <= MAX_VALIDATOR_BYTES);
        value.map_or_else(Bytes::new, |value| Bytes::copy_from_slice(value.as_bytes()))
    };
    let says_private = |rules: &str| ["private", "no-store"].iter().any(|word| rules.contains(word));
    Version {
        etag: validator(ETAG),
        last_modified: validator(LAST_MODIFIED),
        refresh: headers::all(headers, &REFRESH).next().filter(|value| value.len() <= MAX_HEADER_BYTES).map(Into::into),
        forbids_following: headers::all(headers, &X_ROBOTS_TAG).any(|tag| header_forbids_following(&tag)),
        is_private: is_personal
            || headers.contains_key(SET_COOKIE)
            || headers::all(headers, &CACHE_CONTROL).any(|rules| says_private(&rules.to_ascii_lowercase())),
        ..Version::default()
    }
}

/// Makes a request conditional. Returns whether it could.
pub fn ask_if_changed(last: &Version, request: &mut HeaderMap) -> bool {
    let conditions = [(IF_NONE_MATCH, &last.etag), (IF_MODIFIED_SINCE, &last.last_modified)];
    let usable = conditions.into_iter().filter(|(_, value)| !value.is_empty() && !last.is_never_cached);
    let headers = usable.filter_map(|(name, value)| Some((name, HeaderValue::from_maybe_shared(value.clone()).ok()?)));
    headers.map(|(name, value)| request.insert(name, value)).count() > 0
}

/// The same bytes under another status or type are another response.
pub fn seed_of_digest(answer: &Answer) -> u64 {
    xxh3_64_with_seed(answer.content_type().as_bytes(), answer.status.into())
}

/// A digest of all that decides what a record makes of a response. A new release may read a page better.
pub fn reading(spec: &Spec) -> u32 {
    let frontier = spec.frontier();
    let extraction = Extraction { seed_columns: Vec::new(), chunk_size: 0, ..spec.extraction().clone() };
    let parts: [&[u8]; 4] = [
        &extraction.encode_to_vec(),
        &[frontier.follow_links, frontier.follow_sitemaps, frontier.follow_feeds].map(u8::from),
        &spec.access().max_body_bytes.to_le_bytes(),
        env!("CARGO_PKG_VERSION").as_bytes(),
    ];
    xxh3_64(&parts.concat()) as u32
}
