//! How soon a coordinator is at work on a large queue that it finds in its store, and in how much memory.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use super::{Figures, cases::Trial, cluster::Cluster, crawl::Crawl, process::Trawlnet};
use crate::web::Remote;

/// Until the dead leader's term has lapsed, so that the next takes the lead as it starts.
const INTERREGNUM: Duration = Duration::from_secs(8);
const PATIENCE: Duration = Duration::from_secs(60);
/// Of crawling, for every 100,000 URLs.
const WATCH: Duration = Duration::from_millis(600);

pub async fn measure(trawlnet: &Trawlnet, trial: &Trial, crawl: &Crawl<'_>, web: Remote) -> Result<Figures> {
    let (mut cluster, began) = (Cluster::start(trawlnet, trial).await?, Instant::now());
    crawl.submit(&["--coordinator", &cluster.url], true).await?;
    let seconds_to_seed = began.elapsed().as_secs_f64();
    let mut processes = cluster.usage()?;
    processes.iter_mut().for_each(|usage| usage.name += ", seeding");
    cluster.kill_coordinator();
    cluster.add_workers(trawlnet, trial).await?;
    sleep(INTERREGNUM).await;

    let began = Instant::now();
    cluster.start_coordinator(trawlnet)?;
    while web.audit().await?.robots_requests == 0 {
        ensure!(began.elapsed() < PATIENCE, "no request came{}", cluster.log_tails());
        sleep(Duration::from_millis(50)).await;
    }
    let seconds_to_first_request = began.elapsed().as_secs_f64();
    sleep(WATCH * trial.web.pages.div_ceil(100_000)).await;
    cluster.check_running()?;
    processes.extend(cluster.usage()?);
    let (audit, seconds) = (web.audit().await?, began.elapsed().as_secs_f64());
    Ok(Figures {
        name: trial.name.clone(),
        urls: trial.web.pages,
        domains: trial.web.domains,
        seconds,
        pages_per_second: audit.page_requests as f64 / seconds,
        seconds_to_seed: Some(seconds_to_seed),
        seconds_to_first_request: Some(seconds_to_first_request),
        processes,
        faults: Vec::from_iter(
            audit
                .repeated
                .map(|pages| format!("{} pages were fetched more than once{}", pages.count, cluster.log_tails())),
        ),
        ..Figures::default()
    })
}
