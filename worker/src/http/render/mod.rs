//! A fetched page goes through the browser, and comes back as the HTML that its scripts have made.

mod network;
mod plans;

use std::sync::Arc;

use bytes::Bytes;
use trawlnet_browser::{RenderError, Rendered, Visit};
use trawlnet_extract::is_blank_shell;
use trawlnet_proto::{Answer, Failure, FailureKind, Rendering};
use trawlnet_shared::cookies::{Cookie, CookieDomain, CookieExpiration};
use url::{Position, Url};

use super::{
    Job, Tools,
    client::Via,
    failure,
    page::{PageReader, Whole},
};
use network::PageNetwork;
pub use plans::Plans;

const HTML: &str = "text/html; charset=utf-8";

impl Tools {
    pub(super) async fn render(
        self: &Arc<Self>,
        (mut answer, mut page): (Answer, Whole),
        plan: &Rendering,
        via: Option<Via<'_>>,
        job: &mut Job,
    ) -> Result<Answer, Failure> {
        let session = self.browser.as_ref().ok_or_else(|| Failure::new(FailureKind::Worker, "it has no browser"))?;
        let (outcome, mut jar) = (&mut job.fetched.outcome, job.jar.take().unwrap_or_default());
        outcome.set_cookies.iter().for_each(|header| _ = jar.set(header, &page.url));
        let mut response = http::Response::new(page.body.clone());
        *response.headers_mut() = page.headers.clone();
        let network = Arc::new(PageNetwork::new(self.clone(), &page.url, job.task.trust(), via));
        let visit = Visit {
            url: page.url.clone(),
            response,
            cookies: jar.cookies().filter_map(for_browser).collect(),
            network: network.clone(),
            timeout: self.client.timeout,
            wait_for: plan.wait_for.clone(),
            scrolls: plan.scrolls,
            click: plan.click.clone(),
            clicks: plan.clicks,
            script: plan.script.clone(),
            screenshot: plan.screenshot,
            max_bytes: self.reader.max_body,
        };
        let rendered = session.render(visit).await;
        outcome.pause_ms = outcome.pause_ms.max(network.pause_ms());
        let Rendered { html, url, leaves_for, set_cookies, returned, screenshot } =
            rendered.map_err(|error| failure_of(error, &network, self.reader.max_body))?;

        let version = answer.version_mut();
        // The shell may stay the same for ever while what its scripts load does not.
        (version.etag, version.last_modified, version.is_rendered) = (Bytes::new(), Bytes::new(), true);
        version.is_private |= !set_cookies.is_empty() || network.was_personal();
        let (reloads, leaves_for) = match leaves_for {
            Some(target) if target == page.url => (!set_cookies.is_empty(), None),
            other => (false, other),
        };
        version.refresh = leaves_for.map(|target| format!("0; url={target}")).or(version.refresh.take());
        outcome.set_cookies.extend(set_cookies);
        job.fetched.cookies_from = (!outcome.set_cookies.is_empty()).then(|| page.url.clone());
        // As with a redirect to itself, it is asked for again with the cookies that it has set.
        if reloads {
            return Ok(Answer { redirect: Some(job.task.url.clone()), ..answer });
        }
        answer.content_type = Some(HTML.into());
        page.headers.insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static(HTML));
        (page.body, page.returned, page.screenshot) =
            (with_base(html, &url, &page.url).into(), returned, screenshot.unwrap_or_default());
        let if_empty = network.excuse_for("the page stayed empty").filter(|_| answer.version().refresh.is_none());
        let read = move |reader: &PageReader| {
            let excuse = if_empty.filter(|_| is_blank_shell(&page.body, Some(HTML)));
            let answer = reader.read_whole(answer, page)?;
            excuse.filter(|_| yields_nothing(&answer)).map_or(Ok(answer), Err)
        };
        self.reader.on_a_core(read).await
    }
}

/// A failure in its place would lose no link, download or field.
fn yields_nothing(answer: &Answer) -> bool {
    let version = answer.version();
    answer.links.is_empty()
        && answer.leads.is_none()
        && version.fields.is_empty()
        && version.fills.iter().all(|fill| fill.found == 0)
}

fn failure_of(error: RenderError, network: &PageNetwork, max_body: usize) -> Failure {
    match error {
        RenderError::TooLarge => failure::too_large(max_body),
        RenderError::CannotStart(_) => Failure::new(FailureKind::Worker, error.to_string()),
        RenderError::Timeout(_) if let Some(failure) = network.excuse_for(&error) => failure,
        _ => Failure::new(FailureKind::Render, error.to_string()),
    }
}

fn for_browser(cookie: &Cookie) -> Option<trawlnet_browser::Cookie> {
    Some(trawlnet_browser::Cookie {
        name: cookie.name().into(),
        value: cookie.value().into(),
        domain: cookie.domain.as_cow()?.into(),
        is_host_only: matches!(cookie.domain, CookieDomain::HostOnly(_)),
        path: cookie.path.to_string(),
        is_secure: cookie.secure() == Some(true),
        is_http_only: cookie.http_only() == Some(true),
        expires: if let CookieExpiration::AtUtc(at) = cookie.expires { Some(at.unix_timestamp()) } else { None },
    })
}

/// An app that has moved to another route by itself means its relative links to start from there.
fn with_base(mut html: String, now_at: &Url, fetched: &Url) -> String {
    let (now_at, head) =
        (&now_at[..Position::AfterQuery], html.find("<head").and_then(|at| Some(at + html[at..].find('>')? + 1)));
    if let Some(at) = head.filter(|_| now_at != &fetched[..Position::AfterQuery] && !html.contains("<base ")) {
        html.insert_str(at, &format!("<base href=\"{}\">", now_at.replace('&', "&amp;").replace('"', "&quot;")));
    }
    html
}
