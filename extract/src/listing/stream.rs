//! A listing's text, a window at a time, so that memory does not follow its size.

use std::io::{BufRead, Cursor, Read};

use encoding_rs::Decoder;
use flate2::bufread::MultiGzDecoder;

use super::{GZIP_MAGIC, MAX_BYTES};
use crate::charset;
use crate::limits::Limit;

/// The first also settles the encoding.
const WINDOW_BYTES: usize = 1 << 20;

pub(super) struct Stream<'a> {
    source: Box<dyn Read + 'a>,
    content_type: Option<&'a str>,
    decoder: Option<Decoder>,
    pub bytes_read: usize,
}

impl<'a> Stream<'a> {
    pub fn new(mut body: impl BufRead + 'a, content_type: Option<&'a str>) -> Self {
        let magic = read_up_to(&mut body, GZIP_MAGIC.len());
        let is_gzip = magic == GZIP_MAGIC;
        let body = Cursor::new(magic).chain(body);
        let source: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(body)) } else { Box::new(body) };
        // A header describes the gzip file, and not the text within.
        Self { source, content_type: content_type.filter(|_| !is_gzip), decoder: None, bytes_read: 0 }
    }

    /// `take` is given the text so far, and whether that is the last. It returns how much it is done with.
    pub fn windows(&mut self, mut take: impl FnMut(&str, bool) -> Result<usize, Limit>) -> Result<(), Limit> {
        let mut text = String::new();
        loop {
            // Doubling keeps the time linear where little is taken.
            let wanted = WINDOW_BYTES.max(text.len()).min(MAX_BYTES + 1 - self.bytes_read);
            let bytes = read_up_to(&mut self.source, wanted);
            self.bytes_read += bytes.len();
            if self.bytes_read > MAX_BYTES {
                return Ok(());
            }
            let is_last = bytes.len() < wanted;
            let encoding = || charset::of_listing(&bytes, self.content_type, is_last).new_decoder();
            let decoder = self.decoder.get_or_insert_with(encoding);
            text.reserve(decoder.max_utf8_buffer_length(bytes.len()).expect("a window is small"));
            _ = decoder.decode_to_string(&bytes, &mut text, is_last);
            let taken = take(&text, is_last)?;
            if is_last {
                return Ok(());
            }
            text.drain(..taken);
        }
    }
}

/// A source that fails has ended: what came before still counts.
pub(super) fn read_up_to(source: impl Read, limit: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.take(limit as u64).read_to_end(&mut bytes).ok();
    bytes
}
