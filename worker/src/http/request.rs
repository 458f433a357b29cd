//! What a request carries, and to whom.

use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request,
    header::{COOKIE, REFERER},
};
use trawlnet_proto::{Access, Task, Trust};
use trawlnet_shared::{spec::PARENT_AS_REFERER, urls::Parts};
use url::Url;

use super::content::Content;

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

    /// `wanted` is the request as steps have left it, if there are any.
    pub fn build(
        &self,
        url: &Url,
        task: &Task,
        cookies: Option<&str>,
        wanted: Option<&trawlnet_steps::Request>,
    ) -> Request<Content> {
        let mut request = Request::default();
        *request.method_mut() = wanted.map_or(Method::GET, |wanted| wanted.method.clone());
        if let Some(value) = cookies.and_then(|cookies| HeaderValue::from_bytes(cookies.as_bytes()).ok()) {
            request.headers_mut().insert(COOKIE, value);
        }
        self.add_own_headers(&mut request, url, task.trust());
        if let Some(wanted) = wanted {
            request.headers_mut().extend(wanted.headers.clone());
        }
        let referer = self.fixed_referer.as_deref().or_else(|| as_referer(task.parent.as_ref()?, &task.url));
        if let Some(value) = referer.and_then(|referer| HeaderValue::from_str(referer).ok()) {
            request.headers_mut().entry(REFERER).or_insert(value);
        }
        request
    }

    /// The user's take the place of any of their names, but for cookies, which they come before. Returns whether
    /// there were any.
    pub fn add_own_headers(&self, request: &mut Request<Content>, url: &Url, trust: Trust) -> bool {
        let own = self.headers.iter().filter(|(host, ..)| is_addressed(host, url, trust));
        let mut own = HeaderMap::from_iter(own.map(|(_, name, value)| (name.clone(), value.clone())));
        if let Some((given, others)) = own.get(COOKIE).zip(request.headers().get(COOKIE)) {
            let joined = HeaderValue::from_bytes(&[given.as_bytes(), b"; ", others.as_bytes()].concat());
            own.extend(joined.ok().map(|joined| (Some(COOKIE), joined)));
        }
        let has_any = !own.is_empty();
        request.headers_mut().extend(own);
        has_any
    }
}

/// Browsers' default policy, `strict-origin-when-cross-origin`: a path may hold a secret.
fn as_referer<'p>(parent: &'p str, url: &str) -> Option<&'p str> {
    let origin = Parts::of(parent).origin;
    if origin == Parts::of(url).origin {
        return Some(trawlnet_shared::urls::without_route(parent));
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
