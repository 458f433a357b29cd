//! Lists of seeds, as people save and pipe them.

use std::io::Write;

use serde_json::json;

use crate::support::{Cluster, Reply, Site, User, gzip, wait_until};

#[test]
fn bad_lines_are_reported_by_number_and_the_rest_is_crawled() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    user.write(
        "list.txt",
        format!("{}\nnot an address\n127.0.0.1:{}/bare\n???\n{}", site.url("/a"), site.port, site.url("/b")),
    );
    let crawled = user.run("crawl --seeds list.txt").expect(0, "line 2").expect(0, "line 4");
    assert_eq!(crawled.paths(), ["/a", "/b", "/bare"]);
}

#[test]
fn marks_blank_lines_and_comments_change_nothing() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let text = format!("\u{feff}{}\r\n\r\n# note\r\n  {} \r\n\r\n", site.url("/a"), site.url("/é"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        user.write("list.txt", bytes);
        let crawled = user.ok("crawl --seeds list.txt");
        assert_eq!(crawled.paths(), ["/%C3%A9", "/a"]);
        assert!(!crawled.stderr.contains("line"), "{}", crawled.stderr);
    }
}

#[test]
fn a_pipe_that_trickles_without_a_pause_is_crawled_meanwhile() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let mut process = user.start("crawl --seeds - --follow none");
    let mut input = process.input();
    wait_until("the first seed is fetched", || {
        writeln!(input, "{}", site.url("/")).unwrap();
        !site.fetched().is_empty()
    });
    drop(input);
    assert_eq!(process.wait().expect(0, "").paths(), ["/"]);
}

#[test]
fn a_list_that_outgrows_the_first_batches_loses_no_seed() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    user.write("list", String::from_iter((0..100_000).map(|n| site.url(&format!("/{n}\n")))));
    user.ok("crawl --seeds list --follow none --max-pages 1 --name long");
    assert_eq!(user.status("long")["seeds"], 100_000);
}

#[test]
fn a_coordinator_on_sqlite_takes_batches_of_over_4_mib() {
    let user = User::new();
    let (_coordinator, address) = user.start_coordinator("--db cluster.db");
    user.write("list", String::from_iter((0..180_000).map(|n| format!("http://127.0.0.1:9/{n:0>180}\n"))));
    user.ok(&format!("crawl --seeds list --follow none --name long --detach --coordinator {address}"));
    assert_eq!(user.status(&format!("long --coordinator {address}"))["seeds"], 180_000);
}

#[test]
fn crawling_starts_before_a_piped_list_ends_and_resumes_within_it() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let pipe = |paths: &[&str]| {
        let mut process = user.start("crawl --seeds - --follow none");
        let mut input = process.input();
        paths.iter().for_each(|path| writeln!(input, "{}", site.url(path)).unwrap());
        (process, input)
    };
    let unfinished = pipe(&["/1", "/2"]);
    wait_until("both are recorded", || site.fetched().len() == 2 && user.status("")[0]["records"] == 2);
    drop(unfinished);

    let to_the_end = |paths| pipe(paths).0;
    let changed = to_the_end(&["/1", "/other", "/3"]);
    changed.wait().expect(2, "differs in its seeds");
    let whole = to_the_end(&["/1", "/2", "/3"]);
    assert_eq!(whole.wait().paths(), ["/1", "/2", "/3"]);
    assert_eq!(site.fetched(), ["/1", "/2", "/3"]);
}

#[test]
fn a_table_gives_the_same_seeds_however_it_is_saved() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let (a, b) = (site.url("/a"), site.url("/b?ids=1,2"));
    let clean = format!("rank,Website,note\n1,{a},\"x \"\"y\"\"\nz\"\n2,\"{b}\",\n");
    for saved in [
        clean.clone().into_bytes(),
        gzip(&clean),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}Our shops,,\n,,\n# a comment\n{clean},,\n").replace('\n', "\r\n").into(),
        format!("sep=;\nrank;Website;note;\n1; {a} ;\"x \"\"y\"\"\nz\";\n\n2;{b};;").into(),
        format!("rank\tWebsite\tnote\n1\t{a}\t\"x \"\"y\"\"\nz\"\n2\t{b}").into(),
    ] {
        user.write("list", &saved);
        let crawled = user.ok("crawl --seeds list --follow none");
        assert_eq!(crawled.record(&a)["seed"], json!({"rank": "1", "note": "x \"y\"\nz"}));
        assert_eq!(crawled.record(&b)["seed"], json!({"rank": "2", "note": null}));
        assert!(!crawled.stderr.contains("line"), "{}", crawled.stderr);
    }
}

#[test]
fn columns_travel_through_redirects_into_the_records() {
    let site = Site::of([
        ("/old", Reply::redirect(302, "/mid")),
        ("/mid", Reply::redirect(301, "/new")),
        ("/new", Reply::links(["/linked"])),
    ]);
    let cluster = Cluster::start(1);
    for user in [&User::new(), &cluster.user] {
        user.write("top.csv", format!("status,url,tag\nlive,127.0.0.1:{}/old,=1+1\n", site.port));
        let crawled = user.ok("crawl --seeds top.csv -o - -o out.csv");
        let seeds =
            ["/old", "/mid", "/new", "/linked"].map(|path| crawled.record(&site.url(path))["seed"]["status"].clone());
        assert_eq!(json!(seeds), json!(["live", "live", "live", null]));
        let csv = user.read("out.csv");
        assert!(csv.lines().next().unwrap().ends_with(",seed_status,tag") && csv.contains(",live,'=1+1"), "{csv}");
    }
}

#[test]
fn a_doubt_about_the_url_column_names_the_flag() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let (a, b) = (site.url("/a"), site.url("/b"));
    for (list, column, path) in [
        (format!("from,to\n{a},{b}"), "To", "/b"),
        (format!("1,{a},{b}"), "2", "/a"),
        (format!("{a},x\nnot a url\n{a},x"), "1", "/a"),
        (format!("{a},x\n{a},x"), "line", "/a,x"),
    ] {
        user.write("list", list);
        user.run("crawl --seeds list").expect(2, "--url-column");
        assert_eq!(user.ok(&format!("crawl --seeds list --url-column {column} --name {column}")).paths(), [path]);
    }
    user.write("list", format!("{a},x # a comment\n{b}\n{b};v=1\n"));
    assert_eq!(user.ok("crawl --seeds list").paths(), ["/a,x", "/b", "/b;v=1"]);
}

#[test]
fn a_bad_row_of_a_table_costs_that_row_alone() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let url = |n: u8| format!("127.0.0.1:{}/{n}", site.port);
    user.write(
        "list",
        format!("1,not one\n2,{}\n3,\"{}\n4,{},5\n#N/A,{}\n6,\n7,{}", url(2), url(3), url(4), url(5), url(7)),
    );
    let crawled =
        [1, 3, 4, 6].iter().fold(user.run("crawl --seeds list"), |run, line| run.expect(0, &format!("line {line}:")));
    assert_eq!(crawled.paths(), ["/2", "/5", "/7"]);
    assert_eq!(crawled.record(&site.url("/7"))["seed"], json!({"column_1": "7"}));
}

#[test]
fn untidy_headers_and_stray_quotes_lose_no_seed() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let [a, b, c] = ["/a", "/b", "/c"].map(|path| site.url(path));
    for (list, key, value) in [
        (format!("url\tnote\n{a}\t\"Unfinished\n{b}\tplain\n{c}\t12\" vinyl"), "note", "12\" vinyl"),
        (format!("\"Joe,{a}\nBob,{b}\n\"Sue\",{c}"), "column_1", "Sue"),
        (format!("url,note\n{a}\n{b}\n{c},hello"), "note", "hello"),
        (format!("page.url,page.title\n{a},x\n{b},y\n{c},z"), "page.title", "z"),
        (format!("Report,report.test,2026\nrank,url,name\n1,{a},x\n2,{b},y\n3,{c},z"), "rank", "3"),
        (format!("Company,Web,2025\nx,{a},1\ny,{b},2\nz,{c},3"), "2025", "3"),
    ] {
        user.write("list", &list);
        let crawled =
            user.ok("crawl --seeds list --follow none --resolve *.test=127.0.0.1 --resolve page.url=127.0.0.1");
        assert_eq!(crawled.paths(), ["/a", "/b", "/c"], "{list}");
        assert_eq!(crawled.record(&c)["seed"][key], value);
    }
}
