//! Just enough HTTP/1.1, since every cycle the server spends is taken from the crawler.

use anyhow::{Result, ensure};

use super::pages::append;

const MAX_REQUEST_BYTES: usize = 64 << 10;

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub host: &'a str,
    pub body: &'a [u8],
    pub is_last: bool,
    /// Of head and body together.
    pub length: usize,
}

impl<'a> Request<'a> {
    /// None until the whole request is there.
    pub fn parse(input: &'a [u8]) -> Result<Option<Self>> {
        ensure!(input.len() <= MAX_REQUEST_BYTES, "the request is too long");
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head_length) = head.parse(input)? else { return Ok(None) };
        let header = |name| {
            let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
            str::from_utf8(found.value).ok()
        };
        let body_length = header("content-length").map_or(Ok(0), str::parse)?;
        Ok(input[head_length..].get(..body_length).map(|body| Self {
            method: head.method.unwrap_or_default(),
            path: head.path.unwrap_or_default(),
            host: header("host").unwrap_or_default(),
            body,
            is_last: head.version == Some(0) || header("connection").is_some_and(|it| it.eq_ignore_ascii_case("close")),
            length: head_length + body_length,
        }))
    }
}

pub fn write_head(out: &mut Vec<u8>, status: &str, content_type: &str, length: usize) {
    append(out, ["HTTP/1.1 ", status, "\r\nContent-Type: ", content_type]);
    append(out, ["\r\nContent-Length: ", itoa::Buffer::new().format(length), "\r\n\r\n"]);
}

pub fn write_response(out: &mut Vec<u8>, status: &str, content_type: &str, body: &str) {
    write_head(out, status, content_type, body.len());
    append(out, [body]);
}
