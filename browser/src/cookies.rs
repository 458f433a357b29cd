//! Carries the crawl's cookies into a tab, and their changes out.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use url::Url;

use crate::{Result, cdp::text, tab::Target};

#[derive(Clone, Debug, PartialEq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub is_host_only: bool,
    pub path: String,
    pub is_secure: bool,
    pub is_http_only: bool,
    /// In Unix seconds.
    pub expires: Option<i64>,
}

/// Returns the cookies as Chromium holds them: it refuses some, and shortens long lives.
pub async fn install(target: &Target, cookies: &[Cookie]) -> Result<Vec<Cookie>> {
    if cookies.is_empty() {
        return Ok(Vec::new());
    }
    let set = |cookies: &[Cookie]| {
        let cookies: Value = cookies.iter().map(Cookie::to_protocol).collect();
        target.call_context("Storage.setCookies", json!({ "cookies": cookies }))
    };
    // One that Chromium refuses fails them all.
    if set(cookies).await.is_err() {
        for cookie in cookies.chunks(1) {
            let _ = set(cookie).await;
        }
    }
    read(target).await
}

pub async fn read(target: &Target) -> Result<Vec<Cookie>> {
    let reply = target.call_context("Storage.getCookies", json!({})).await?;
    Ok(reply["cookies"].as_array().into_iter().flatten().map(Cookie::from_protocol).collect())
}

/// The `Set-Cookie` lines by which `url` would turn `before` into `after`.
pub fn changes(before: &[Cookie], after: &[Cookie], url: &Url) -> Vec<String> {
    let deleted = before.iter().filter(|old| !after.iter().any(|new| new.identity() == old.identity()));
    let deleted = deleted.map(|old| Cookie { value: String::new(), expires: Some(0), ..old.clone() });
    let changed = after.iter().filter(|new| !before.contains(new)).cloned();
    let host = url.host_str().unwrap_or_default();
    deleted.chain(changed).filter(|cookie| cookie.is_for(host)).map(|cookie| cookie.line()).collect()
}

impl Cookie {
    fn identity(&self) -> (&str, &str, bool, &str) {
        (&self.name, &self.domain, self.is_host_only, &self.path)
    }

    fn is_for(&self, host: &str) -> bool {
        host.strip_suffix(&self.domain).is_some_and(|rest| rest.is_empty() || !self.is_host_only && rest.ends_with('.'))
    }

    fn line(&self) -> String {
        let date = |seconds: i64| httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs()));
        let parts = [
            Some(format!("{}={}; Path={}", self.name, self.value, self.path)),
            (!self.is_host_only).then(|| format!("Domain={}", self.domain)),
            self.expires.map(|seconds| format!("Expires={}", date(seconds))),
            self.is_secure.then(|| "Secure".into()),
            self.is_http_only.then(|| "HttpOnly".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// The protocol marks a cookie that subdomains share with a leading dot.
    fn to_protocol(&self) -> Value {
        let dot = if self.is_host_only { "" } else { "." };
        json!({
            "name": self.name,
            "value": self.value,
            "domain": format!("{dot}{}", self.domain.trim_start_matches('.')),
            "path": self.path,
            "secure": self.is_secure,
            "httpOnly": self.is_http_only,
            "expires": self.expires.map_or(-1, |seconds| seconds.max(1)),
        })
    }

    fn from_protocol(cookie: &Value) -> Self {
        let domain = text(&cookie["domain"]);
        Self {
            name: text(&cookie["name"]).into(),
            value: text(&cookie["value"]).into(),
            domain: domain.trim_start_matches('.').into(),
            is_host_only: !domain.starts_with('.'),
            path: text(&cookie["path"]).into(),
            is_secure: cookie["secure"] == true,
            is_http_only: cookie["httpOnly"] == true,
            expires: cookie["expires"].as_f64().filter(|seconds| *seconds > 0.0).map(|seconds| seconds as i64),
        }
    }
}
