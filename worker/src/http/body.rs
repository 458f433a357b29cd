//! Content codings, always undone under a cap.

use std::io::Read;

use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, header::CONTENT_ENCODING};
use trawlnet_proto::{Failure, FailureKind};

use super::headers;

pub const CODINGS: &str = "gzip, deflate, br, zstd";
const MAX_CODINGS: usize = 4;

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
