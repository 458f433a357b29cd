//! Resolves the references that need no escaping or normalising by copying bytes, several times faster than
//! `Url::join` and with the same result. It declines all others.

use url::{Position, Url};

use super::is_http;

pub(super) struct PlainJoin<'a> {
    /// Scheme, host and port. `None` where even a relative reference gives no link, or one with userinfo.
    origin: Option<&'a str>,
    /// The base's path, up to and including its last slash.
    folder: &'a str,
    /// The url crate keeps a segment such as `c:` from being removed by `..`.
    can_climb: bool,
}

impl<'a> PlainJoin<'a> {
    pub fn new(base: &'a Url) -> Self {
        let has_userinfo = !base[Position::BeforeUsername..Position::BeforeHost].is_empty();
        let folder = base.path().trim_end_matches(|c| c != '/');
        PlainJoin {
            origin: (is_http(base) && !has_userinfo).then(|| &base[..Position::BeforePath]),
            folder,
            can_climb: !folder.bytes().any(|byte| byte == b':' || byte == b'|'),
        }
    }

    /// Appends the absolute URL and returns true, or appends nothing.
    pub fn write(&self, reference: &[u8], out: &mut String) -> bool {
        let Some(parts) = self.parts(reference) else { return false };
        parts.iter().for_each(|part| out.push_str(part));
        true
    }

    fn parts<'r>(&'r self, reference: &'r [u8]) -> Option<[&'r str; 3]> {
        if !reference.iter().fold(true, |plain, &byte| plain & IS_PLAIN[usize::from(byte)]) {
            return None;
        }
        let reference = str::from_utf8(reference).ok()?;
        let (parts, unchecked) = if let Some(rest) = strip_http_scheme(reference) {
            let (host, path) = rest.split_at(rest.bytes().position(|byte| byte == b'/')?);
            let is_own = || self.origin == Some(&reference[..reference.len() - path.len()]);
            ((is_own() || is_plain_authority(host)).then_some(["", "", reference])?, path)
        } else {
            match reference.as_bytes() {
                [] | [b'?', ..] | [b'/', b'/', ..] => return None,
                [b'/', ..] => ([self.origin?, "", reference], reference),
                // A colon might end a scheme.
                relative if memchr::memchr(b':', relative).is_some() => return None,
                _ => {
                    let (folder, rest) = self.climb(reference)?;
                    ([self.origin?, folder, rest], rest)
                }
            }
        };
        (!may_have_dot_segment(unchecked.as_bytes())).then_some(parts)
    }

    /// Applies the leading `./` and `../` to the folder.
    fn climb<'r>(&self, reference: &'r str) -> Option<(&'a str, &'r str)> {
        let mut folder = self.folder;
        let mut rest = reference.strip_prefix("./").unwrap_or(reference);
        while let Some(after) = rest.strip_prefix("../") {
            if !self.can_climb {
                return None;
            }
            if let Some(slash) =
                folder.as_bytes()[..folder.len().checked_sub(1)?].iter().rposition(|&byte| byte == b'/')
            {
                folder = &folder[..=slash];
            }
            rest = after;
        }
        Some((folder, rest))
    }
}

/// The bytes that stand for themselves in both a path and a query.
const IS_PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    let mut punctuation: &[u8] = b"!$%&()*+,-./:;=?@[]_~";
    while let [byte, rest @ ..] = punctuation {
        table[*byte as usize] = true;
        punctuation = rest;
    }
    table
};

fn strip_http_scheme(reference: &str) -> Option<&str> {
    reference.strip_prefix("https://").or_else(|| reference.strip_prefix("http://"))
}

/// A port stays as written unless it has a leading zero, or may be the scheme's default.
fn is_plain_authority(authority: &str) -> bool {
    let is_plain_port =
        |port: &str| !port.starts_with(['0', '+']) && port.parse::<u16>().is_ok_and(|port| port != 80 && port != 443);
    match authority.split_once(':') {
        Some((host, port)) => is_plain_domain(host) && is_plain_port(port),
        None => is_plain_domain(authority),
    }
}

/// Lower case, with no Punycode to validate, and no last label that could be read as a number.
fn is_plain_domain(host: &str) -> bool {
    let labels = || host.as_bytes().rsplit(|&byte| byte == b'.');
    host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
        && labels().all(|label| !label.is_empty() && !label.starts_with(b"xn--"))
        && matches!(labels().next(), Some([b'a'..=b'z', ..]))
}

/// A dot may be written `%2e`.
fn may_have_dot_segment(path: &[u8]) -> bool {
    let may_be_dot = |byte: &u8| (*byte == b'.') | (*byte == b'%');
    let Some((first, rest)) = path.split_first() else { return false };
    path.iter().zip(rest).fold(may_be_dot(first), |found, (byte, next)| found | ((*byte == b'/') & may_be_dot(next)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const BASES: &[&str] = &[
        "http://a.test/", "https://a.test/x/y/z.html?q=/1#f", "http://a.test:8080/x//y/", "http://[::1]/x/c:/y",
        "http://a.test/c|/", "https://user:secret@a.test/x/", "ftp://a.test/x/", "mailto:a@a.test", "http://a.test//",
    ];
    #[rustfmt::skip]
    const STARTS: &[&str] = &[
        "", "", "", "/", "//", "./", "../", "../../", "http://", "https://", "http://a.test", "https://a.test/",
        "http://a.test:8080/", "http://b.test/", "http:", "http://b.test:", "https://b.test:44", "http://b.test:6553",
    ];
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a", "b.test", "B", "/", "/", "/", ".", "..", "../", "%2e", "%2E", "%", "?", "=", "&", ":", ":80", "@", "1",
        "0x1", "0", "3", "80", "+", "-", "xn--", "c:", "é",
    ];

    #[test]
    fn agrees_with_url_join() {
        let mut rng = fastrand::Rng::with_seed(1);
        let bases: Vec<Url> = BASES.iter().map(|base| base.parse().unwrap()).collect();
        let mut accepted = 0;
        for _ in 0..200_000 {
            let base = rng.choice(&bases).unwrap();
            let mut reference = rng.choice(STARTS).unwrap().to_string();
            for _ in 0..rng.usize(..7) {
                match rng.u8(..10) {
                    0 => reference.push(rng.char('\0'..='\x7F')),
                    _ => reference.push_str(rng.choice(PIECES).unwrap()),
                }
            }
            let mut written = String::new();
            if PlainJoin::new(base).write(reference.as_bytes(), &mut written) {
                accepted += 1;
                let mut expected = String::new();
                crate::links::write_link(base.join(&reference).ok(), &mut expected);
                assert_eq!(written, expected, "{reference:?} against {base}");
            } else {
                assert_eq!(written, "");
            }
        }
        assert!(accepted > 30_000, "only {accepted} references were plain");
    }
}
