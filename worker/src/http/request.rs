//! What a request carries, and to whom.

use http::{
    HeaderMap, HeaderName, HeaderValue, Method,
    header::{COOKIE, REFERER},
};
use reqwest::Request;
use trawlnet_proto::{Access, Task, Trust};
use trawlnet_shared::{spec::PARENT_AS_REFERER, urls::Parts};
use url::Url;

pub struct Requests {
    /// Each with the host that alone gets it, or an empty one for the seeds' origins.
    headers: Vec<(String, HeaderName, HeaderValue)>,
    fixed_referer: Option<String>,
}

impl Requests {
    pub fn new(access: &Access) -> Self {
        let headers = access.headers.iter().filter_map(|header| {
            let mut value = HeaderValue::from_str(&header.value).ok()?;
            value.set_sensitive(true);
            Some((header.host.clone(), header.name.parse().ok()?, value))
        });
        let fixed_referer =
            Some(access.referer.clone()).filter(|referer| !["", PARENT_AS_REFERER].contains(&&**referer));
        Self { headers: headers.collect(), fixed_referer }
    }

    pub fn build(&self, url: Url, task: &Task, cookies: Option<&str>) -> Request {
        let mut headers = HeaderMap::new();
        for (_, name, value) in self.headers.iter().filter(|(host, ..)| is_addressed(host, &url, task.trust())) {
            headers.append(name, value.clone());
        }
        if let Some(cookies) = cookies {
            let given = headers.get(COOKIE).map_or(Vec::new(), |given| [given.as_bytes(), b"; "].concat());
            headers.extend(
                HeaderValue::from_bytes(&[&given, cookies.as_bytes()].concat()).ok().map(|value| (COOKIE, value)),
            );
        }
        let referer = self.fixed_referer.as_deref().or_else(|| as_referer(task.parent.as_ref()?, url.as_str()));
        if let Some(value) = referer.and_then(|referer| HeaderValue::from_str(referer).ok()) {
            headers.entry(REFERER).or_insert(value);
        }
        let mut request = Request::new(Method::GET, url);
        *request.headers_mut() = headers;
        request
    }
}

/// Browsers' default policy, `strict-origin-when-cross-origin`: a path may hold a secret.
fn as_referer<'p>(parent: &'p str, url: &str) -> Option<&'p str> {
    let origin = Parts::of(parent).origin;
    if origin == Parts::of(url).origin {
        return Some(parent);
    }
    parent.get(..=origin.len()).filter(|_| url.starts_with("https:") || !parent.starts_with("https:"))
}

/// A header that names a host goes to that host as a seed spells it, or else only over https on
/// the default port. One that names a port too goes to that port.
fn is_addressed(host: &str, url: &Url, trust: Trust) -> bool {
    let is_safe = trust != Trust::None || url.scheme() == "https" && url.port().is_none();
    match host {
        "" => trust != Trust::None,
        _ if url.host_str() == Some(host) => is_safe,
        _ => {
            url.host_str().zip(url.port_or_known_default()).is_some_and(|(name, port)| host == format!("{name}:{port}"))
        }
    }
}
