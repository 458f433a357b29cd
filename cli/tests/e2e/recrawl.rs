//! The same command again: conditional requests, each page's `change`, and `diff`.

use std::{collections::BTreeMap, fs};

use serde_json::json;

use crate::support::{Living, Reply, User, on_both_stores, sorted, wait_until};

fn postgres_manual() -> BTreeMap<String, String> {
    let folder = std::env::var("POSTGRES_DOCS").expect("POSTGRES_DOCS names the manual, as scripts/test sets it");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "html"));
    pages.map(|path| (format!("/{}", path.file_name().unwrap().display()), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn an_edited_manual_gets_exactly_its_verdicts_and_an_outage_deletes_nothing() {
    let manual = postgres_manual();
    on_both_stores(|user, _| {
        let site = Living::of(manual.iter().map(|(path, page)| (&**path, Reply::html(page))));
        let edit = |path: &str, from: &str, to: &str| {
            assert!(manual[path].contains(from), "{path}");
            site.put(path, Reply::html(manual[path].replace(from, to)));
        };
        site.put("/leaflet.html", Reply::leaf());
        edit("/preface.html", "</body>", "<a href='leaflet.html'></a></body>");
        let crawl = format!("crawl {} --name pg --per-domain 8 --retries 0", site.url("/index.html"));
        let first = user.ok(&crawl);
        let pages =
            Vec::from_iter(first.changes().iter().filter_map(|line| Some(line.strip_suffix(" new")?.to_owned())));
        assert!(pages.len() > 1000);
        site.answers();

        edit("/tutorial.html", "</body>", "<a href='added.html'>An addition</a></body>");
        site.put("/added.html", Reply::links(["added-too.html"]));
        site.put("/added-too.html", Reply::leaf());
        edit("/sql-select.html", "retrieves rows", "fetches rows");
        edit("/sql-insert.html", "</body>", "<!-- built on another day --></body>");
        site.remove("/sql-abort.html");
        // Nothing links to this one any more either.
        site.remove("/leaflet.html");
        site.put("/preface.html", Reply::html(&manual["/preface.html"]));
        let second = user.ok(&crawl);
        let news = second.changes().into_iter().filter(|line| !line.ends_with(" unchanged") && !line.ends_with(" -"));
        let expected = [
            "/added-too.html new",
            "/added.html new",
            "/leaflet.html gone",
            "/sql-abort.html gone",
            "/sql-select.html changed",
            "/tutorial.html changed",
        ];
        assert_eq!(Vec::from_iter(news), expected);
        let touched = [
            "/leaflet.html",
            "/preface.html",
            "/sql-abort.html",
            "/sql-insert.html",
            "/sql-select.html",
            "/tutorial.html",
        ];
        let untouched = pages.iter().filter(|path| !touched.contains(&path.as_str())).map(|path| format!("{path} 304"));
        assert_eq!(Vec::from_iter(site.answers().into_iter().filter(|line| line.ends_with(" 304"))), sorted(untouched));
        let counts = &user.ok("diff pg --json").json()["counts"];
        let unchanged = pages.len() - 4;
        assert_eq!(
            *counts,
            json!({"new": 2, "changed": 2, "unchanged": unchanged, "gone": 2, "failed": 0, "redirected": 0, "unreached": 0})
        );
        assert_eq!(user.ok("export pg --only new,changed").paths().len(), 4);
        let diff = user.ok(&format!("diff pg {}", site.url("/sql-select.html"))).stdout;
        let edits = Vec::from_iter(diff.lines().skip(2).filter(|line| line.starts_with(['-', '+'])));
        assert!(edits.len() == 2 && edits[0].contains("retrieves rows") && edits[1].contains("fetches rows"), "{diff}");

        let down = Vec::from_iter(
            pages.iter().filter(|path| !touched.contains(&path.as_str()) && *path != "/index.html").step_by(2),
        );
        down.iter().for_each(|path| site.put(path, Reply::status(503)));
        assert!(user.ok(&crawl).changes().iter().all(|line| line.ends_with(" unchanged") || line.ends_with(" -")));
        let counts = &user.ok("diff pg --json").json()["counts"];
        assert_eq!([&counts["gone"], &counts["failed"], &counts["unreached"]], [0, down.len(), 0]);
    });
}

#[test]
fn fields_decide_where_there_are_any_and_else_the_visible_text() {
    for flags in ["", "--no-bodies"] {
        let item =
            |price: &str, visitors: u32| Reply::html(format!("<b class=price>{price}</b><p>{visitors} visitors"));
        let prose = |nonce: u32, word: &str| {
            Reply::html(format!("<script>go({nonce})</script><p id=n{nonce}>A <i>{word}</i><!--{nonce}-->"))
        };
        let site = Living::of([("/", Reply::links(["/price", "/counter", "/nonce", "/word", "/data", "/moved"]))]);
        let set = |second: bool| {
            site.put_untagged("/price", item(if second { "9.75" } else { "9.50" }, 1));
            site.put_untagged("/counter", item("9.50", second.into()));
            site.put_untagged("/nonce", prose(second.into(), "cat"));
            site.put_untagged("/word", prose(0, if second { "dog" } else { "cat" }));
            site.put_untagged("/data", Reply::of("application/json", format!("[{second}]")));
            site.put_untagged("/moved", if second { Reply::redirect(301, "/") } else { Reply::leaf() });
        };
        let (user, crawl) = (User::new(), format!("crawl {} --field price=.price {flags}", site.url("/")));
        set(false);
        user.ok(&crawl);
        set(true);
        let expected = [
            "/ unchanged",
            "/counter unchanged",
            "/data changed",
            "/moved changed",
            "/nonce unchanged",
            "/price changed",
            "/word changed",
        ];
        assert_eq!(user.ok(&crawl).changes(), expected, "{flags}");
        assert_eq!(user.ok(&format!("{crawl} --only new,changed,gone")).paths(), [""; 0]);
    }
}

#[test]
fn what_no_reader_sees_is_no_change() {
    let site = Living::of([("/", Reply::html("<p>Caf\u{e9} au\nlait<div hidden>1</div><input type=hidden value=1>"))]);
    let (user, crawl) = (User::new(), format!("crawl {}", site.url("/")));
    user.ok(&crawl);
    site.put("/", Reply::html("<div>\n  Caf&eacute;\n  au lait\n</div><span style='display: none'>2</span>"));
    assert_eq!(user.ok(&crawl).changes(), ["/ unchanged"]);
}

#[test]
fn after_a_304_the_record_is_whole_and_new_fields_come_from_the_stored_body() {
    on_both_stores(|user, sql| {
        let page = |price: &str| {
            Reply::html(format!("<title>A</title><h1>Ale</h1><p class=price>{price}</p><a href=/b>b</a>"))
        };
        let site = Living::of([("/", Reply::links(["/a"])), ("/a", page("3")), ("/b", Reply::leaf())]);
        let crawl =
            |flags: &str| user.ok(&format!("crawl {} --name x --with links,text,html,meta {flags}", site.url("/")));
        let first = crawl("--field h=h1");
        site.answers();
        let second = crawl("--field h=h1").expect(0, "1 of 3");
        assert_eq!(second.contents(), first.contents());
        let third = crawl("--field price=.price");
        assert_eq!(site.answers(), ["/ 304", "/ 304", "/a 304", "/a 304", "/b 304", "/b 304"]);
        assert_eq!(third.record(&site.url("/a"))["fields"], json!({"price": "3"}));
        assert_eq!(third.changes(), ["/ unchanged", "/a unchanged", "/b unchanged"]);

        // A new ETag on the same bytes, and then other bytes under fields that the last run did not have.
        site.put("/b", Reply::leaf());
        site.put("/a", page("4"));
        assert_eq!(crawl("--field h=h1").changes(), ["/ unchanged", "/a unchanged", "/b unchanged"]);
        let bodies = (1..=4).map(|run| sql(&format!("SELECT count(body) FROM pages_{run}")));
        assert_eq!(Vec::from_iter(bodies), ["3", "0", "0", "1"]);
        assert!(user.ok(&format!("get x {} --run 3", site.url("/a"))).stdout.contains(">3<"));
        assert!(user.ok(&format!("get x {}", site.url("/a"))).stdout.contains(">4<"));

        assert_eq!(
            sql("SELECT run, count(*) FROM records WHERE crawl = 'x' GROUP BY run ORDER BY run"),
            "1|3\n2|3\n3|3\n4|3"
        );
        assert_eq!(
            sql("SELECT title, fields ->> 'h', change, status FROM latest_records WHERE url LIKE '%/a'"),
            "A|Ale|unchanged|200"
        );
        assert_eq!(sql("SELECT count(*) FROM records WHERE fetched_at > '2020-01-01'"), "12");
        user.ok("delete x");
        assert_eq!(sql("SELECT count(*) FROM records"), "0");
    });
}

#[test]
fn an_archive_of_a_later_run_has_every_header_and_body() {
    let site = Living::of([
        ("/", Reply::links(["/f.pdf"]).header("X-Mark", "kept")),
        ("/f.pdf", Reply::of("application/pdf", "%PDF-1")),
    ]);
    let (user, crawl) = (User::new(), format!("crawl {}", site.url("/")));
    user.ok(&crawl);
    for (flags, status) in [("", 200), ("", 304), ("--field a=a", 304)] {
        site.answers();
        assert_eq!(user.ok(&format!("{crawl} -o a.warc -o - {flags}")).changes(), ["/ unchanged", "/f.pdf unchanged"]);
        assert_eq!(site.answers(), [format!("/ {status}"), format!("/f.pdf {status}")]);
        assert!(["x-mark: kept", "%PDF-1", "<a href"].iter().all(|part| user.read("a.warc").contains(part)));
    }
}

#[test]
fn a_limit_or_an_interruption_leaves_pages_unreached_and_their_last_fetch_stands() {
    let site = Living::of([("/", Reply::links(["/a", "/b"])), ("/a", Reply::leaf()), ("/b", Reply::html("One"))]);
    let (user, crawl) = (User::new(), format!("crawl {} --name x", site.url("/")));
    user.ok(&crawl);
    for _ in 0..2 {
        user.ok(&format!("{crawl} --max-pages 1")).expect(0, "unreached           2");
        assert_eq!(user.ok("diff x --json").json()["urls"]["unreached"], json!([site.url("/a"), site.url("/b")]));
    }
    site.put("/a", Reply::leaf().after_ms(60_000));
    let mut slow = user.start(&crawl);
    wait_until("it has a record", || user.status("x")["run"] == 4 && user.status("x")["records"] == 1);
    slow.kill();
    assert!(user.ok("diff x").stdout.contains(&format!("unreached  {}", site.url("/b"))));
    site.put("/a", Reply::leaf());
    site.put("/b", Reply::html("Two"));
    assert_eq!(user.ok(&format!("{crawl} --fresh")).changes(), ["/ unchanged", "/a unchanged", "/b changed"]);
    user.ok(&crawl);
    assert_eq!(user.ok("diff x --from 1 --json").json()["urls"]["changed"], json!([site.url("/b")]));
    assert_eq!(user.ok("diff x --from 5 --json").json()["counts"]["unchanged"], 3);
    assert_eq!(user.ok("diff x --from 2 --json").json()["counts"]["unchanged"], 2);
    user.run("diff x --from 9").expect(1, "there are runs 1 to 6");
}

#[test]
fn unlinked_pages_are_checked_only_where_they_still_belong() {
    let site = Living::of([("/", Reply::links(["/a", "/b"])), ("/a", Reply::leaf()), ("/b", Reply::leaf())]);
    let (user, crawl) = (User::new(), format!("crawl {} --name x", site.url("/")));
    user.ok(&crawl);
    site.put("/", Reply::leaf());
    assert_eq!(user.ok(&format!("{crawl} --exclude /b")).paths(), ["/", "/a"]);
    assert!(user.ok(&format!("why x {}", site.url("/a"))).stdout.contains("nothing leads to it now"));
    for flags in ["--no-recheck", "--follow none", "--max-depth 0"] {
        assert_eq!(user.ok(&format!("{crawl} {flags}")).paths(), ["/"], "{flags}");
    }
    site.remove("/b");
    assert_eq!(user.ok(&crawl).changes(), ["/ unchanged", "/a unchanged", "/b gone"]);
    assert_eq!(user.ok(&crawl).paths(), ["/", "/a"]);
    assert!(user.ok(&format!("get x {}", site.url("/b"))).expect(0, "from run 1").stdout.contains("Leaf"));
}

#[test]
fn a_price_that_only_a_listing_gives_is_a_change() {
    on_both_stores(|user, sql| {
        let list = |price: u32| Reply::html(format!("<li><a href=/a>A</a><b>{price}</b><li><a href=/b>B</a><b>7</b>"));
        let site = Living::of([("/", list(1)), ("/a", Reply::leaf()), ("/b", Reply::leaf())]);
        user.write("p.toml", "[[rule]]\nmatch = '/'\ncarry = { each = 'li', link = 'a', fields = { price = 'b' } }");
        let crawl = format!("crawl {} --project p.toml --name x", site.url("/"));
        user.ok(&crawl);
        site.put("/", list(2));
        let expected = ["/ changed", "/a changed", "/b unchanged"];
        assert_eq!(user.ok(&crawl).expect(0, "changed: 2, unchanged: 1").changes(), expected);
        assert_eq!(user.status("x")["changes"], json!({"new": 0, "changed": 2, "unchanged": 1, "gone": 0}));
        assert_eq!(sql("SELECT change FROM latest_records ORDER BY url"), "changed\nchanged\nunchanged");

        assert_eq!(user.ok(&crawl).changes(), ["/ unchanged", "/a unchanged", "/b unchanged"]);
        assert_eq!(user.ok("diff x --from 1 --json").json()["urls"]["changed"], json!([site.url("/"), site.url("/a")]));
        user.ok("prune x --keep 2");
        assert_eq!(user.ok("export x --run 2").changes(), expected);
    });
}

#[test]
fn a_retried_listing_takes_back_the_change_that_its_failure_made() {
    let list = |field: &str| Reply::html(format!("<li><a href=/a>A</a><{field}>1</{field}>"));
    let site = Living::of([("/", Reply::links(["/l1", "/l2"])), ("/l1", list("b")), ("/l2", list("i"))]);
    site.put("/a", Reply::leaf());
    let (user, crawl) = (User::new(), format!("crawl {} --project p.toml --name x --retries 0", site.url("/")));
    user.write("p.toml", "[[rule]]\nmatch = '/l*'\ncarry = { each = 'li', link = 'a', fields = { b = 'b', i = 'i' } }");
    user.ok(&crawl);
    site.put("/l2", Reply::status(500));
    user.ok(&crawl);
    assert_eq!(user.status("x")["changes"], json!({"new": 0, "changed": 1, "unchanged": 2, "gone": 0}));
    site.put("/l2", list("i"));
    user.ok("retry x");
    assert_eq!(user.ok(&crawl).changes(), ["/ unchanged", "/a unchanged", "/l1 unchanged", "/l2 unchanged"]);
    assert_eq!(user.status("x")["changes"], json!({"new": 0, "changed": 0, "unchanged": 4, "gone": 0}));
}

#[test]
fn another_visitor_gets_no_304() {
    let (site, user) = (Living::of([("/", Reply::leaf())]), User::new());
    for language in ["en", "de", "de"] {
        user.ok(&format!("crawl {} --header 'Accept-Language: {language}'", site.url("/")));
    }
    assert_eq!(site.answers(), ["/ 200", "/ 200", "/ 304"]);
}

/// Against a model that keeps each page's last successful text.
#[test]
fn seeded_edits_outages_and_prunes_keep_every_verdict_and_body() {
    on_both_stores(|user, _| {
        let (mut rng, paths) = (fastrand::Rng::with_seed(8), Vec::from_iter((0..30).map(|n| format!("/{n}"))));
        let site = Living::of([("/", Reply::links(&paths))]);
        let (mut now, mut last) = (BTreeMap::new(), BTreeMap::<&String, (u32, bool)>::new());
        for run in 0..8 {
            for path in &paths {
                if run > 0 && rng.bool() {
                    continue;
                }
                let (status, text) = (rng.choice([200, 200, 200, 410, 503]).unwrap(), rng.u32(..2));
                let page = Reply::html(format!("<!--{}--><p>{text}", rng.u32(..2)));
                let reply = if status == 200 { page } else { Reply::status(status) };
                now.insert(path, (status, text, String::from_utf8(reply.body.clone()).unwrap()));
                if rng.bool() { site.put(path, reply) } else { site.put_untagged(path, reply) }
            }
            let with = rng.choice(["html", "html,text"]).unwrap();
            let crawled = user.ok(&format!("crawl {} --name x --retries 0 --with {with}", site.url("/")));
            for (&path, (status, text, body)) in &now {
                let change = match (status, last.get(path)) {
                    (200, None) => json!("new"),
                    (200, Some((old, _))) => json!(if old == text { "unchanged" } else { "changed" }),
                    (410, Some((_, true))) => json!("gone"),
                    _ => json!(null),
                };
                let record = crawled.record(&site.url(path));
                assert_eq!(
                    (&record["change"], record["html"].as_str().unwrap_or_default()),
                    (&change, &**body),
                    "{run} {path}"
                );
                last.entry(path).and_modify(|(_, is_live)| *is_live &= *status != 410);
                last.extend((*status == 200).then_some((path, (*text, true))));
            }
            if run % 3 == 2 {
                user.ok("prune x --keep 2");
                assert_eq!(user.ok("export x").stdout, crawled.stdout);
            }
        }
    });
}
