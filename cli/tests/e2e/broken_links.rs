//! The report of broken links, and links that lead out of scope.

use crate::support::{Cluster, Reply, Site, User, sorted};

#[test]
fn each_failed_url_is_listed_with_every_page_that_links_to_it() {
    let other = Site::of([("/fine", Reply::links(["/not-followed"])), ("/moved", Reply::redirect(301, "/lost"))]);
    let [fine, moved, lost] = ["/fine", "/moved", "/lost"].map(|path| other.url_at("other.test", path));
    let site = Site::of([
        ("/", Reply::links(["a", "b", "gone", &fine])),
        ("/a", Reply::links(["gone#part", "gone", &fine, &moved])),
        ("/b", Reply::links(["old"])),
        ("/old", Reply::redirect(302, "/older")),
        ("/older", Reply::redirect(302, "/gone")),
    ]);
    let report = |user: &User| {
        let lines = user.records_in("broken.jsonl");
        sorted(lines.iter().map(|line| ["url", "page"].map(|key| line[key].as_str().unwrap().to_owned())))
    };
    let inner = ["/", "/a", "/b"].map(|page| [site.url("/gone"), site.url(page)]);
    let crawl = format!("crawl {} --name n --resolve other.test=127.0.0.1 --delay 0", site.url("/"));

    let user = User::new();
    user.ok(&format!("{crawl} --broken-links broken.jsonl"));
    assert_eq!(report(&user), inner);
    assert!(other.hits().is_empty());

    let cluster = Cluster::start(2);
    cluster.user.ok(&format!("{crawl} --check-external"));
    cluster.user.run("export n --broken-links broken.jsonl").expect(0, "2 failed URLs");
    assert_eq!(report(&cluster.user), sorted(inner.into_iter().chain([[lost, site.url("/a")]])));
    assert_eq!(other.fetched(), ["/fine", "/lost", "/moved"]);
}
