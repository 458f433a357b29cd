//! A request through a proxy, and whether its failure is the proxy's.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;
use trawlnet_proto::{Answer, Failure, FailureKind};
use trawlnet_shared::{identity::DomainKey, proxies::Finding};
use url::Url;

use super::{
    Job, Tools,
    client::Via,
    content::Content,
    proxy::{self, ProxyPool},
};

/// No site has this name, so whatever comes back is the proxy's own word.
const NOWHERE: &str = "https://trawlnet.invalid/";
const PATIENCE_FOR_NOWHERE: Duration = Duration::from_secs(5);
const PROXY_AUTHENTICATION_REQUIRED: u32 = 407;

impl Tools {
    pub(super) async fn through_own(
        self: &Arc<Self>,
        pool: &Arc<ProxyPool>,
        url: Url,
        job: &mut Job,
    ) -> Result<Answer, Failure> {
        // The pacer then counts from the task's end, which is after whichever request reached the site.
        job.on_sent = None;
        loop {
            let turn = pool.turn(DomainKey::of(url.as_str())).await?;
            let result = self.through((turn.at, turn.url()), url.clone(), job).await;
            match (turn.end(&result), result) {
                (Finding::Dead, Err(dead)) => tracing::warn!("a proxy is set aside: {}", dead.message),
                (finding, result) => {
                    job.fetched.outcome.proxy_is_in_doubt = finding == Finding::Doubtful;
                    return result;
                }
            }
        }
    }

    pub(super) async fn through(self: &Arc<Self>, via: Via<'_>, url: Url, job: &mut Job) -> Result<Answer, Failure> {
        self.client.check_behind_proxy(&url).await?;
        let (proxy, result) = (via.1, self.exchange(url, Some(via), job).await);
        match &result {
            Ok(Answer { status: PROXY_AUTHENTICATION_REQUIRED, .. }) => {
                if self.ask_for_nowhere(via).await.is_some_and(|failure| proxy::is_refused_login(&failure)) {
                    return Err(proxy::refuses_login(proxy));
                }
            }
            Err(failure) if proxy::is_refused_login(failure) => return Err(proxy::refuses_login(proxy)),
            Err(failure) if failure.is_of_the_network() && !failure.was_answered => {
                proxy::test(proxy, &self.client.names).await?;
                let is_untried = failure.kind() == FailureKind::Timeout && !self.client.answering().contains(proxy);
                if is_untried
                    && self.ask_for_nowhere(via).await.is_none_or(|again| again.kind() == FailureKind::Timeout)
                {
                    return Err(proxy::dead(proxy, "takes connections, and answers none"));
                }
            }
            _ if self.client.answering().contains(proxy) => {}
            _ => _ = self.client.answering().insert(proxy.clone()),
        }
        result
    }

    /// `None` if the proxy says nothing in time.
    async fn ask_for_nowhere(&self, via: Via<'_>) -> Option<Failure> {
        let url = Url::parse(NOWHERE).expect("it is a URL");
        let client = self.client.for_origin(&url, Some(via), &self.machine).ok()?;
        let request = http::Request::head("/").body(Content::default()).expect("it is well formed");
        let response = timeout(PATIENCE_FOR_NOWHERE, client.send(url, request)).await.ok()?;
        Some(response.err().unwrap_or_default())
    }
}
