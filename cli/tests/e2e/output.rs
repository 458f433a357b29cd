//! Records, formats and files.

use serde_json::json;

use crate::support::{Reply, Site, User};

#[test]
fn a_record_has_every_documented_key() {
    let page = "<title> A  page </title><b class=price>9.50</b><a href=/>home</a>";
    let site = Site::of([("/", Reply::links(["a"])), ("/a", Reply::html(page))]);
    let flags = "--field price=.price --field home=a@href --field none=table --with links";
    let mut record = User::new().ok(&format!("crawl {} {flags}", site.url("/"))).record(&site.url("/a"));
    assert!(humantime::parse_rfc3339(record["fetched_at"].take().as_str().unwrap()).is_ok());
    let expected = json!({
        "url": site.url("/a"), "status": 200, "error": null, "depth": 1, "parent": site.url("/"), "redirect": null,
        "content_type": "text/html", "size": page.len(), "fetched_at": null, "title": "A page",
        "fields": {"price": "9.50", "home": site.url("/"), "none": null}, "change": "new", "links": [site.url("/")],
    });
    assert_eq!(record, expected);
}

#[test]
fn csv_has_every_field_from_the_first_row_and_runs_no_formula() {
    let later = Reply::html("<h1>=cmd(\"x\", 1)</h1><b>-5.0</b>");
    let (site, user) =
        (Site::of([("/", Reply::html("<title>T</title><h1>Name</h1><a href=b></a>")), ("/b", later)]), User::new());
    user.ok(&format!("crawl {} --field title=h1 --field price=b -o out.csv", site.url("/")));
    let csv = user.read("out.csv");
    let lines = Vec::from_iter(csv.lines());
    assert!(lines[0].ends_with(",fetched_at,title,price,change,listed_title,listed_date"), "{csv}");
    assert!(lines[1].ends_with("Z,Name,,new,,"), "{csv}");
    assert!(lines[2].ends_with(r#"Z,"'=cmd(""x"", 1)",-5.0,new,,"#), "{csv}");
}

#[test]
fn an_export_equals_what_the_crawl_wrote() {
    let (site, user) = (Site::tree(50, 0), User::new());
    user.ok(&format!("crawl {} --name x --with html,links -o a.jsonl -o a.csv", site.url("/")));
    user.ok("export x -o b.jsonl -o b.csv");
    assert_eq!(user.read("a.jsonl").lines().count(), 50);
    assert_eq!([user.read("a.jsonl"), user.read("a.csv")], [user.read("b.jsonl"), user.read("b.csv")]);
    assert!(!user.path("a.jsonl.partial").exists());
}

#[test]
fn a_run_without_a_success_keeps_the_earlier_file() {
    let (site, user) = (Site::of([]), User::new());
    user.write("out.jsonl", "earlier");
    user.run(&format!("crawl {} -o out.jsonl", site.url("/"))).expect(1, "answered 404");
    assert_eq!(user.read("out.jsonl"), "earlier");
}

#[test]
fn status_lists_the_crawls_of_a_folder() {
    let (site, user) = (Site::tree(5, 0), User::new());
    assert_eq!(user.status(""), json!([]));
    user.ok(&format!("crawl {} --name b", site.url("/")));
    user.ok(&format!("crawl {}", site.url("/1")));
    assert_eq!(user.ok("status").stdout.matches(" finished ").count(), 2);
    assert_eq!(user.status("")[1]["statuses"], json!({"200": 5}));
}

#[test]
fn the_demo_crawls_the_bookshop() {
    let user = User::new();
    let mut demo = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/demo"));
    demo.env("TRAWLNET", crate::support::binary()).current_dir(user.path("")).args(["-o", "books.csv"]);
    assert!(demo.output().unwrap().status.success());
    assert!(user.read("books.csv").contains(",Moby-Dick,9.50,"));
}

#[test]
fn outputs_are_filtered_by_status_and_url_and_have_the_chosen_columns() {
    let site = Site::of([("/", Reply::links(["a/1", "a/2", "b"])), ("/a/1", Reply::leaf()), ("/b", Reply::leaf())]);
    let user = User::new();
    assert_eq!(user.ok(&format!("crawl {} --name n --only-status failed", site.url("/"))).paths(), ["/a/2"]);
    assert_eq!(user.ok("export n --only-url '/a/*'").paths(), ["/a/1", "/a/2"]);
    user.run("export n --only-url '/a/*' --only-status 2xx,301 --columns title,url -o a.csv").expect(0, "1 record");
    assert_eq!(Vec::from_iter(user.read("a.csv").lines()), ["title,url", &format!("Leaf,{}", site.url("/a/1"))]);
}

#[test]
fn compressed_outputs_hold_the_same_lines() {
    let (site, user) = (Site::tree(50, 0), User::new());
    user.ok(&format!("crawl {} -o a.jsonl -o a.jsonl.gz -o a.jsonl.zst", site.url("/")));
    let open = |name| std::fs::File::open(user.path(name)).unwrap();
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(open("a.jsonl.gz"))).unwrap(),
        user.read("a.jsonl")
    );
    assert_eq!(zstd::decode_all(open("a.jsonl.zst")).unwrap(), user.read("a.jsonl").as_bytes());
}

#[test]
fn outputs_may_be_links_but_may_not_overlap() {
    let (site, user) = (Site::tree(2, 0), User::new());
    let crawl = format!("crawl {}", site.url("/"));
    user.run(&format!("{crawl} -o a.csv -o ./a.csv")).expect(2, "given twice");
    user.run(&format!("{crawl} -o d/ -o d/a.csv")).expect(2, "inside another output");
    user.write("real.jsonl", "earlier");
    std::os::unix::fs::symlink("real.jsonl", user.path("link.jsonl")).unwrap();
    user.ok(&format!("{crawl} -o link.jsonl -o d/"));
    assert!(user.path("link.jsonl").is_symlink() && user.read("real.jsonl").lines().count() == 2);
    user.write("d/.DS_Store", "");
    user.ok(&format!("{crawl} -o d/"));
}

#[test]
fn a_pattern_or_a_filter_that_matches_nothing_says_so() {
    let (site, user) = (Site::of([("/", Reply::links(["a/1"])), ("/a/1", Reply::leaf())]), User::new());
    let crawl = format!("crawl {} --name x", site.url("/"));
    for (line, words) in [
        (format!("{crawl} --exclude /a"), "Nothing was excluded. --exclude /a matches only"),
        (format!("{crawl} --only gone"), "0 of 2 records"),
        (format!("{crawl} --only-url /a -o a.csv"), "0 of 2 records. --only-url /a matches only"),
        ("export x --only-url /a".into(), "end it with *"),
        ("extract x --only-url /a/*".into(), "1 of 2 records"),
    ] {
        user.run(&line).expect(0, words);
    }
    assert!(!user.ok(&format!("{crawl} --exclude /a/1")).stderr.contains("matches only"));
}

#[test]
fn a_closed_pipe_leaves_a_crawl_to_resume_and_ends_an_export_quietly() {
    let (site, user) = (Site::tree(600, 0), User::new());
    let into_head = |line: &str| {
        let mut shell = std::process::Command::new("bash");
        shell.args(["-o", "pipefail", "-c", r#""$0" "$@" | head -1"#]).arg(crate::support::binary());
        user.spawn(shell, line).wait()
    };
    let crawl = format!("crawl {} --name x --per-domain 8", site.url("/"));
    into_head(&crawl).expect(1, "the same command resumes");
    assert_eq!(user.run(&crawl).expect(0, "run 1: 600 records").paths().len(), 600);
    assert_eq!(into_head("export x").expect(0, "").stderr, "");
    into_head("export x -o - -o a.csv").expect(1, "was closed");
}
