//! `prune`.

use crate::support::{Living, Reply, on_both_stores};

#[test]
fn pruning_frees_the_space_of_all_that_no_kept_run_needs() {
    on_both_stores(|user, sql| {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noise = || Reply::text(String::from_iter((0..400_000).map(|_| rng.alphanumeric())));
        let steady = noise();
        let site = Living::of([
            ("/", Reply::links(["/steady", "/daily", "/brief"])),
            ("/steady", steady.clone()),
            ("/brief", noise()),
        ]);
        let crawl = format!("crawl {} --name x --with links,html", site.url("/"));
        for run in 1..=6 {
            site.put("/daily", noise());
            if run == 2 {
                site.remove("/brief");
                site.put("/", Reply::links(["/steady", "/daily"]));
            }
            user.ok(&crawl);
        }
        let size = || match user.path("store.db").metadata() {
            Ok(file) => file.len(),
            Err(_) => sql(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relname LIKE 'pages%' AND relkind = 'r'",
            )
            .parse()
            .unwrap(),
        };
        let (before, kept) = (size(), [5, 6].map(|run| user.ok(&format!("export x --run {run}")).stdout));
        user.run("prune x --keep 0").expect(2, "at least 1");
        user.ok("prune x --keep 9").expect(0, "none was deleted");
        user.ok("prune x --keep 2").expect(0, "Deleted runs 1 to 4 of x, which leaves 2 runs");
        // Of eight bodies of 300 KB, three are left.
        assert!(size() + 1_400_000 < before, "{} of {before}", size());
        assert_eq!([5, 6].map(|run| user.ok(&format!("export x --run {run}")).stdout), kept);
        assert_eq!(sql("SELECT min(run), max(run) FROM records"), "5|6");
        user.run("export x --run 1").expect(1, "has been pruned");
        assert_eq!(user.ok("status x --runs --json").json().as_array().unwrap().len(), 2);

        user.ok("prune x --keep 1");
        site.answers();
        assert_eq!(
            user.ok(&crawl).expect(0, "run 7").changes(),
            ["/ unchanged", "/daily unchanged", "/steady unchanged"]
        );
        assert_eq!(site.answers(), ["/ 304", "/daily 304", "/steady 304"]);
        assert!(user.ok(&format!("get x {}", site.url("/steady"))).stdout.as_bytes() == steady.body);
        user.ok("delete x");
    });
}
