//! The values of flags, as people type them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bytesize::ByteSize;
use trawlnet_extract::Field;
use trawlnet_proto::{Header, Resolve};

use crate::{
    error::Error,
    lines::{self, uncommented},
};

type Parsed<T> = Result<T, String>;

/// A bare number is seconds.
pub fn duration(text: &str) -> Parsed<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or_else(|| "write a duration like 500ms, 2s or 5m".into())
}

/// Requests a second, as the time between two.
pub fn rate(text: &str) -> Parsed<Duration> {
    let per_second = text.trim_end_matches("/s").parse::<f64>().ok().filter(|&rate| rate > 0.0);
    per_second
        .and_then(|rate| Duration::try_from_secs_f64(1.0 / rate).ok())
        .ok_or_else(|| "write requests a second, like 50 or 0.5".into())
}

pub fn name(text: &str) -> Parsed<String> {
    trawlnet_shared::spec::check_name(text).map(|()| text.into())
}

/// Where to listen, as `HOST:PORT`. A bare port is on loopback.
pub fn listening_address(text: &str) -> Parsed<String> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
    let port = port.parse::<u16>().ok().filter(|_| !host.is_empty() && !host.contains('/'));
    port.map(|port| format!("{host}:{port}")).ok_or_else(|| "write it like 7700 or 127.0.0.1:7700".into())
}

/// An empty one is not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// One that came from a file may end in a line break, and a blank one is none.
pub fn token(text: Option<String>) -> Option<String> {
    text.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// A path in a project file or a library's option, where no shell reads its `~/`.
pub fn path_from(folder: &Path, text: &str) -> PathBuf {
    text.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| folder.join(text), |(rest, home)| home.join(rest))
}

pub fn read_file(flag: &str, path: &Path) -> Result<Vec<u8>, Error> {
    match std::fs::read(path) {
        Ok(content) if content.is_empty() => Err(Error::Usage(format!("{flag} {} is empty", path.display()))),
        read => read.map_err(|error| Error::Usage(format!("cannot read {flag} {}: {error}", path.display()))),
    }
}

pub fn size(text: &str) -> Parsed<u64> {
    text.parse::<ByteSize>().map(|size| size.0).map_err(|_| "write a size like 500KB or 32MiB".into())
}

pub fn field(text: &str) -> Parsed<(String, Field)> {
    let is_name = |name: &str| !name.trim().is_empty() && !name.contains(['[', '(']);
    let (name, selector) =
        text.split_once('=').filter(|(name, _)| is_name(name)).ok_or("write NAME=CSS, like price=.price")?;
    Ok((name.trim().into(), selector.trim().parse::<Field>().map_err(|error| error.to_string())?))
}

/// A pattern that can match nothing is refused, because it would silently do the opposite of its job.
pub fn glob(text: &str) -> Parsed<String> {
    let (start, is_open) = text.split_once('*').map_or((text, false), |(start, _)| (start, true));
    let fits = |opening: &str| start.starts_with(opening) || is_open && opening.starts_with(start);
    let is_regex = text.contains(['^', '$', '\\']) || text.contains(".*");
    match ["/", "http://", "https://"].into_iter().any(fits) {
        true => Ok(text.into()),
        false if is_regex => Err("it can match no URL; write a glob, like '/books/*', not a regular expression".into()),
        false => Err(format!(
            "it can match no URL; start it with / for a path, or with *, like '*{}*'",
            text.trim_end_matches('*')
        )),
    }
}

pub fn resolve(text: &str) -> Parsed<Resolve> {
    const FORM: &str = "write HOST=IP, like site.test=127.0.0.1 or '*.site.test=127.0.0.1'";
    let (pattern, address) = text.split_once('=').ok_or(FORM)?;
    let (wildcard, name) = pattern.strip_prefix("*.").map_or(("", pattern), |name| ("*.", name));
    let host = if name == "*" { name.into() } else { format!("{wildcard}{}", host(name).ok_or(FORM)?) };
    Ok(Resolve { host, address: address.trim_matches(['[', ']']).into() })
}

/// `[HOST[:PORT]=]NAME: VALUE`. The error never quotes the text, which is a secret.
pub fn header(text: &str) -> Parsed<Header> {
    const FORM: &str = "a --header is malformed; write it like 'Name: value' or 'host.example=Name: value'";
    let (host, line) = addressed(text, |line| line.contains(':'));
    let (name, value) = line.split_once(':').ok_or(FORM)?;
    Ok(Header { host, name: name.trim().into(), value: value.trim().into() })
}

/// Splits `HOST[:PORT]=` off, if what follows can stand alone. The host is empty otherwise.
pub fn addressed(text: &str, can_stand_alone: impl Fn(&str) -> bool) -> (String, &str) {
    let split = text.split_once('=').filter(|(_, rest)| can_stand_alone(rest));
    split.and_then(|(to, rest)| Some((authority(to)?, rest))).unwrap_or((String::new(), text))
}

/// Puts each `${NAME}`'s variable in its place, which keeps a secret out of the process list.
pub fn with_variables(mut text: &str) -> Parsed<String> {
    let mut whole = String::new();
    while let Some((before, name, after)) =
        text.split_once("${").and_then(|(before, rest)| rest.split_once('}').map(|(name, after)| (before, name, after)))
    {
        let value = variable(name).ok_or_else(|| format!("the variable {name} is not set; export it"))?;
        whole.extend([before, value.trim_end_matches(['\r', '\n'])]);
        text = after;
    }
    Ok(whole + text)
}

/// A flag's values, where `@FILE` stands for one on each line of that file.
pub fn each<T>(flag: &str, given: &[String], parse: impl Fn(&str) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut found = Vec::new();
    for text in given {
        let Some(path) = text.strip_prefix('@') else {
            found.push(parse(text.trim()).map_err(|problem| format!("{flag}: {problem}"))?);
            continue;
        };
        let parse_line = |line: &str| Some(uncommented(line)).filter(|text| !text.is_empty()).map(&parse).transpose();
        let listed = lines::parse_each(flag, path.as_ref(), parse_line)?;
        if listed.is_empty() {
            return Err(format!("{flag} {path} lists nothing"));
        }
        found.extend(listed);
    }
    Ok(found)
}

/// People also write one as `.a.example`, `*.a.example` or its home page's URL.
pub fn domain(text: &str) -> Parsed<String> {
    let name = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    let found = host(name.trim_start_matches(['*', '.'])).filter(|name| !name.contains([',', ';', '"', '*']));
    found.ok_or_else(|| format!("{text:?} is not a domain; write it like a.example"))
}

pub fn host(text: &str) -> Option<String> {
    url::Host::parse(text.trim_end_matches('.')).ok().map(|host| host.to_string())
}

fn authority(text: &str) -> Option<String> {
    match text.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse::<u16>().ok()?))) {
        Some((name, port)) => Some(format!("{}:{port}", host(name)?)),
        None => host(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_name_its_host() {
        for (text, parts) in [
            ("Cookie: a=b: c", ["", "Cookie", "a=b: c"]),
            ("Cookie:a=b:c", ["", "Cookie", "a=b:c"]),
            ("A.test=Cookie: a=b", ["a.test", "Cookie", "a=b"]),
            ("[::1]:81=X-Key:1", ["[::1]:81", "X-Key", "1"]),
        ] {
            let Header { host, name, value } = header(text).unwrap();
            assert_eq!([host, name, value], parts);
        }
    }

    #[test]
    fn globs_that_cannot_match_are_refused() {
        assert!(["/a", "*.pdf", "http*", "https://a.test/*"].iter().all(|text| glob(text).is_ok()));
        assert!(["docs/*", ".pdf", "a.test/*", "http", ""].iter().all(|text| glob(text).is_err()));
    }
}
