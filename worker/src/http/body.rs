//! Reading and decoding bodies, always under a cap.

use std::{io::Read, time::Duration};

use bytes::{Bytes, BytesMut};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, header::CONTENT_ENCODING};
use reqwest::Response;
use trawlnet_extract::Media;
use trawlnet_proto::{Failure, FailureKind};

use super::{failure, headers};

pub const CODINGS: &str = "gzip, deflate, br, zstd";
const MAX_CODINGS: usize = 4;
/// An unwanted body is read anyway if that is cheaper than a new connection.
const WORTH_DRAINING: usize = 64 << 10;
const DRAIN_PATIENCE: Duration = Duration::from_millis(250);
/// MIME Sniffing's resource header.
const SNIFF_BYTES: usize = 1445;

/// Reads past `limit` by at most one chunk. Also says whether the end was reached.
pub async fn read_up_to(response: &mut Response, limit: usize) -> Result<(Bytes, bool), Failure> {
    let start = response.chunk().await.map_err(failure::classify)?.unwrap_or_default();
    read_on(response, start, limit).await
}

async fn read_on(response: &mut Response, start: Bytes, limit: usize) -> Result<(Bytes, bool), Failure> {
    // A declared length is only a claim, so it reserves a bounded amount.
    let rest = response.content_length().map_or(0, |rest| rest.min(limit.min(1 << 20) as u64) as usize);
    let mut joined = BytesMut::new();
    let is_whole = loop {
        if joined.len().max(start.len()) > limit {
            break false;
        }
        let Some(chunk) = response.chunk().await.map_err(failure::classify)? else { break true };
        if joined.is_empty() {
            joined.reserve(start.len() + rest.max(chunk.len()));
            joined.extend_from_slice(&start);
        }
        joined.extend_from_slice(&chunk);
    };
    Ok((if joined.is_empty() { start } else { joined.freeze() }, is_whole))
}

/// The whole body, still encoded; or `None` if sniffing its start shows that it is no page.
pub async fn read_page(response: &mut Response, max_body: usize, must_sniff: bool) -> Result<Option<Bytes>, Failure> {
    let mut start = Bytes::new();
    if must_sniff && !is_encoded(response.headers()) {
        let is_whole;
        (start, is_whole) = read_up_to(response, SNIFF_BYTES).await?;
        if !is_whole && Media::sniff(&start) == Media::Other {
            return Ok(None);
        }
    }
    if response.content_length().is_some_and(|rest| rest > max_body as u64) {
        return Err(failure::too_large(max_body));
    }
    let read =
        if start.is_empty() { read_up_to(response, max_body).await } else { read_on(response, start, max_body).await };
    match read? {
        (raw, true) => Ok(Some(raw)),
        (_, false) => Err(failure::too_large(max_body)),
    }
}

/// Gets rid of a body, and returns its size if that can be known.
pub async fn discard(response: &mut Response) -> Option<u64> {
    let declared = headers::declared_length(response.headers());
    if declared.is_some_and(|length| length > WORTH_DRAINING as u64) {
        return declared;
    }
    match tokio::time::timeout(DRAIN_PATIENCE, read_up_to(response, WORTH_DRAINING)).await {
        Ok(Ok((body, true))) => Some(body.len() as u64),
        _ => declared,
    }
}

pub fn is_encoded(headers: &HeaderMap) -> bool {
    headers.contains_key(CONTENT_ENCODING)
}

/// Undoes the content codings, and cuts the result one byte past `limit`. Like a browser, it takes
/// a coding that it does not know for a mistake and leaves the body alone.
pub fn decode(mut body: Bytes, headers: &HeaderMap, limit: usize, is_whole: bool) -> Result<Bytes, Failure> {
    let declared: Vec<_> = headers::all(headers, &CONTENT_ENCODING).map(|value| value.to_ascii_lowercase()).collect();
    for coding in declared.iter().flat_map(|value| value.split(',')).rev().take(MAX_CODINGS) {
        let encoded = &body[..];
        let decoder: Box<dyn Read> = match coding.trim() {
            _ if encoded.is_empty() || encoded.len() > limit && is_whole => break,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(encoded)),
            "deflate" if has_zlib_header(encoded) => Box::new(ZlibDecoder::new(encoded)),
            "deflate" => Box::new(DeflateDecoder::new(encoded)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(encoded, 4096)),
            "zstd" => Box::new(zstd_decoder(encoded).map_err(|error| damaged(coding, &error))?),
            _ => continue,
        };
        let mut decoded = Vec::new();
        let result = decoder.take(limit as u64 + 1).read_to_end(&mut decoded);
        if let Some(error) = result.err().filter(|_| is_whole) {
            return Err(damaged(coding, &error));
        }
        body = decoded.into();
    }
    body.truncate(limit + 1);
    Ok(body)
}

fn has_zlib_header(data: &[u8]) -> bool {
    matches!(data, &[method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

/// RFC 9659 limits the window to 8 MB, which a site could otherwise make us allocate by the hundred.
fn zstd_decoder(data: &[u8]) -> std::io::Result<impl Read> {
    let mut decoder = zstd::Decoder::with_buffer(data)?;
    decoder.window_log_max(23).map(|()| decoder)
}

fn damaged(coding: &str, error: &std::io::Error) -> Failure {
    Failure::new(FailureKind::Decode, format!("the body is not valid {}: {error}", coding.trim()))
}
