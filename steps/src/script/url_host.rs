//! The native side of `js/url.js`.

use rquickjs::Object;
use rquickjs::convert::List;
use url::{Url, form_urlencoded, quirks};

use super::budget;
use super::host::{Host, at_most, natives};

/// Bytes of a query or form, each pair of which takes many times its size.
const FORM: usize = 1 << 20;

pub fn install(object: &Object<'_>, host: &Host) -> rquickjs::Result<()> {
    natives!(object, host, _, {
        parse_url(reference: String, base: Option<String>) => parse(&reference, base.as_deref()).map(String::from),
        url_part(href: String, part: String) => parse(&href, None).map(|url| get(&url, &part)),
        with_url_part(href: String, part: String, value: String) => {
            at_most(budget::HEAD, "the URL", href.len() + value.len())?;
            parse(&href, None).map(|url| String::from(set(url, &part, &value)))
        },
        parse_form(query: String) => {
            at_most(FORM, "the query", query.len())?;
            Vec::from_iter(form_urlencoded::parse(query.as_bytes()).into_owned().map(List))
        },
        encode_form(text: String) => {
            at_most(FORM, "a parameter", text.len())?;
            String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()))
        },
    });
    Ok(())
}

fn parse(reference: &str, base: Option<&str>) -> Option<Url> {
    if reference.len().max(base.map_or(0, str::len)) > budget::HEAD {
        return None;
    }
    let base = base.map(Url::parse).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(reference).ok()
}

fn get(url: &Url, part: &str) -> String {
    let read = match part {
        "origin" => return quirks::origin(url),
        "protocol" => quirks::protocol,
        "username" => quirks::username,
        "password" => quirks::password,
        "host" => quirks::host,
        "hostname" => quirks::hostname,
        "port" => quirks::port,
        "pathname" => quirks::pathname,
        "search" => quirks::search,
        _ => quirks::hash,
    };
    read(url).into()
}

/// As in a browser, a value that does not fit changes nothing.
fn set(mut url: Url, part: &str, value: &str) -> Url {
    match part {
        "protocol" => _ = quirks::set_protocol(&mut url, value),
        "username" => _ = quirks::set_username(&mut url, value),
        "password" => _ = quirks::set_password(&mut url, value),
        "host" => _ = quirks::set_host(&mut url, value),
        "hostname" => _ = quirks::set_hostname(&mut url, value),
        "port" => _ = quirks::set_port(&mut url, value),
        "pathname" => quirks::set_pathname(&mut url, value),
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ => {}
    }
    url
}
