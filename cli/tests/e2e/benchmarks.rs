//! Small runs of the benchmarks, for their audit alone.

use trawlnet_bench::run::{Case, Options, run_case};

#[tokio::test]
async fn every_url_is_fetched_once_and_politely() {
    for (case, urls, tls) in [
        (Case::Listed, 3000, true),
        (Case::Discovered, 1000, false),
        (Case::Polite, 500, false),
        (Case::Chain, 100, false),
        (Case::Broad, 200, true),
        (Case::Backlog, 1000, false),
        (Case::Export, 100, false),
    ] {
        let options = Options { trawlnet: crate::support::binary(), urls: Some(urls), tls, ..Options::default() };
        let runs = run_case(case, &options).await.unwrap();
        assert!(!runs.is_empty() && runs.iter().all(|run| run.faults.is_empty()), "{runs:?}");
    }
}
