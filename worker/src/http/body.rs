//! Content codings, always undone under a cap.

use std::io::{self, BufRead, BufReader, Read};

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

/// Undoes the content codings as the body is read. Like a browser, it takes a coding that it does not
/// know for a mistake and leaves the body alone.
pub fn decoder<'b>(body: impl BufRead + 'b, headers: &HeaderMap) -> io::Result<Box<dyn BufRead + 'b>> {
    let declared: Vec<_> = headers::all(headers, &CONTENT_ENCODING).map(|value| value.to_ascii_lowercase()).collect();
    let mut body: Box<dyn BufRead> = Box::new(body);
    for coding in declared.iter().flat_map(|value| value.split(',')).rev().take(MAX_CODINGS) {
        let start = body.fill_buf()?;
        let decoded: Box<dyn Read> = match coding.trim() {
            _ if start.is_empty() => break,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
            "deflate" if has_zlib_header(start) => Box::new(ZlibDecoder::new(body)),
            "deflate" => Box::new(DeflateDecoder::new(body)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(body, 4096)),
            "zstd" => Box::new(zstd_decoder(body)?),
            _ => continue,
        };
        body = Box::new(BufReader::new(decoded));
    }
    Ok(body)
}

/// The same at once, cut one byte past `limit`. Of a body that is not whole, it gives what it can.
pub fn decode(body: &Bytes, headers: &HeaderMap, limit: usize, is_whole: bool) -> Result<Bytes, Failure> {
    if !is_encoded(headers) {
        return Ok(body.slice(..body.len().min(limit + 1)));
    }
    let mut decoded = Vec::new();
    match decoder(&body[..], headers).and_then(|body| body.take(limit as u64 + 1).read_to_end(&mut decoded)) {
        Err(error) if is_whole => Err(damaged(headers, &error)),
        _ => Ok(decoded.into()),
    }
}

fn has_zlib_header(data: &[u8]) -> bool {
    matches!(data, &[method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

/// RFC 9659 limits the window to 8 MB, which a site could otherwise make us allocate by the hundred.
fn zstd_decoder(data: impl BufRead) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::with_buffer(data)?;
    decoder.window_log_max(23).map(|()| decoder)
}

pub fn damaged(headers: &HeaderMap, error: &io::Error) -> Failure {
    let codings = Vec::from_iter(headers::all(headers, &CONTENT_ENCODING)).join(", ").to_ascii_lowercase();
    Failure::new(FailureKind::Decode, format!("the body is not valid {codings}: {error}"))
}
