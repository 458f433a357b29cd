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
    ] {
        let options = Options { trawlnet: crate::support::binary(), urls: Some(urls), tls, ..Options::default() };
        let faults = Vec::from_iter(run_case(case, &options).await.unwrap().into_iter().map(|figures| figures.faults));
        assert_eq!(faults, [[""; 0]], "{case:?}");
    }
}
