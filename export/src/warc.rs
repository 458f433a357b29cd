//! WARC 1.1. Compressed, each record is a gzip member of its own, so that replay tools can seek to it.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use flate2::{Compression, write::GzEncoder};
use http::{HeaderName, StatusCode};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use sha1::{Digest, Sha1};
use trawlnet_proto::{Record, unix_ms};
use trawlnet_shared::packed;
use url::Url;
use uuid::Uuid;

use crate::{
    Row, cores,
    format::Sink,
    media,
    stream::{BUFFER_BYTES, DEFLATE_LEVEL},
    table::Time,
};

/// These describe the body as it travelled, and it is stored decoded.
const FRAMING: [&str; 4] = ["content-encoding", "content-length", "transfer-encoding", "trailer"];
const CREDENTIALS: [&str; 7] = [
    "authentication-info",
    "authorization",
    "cookie",
    "proxy-authentication-info",
    "proxy-authorization",
    "set-cookie",
    "set-cookie2",
];
const NOT_IN_URIS: &AsciiSet = &CONTROLS.add(b' ').add(b'<').add(b'>');

pub struct Warc {
    file: BufWriter<File>,
    form: Form,
}

struct Form {
    is_gzipped: bool,
    info_id: String,
}

impl Warc {
    pub fn new(file: File, is_gzipped: bool) -> io::Result<Self> {
        let (mut file, form) = (BufWriter::with_capacity(BUFFER_BYTES, file), Form { is_gzipped, info_id: new_id() });
        let fields = format!(
            "WARC-Type: warcinfo\r\nWARC-Record-ID: {}\r\nWARC-Date: {}\r\nContent-Type: application/warc-fields\r\n",
            form.info_id,
            Time(unix_ms())
        );
        let info = concat!(
            "software: trawlnet/",
            env!("CARGO_PKG_VERSION"),
            "\r\nformat: WARC File Format 1.1\r\n",
            "description: Bodies are stored decoded, with Content-Length to fit. Cookies are left out.\r\n"
        );
        form.write(&fields, [info.as_bytes(), &[]], DEFLATE_LEVEL, &mut file)?;
        file.flush().map(|()| Self { file, form })
    }
}

impl Form {
    fn write_response(&self, record: &Record, out: &mut impl Write) -> io::Result<()> {
        let Some(status) = record.status else { return Ok(()) };
        let body = packed::unpack(&record.body)?;
        let has_none = record.size == Some(0) || record.redirect.is_some() || matches!(status, 204 | 304);
        let fields = format!(
            "WARC-Type: response\r\nWARC-Record-ID: {}\r\nWARC-Warcinfo-ID: {}\r\nWARC-Date: {}\r\n\
             WARC-Target-URI: {}\r\nWARC-Payload-Digest: {}\r\n{}Content-Type: application/http; msgtype=response\r\n",
            new_id(),
            self.info_id,
            Time(record.fetched_at),
            uri(&record.url),
            digest(&[&body]),
            if body.is_empty() && !has_none { "WARC-Truncated: unspecified\r\n" } else { "" },
        );
        let level = if media::is_compressed(&body) { 0 } else { DEFLATE_LEVEL };
        self.write(&fields, [&http_head(record, status, body.len())?, &body], level, out)
    }

    fn write(&self, fields: &str, block: [&[u8]; 2], level: u32, out: &mut impl Write) -> io::Result<()> {
        let (digest, length) = (digest(&block), block[0].len() + block[1].len());
        let head = format!("WARC/1.1\r\n{fields}WARC-Block-Digest: {digest}\r\nContent-Length: {length}\r\n\r\n");
        let parts = [head.as_bytes(), block[0], block[1], b"\r\n\r\n"];
        if !self.is_gzipped {
            return parts.iter().try_for_each(|part| out.write_all(part));
        }
        let mut member = GzEncoder::new(out, Compression::new(level));
        parts.iter().try_for_each(|part| member.write_all(part))?;
        member.finish().map(drop)
    }
}

impl<T: Row> Sink<T> for Warc {
    fn push(&mut self, row: &T) -> io::Result<()> {
        row.as_record().map_or(Ok(()), |record| self.form.write_response(record, &mut self.file))
    }

    fn push_all(&mut self, rows: &[T]) -> io::Result<()> {
        if !self.form.is_gzipped || rows.len() < cores::MIN_SHARE {
            return rows.iter().try_for_each(|row| self.push(row));
        }
        let shares = cores::share(&Vec::from_iter(rows.iter().filter_map(Row::as_record)), |records| {
            let mut members = Vec::new();
            records.iter().try_for_each(|record| self.form.write_response(record, &mut members)).map(|()| members)
        });
        shares.into_iter().try_for_each(|members| self.file.write_all(&members?))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.file.flush()
    }
}

fn http_head(record: &Record, status: u32, length: usize) -> io::Result<Vec<u8>> {
    let known = u16::try_from(status).ok().and_then(|status| StatusCode::from_u16(status).ok());
    let reason = known.and_then(|status| status.canonical_reason()).unwrap_or("Unknown");
    let mut head = format!("HTTP/1.1 {status} {reason}\r\n").into_bytes();
    let mut add = |name: &[u8], value: &[u8]| {
        let value = value.trim_ascii().iter().map(|&byte| if byte.is_ascii_control() { b' ' } else { byte });
        head.extend(name.iter().chain(b": ").copied().chain(value).chain(*b"\r\n"));
    };
    let extras = packed::extras(record)?;
    for (name, value) in packed::headers(&extras) {
        let is_wanted = |name: HeaderName| !FRAMING.contains(&name.as_str()) && !CREDENTIALS.contains(&name.as_str());
        if HeaderName::from_bytes(name).is_ok_and(is_wanted) {
            add(name, value);
        }
    }
    if extras.headers.is_empty() {
        record.content_type.iter().for_each(|media| add(b"Content-Type", media.as_bytes()));
        record.redirect.iter().for_each(|target| add(b"Location", uri(target).as_bytes()));
    }
    write!(head, "Content-Length: {length}\r\n\r\n").map(|()| head)
}

/// Without a login, and with nothing that could end a header.
fn uri(url: &str) -> String {
    let anonymous =
        Url::parse(url).ok().and_then(|mut url| url.set_password(None).and(url.set_username("")).ok().map(|()| url));
    utf8_percent_encode(anonymous.as_ref().map_or(url, Url::as_str), NOT_IN_URIS).to_string()
}

/// SHA-1 in base 32 is what archives' indexes compare.
fn digest(parts: &[&[u8]]) -> String {
    format!("sha1:{}", data_encoding::BASE32.encode(&parts.iter().fold(Sha1::new(), Sha1::chain_update).finalize()))
}

fn new_id() -> String {
    format!("<{}>", Uuid::new_v4().urn())
}
