//! Steps of the user's own.

use std::process::Command;

use serde_json::json;

use crate::support::{Living, Reply, Site, User, on_both_stores};

#[test]
fn a_step_sets_fields_emits_rows_and_chooses_what_follows() {
    on_both_stores(|user, sql| {
        let site = Living::of([
            ("/shop/", Reply::html("<h1>Shop</h1><a href=keep>k</a><a href=skip>s</a><a href=hub>h</a><li>1<li>2")),
            ("/shop/keep", Reply::html("<h1>Keep</h1><a href=never>n</a>")),
            ("/shop/hub", Reply::links(["leaf"])),
            ("/shop/leaf", Reply::leaf()),
            ("/api?page=1", Reply::redirect(302, "/api/1")),
            ("/api/1", Reply::of("application/json", r#"{"price": 2.5}"#)),
        ]);
        user.write(
            "a.js",
            "export function page(page, { unit }) {
                if (page.data) page.fields = { price: page.json().price * unit, from: page.data.from };
                if (page.url.endsWith('/hub')) page.drop();
                if (page.url.endsWith('/keep')) page.stopFollowing();
                page.dropLinks(url => url.endsWith('/skip'));
                for (const item of page.css('li')) page.emit({ n: Number(item.text) });
                if (page.fields.h == 'Shop') [page.follow('/api?page=1', { data: { from: 'shop' } }), page.follow('http://elsewhere.test/')];
            }",
        );
        user.write("b.js", "export const page = page => { page.fields.h = page.fields.h.toUpperCase() }");
        user.write("p.toml", "name = 'x'\nfields = { h = 'h1' }\n[[step]]\nscript = 'a.js'\nargs = { unit = 100 }\n[[step]]\nscript = 'b.js'\nmatch = '*/keep'");
        let crawl = format!("crawl {} --project p.toml -o - -o out.csv", site.url("/shop/"));
        let first = user.ok(&crawl);
        assert_eq!(first.paths(), ["/api/1", "/api?page=1", "/shop/", "/shop/keep", "/shop/leaf"]);
        assert_eq!(first.record(&site.url("/api/1"))["fields"], json!({"price": 250, "from": "shop"}));
        assert_eq!(first.record(&site.url("/shop/"))["rows"], json!([{"n": 1}, {"n": 2}]));
        assert_eq!(first.record(&site.url("/shop/keep"))["fields"]["h"], "KEEP");
        let table = user.read("out.csv");
        assert!(
            table.contains(",h,n,price,from,") && table.contains(",250,shop,") && table.lines().count() == 7,
            "{table}"
        );
        assert_eq!(sql("SELECT count(*) FROM records"), "5");
        assert_eq!(user.ok("why x http://elsewhere.test/ --json").json()["reason"], "scope");

        assert_eq!(user.ok(&crawl).expect(0, "after a 304: 5").contents(), first.contents());
        assert_eq!(user.ok("extract x --project p.toml -o - -o again.csv").contents(), first.contents());
        assert_eq!(user.read("again.csv"), user.read("out.csv"));
        let inspected = user.ok(&format!("inspect {} --project p.toml", site.url("/shop/"))).stdout;
        assert!(inspected.contains("/api?page=1  (added)") && inspected.contains("/skip  (rule"), "{inspected}");
    });
}

#[test]
fn a_changed_request_meets_robots_txt_like_any_other() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /private"),
        "/" => Reply::links(["/drop", "/search", "/a", "/sneak"]),
        "/sitemap.xml" => Reply::status(404),
        _ => Reply::leaf(),
    });
    let user = User::new();
    user.write(
        "r.js",
        "export function request(request) {
            const { pathname } = new URL(request.url);
            request.headers['x-step'] = 'yes';
            if (pathname == '/drop') request.drop();
            if (pathname == '/search') [request.method, request.body] = ['POST', { q: 'ships' }];
            if (pathname == '/a') request.url += '?full';
            if (pathname == '/sneak') request.url = '/private';
        }",
    );
    assert_eq!(
        user.ok(&format!("crawl {} --name x --step r.js --max-pages 3", site.url("/"))).paths(),
        ["/", "/a?full", "/search"]
    );
    assert_eq!(site.fetched(), ["/", "/a?full", "/search"]);
    let search = site.hits().into_iter().find(|hit| hit.path == "/search").unwrap();
    assert_eq!((&*search.method, &*search.body, search.header("x-step")), ("POST", r#"{"q":"ships"}"#, Some("yes")));
    user.ok(&format!("crawl {} --name x --step r.js", site.url("/")));
    let because = |path| user.ok(&format!("why x {} --json", site.url(path))).json()["because"].to_string();
    assert!(
        because("/drop").contains("r.js dropped it")
            && because("/sneak").contains("changed it to")
            && because("/private").contains("robots")
    );
}

#[test]
fn a_post_without_a_body_says_so() {
    let (site, user) = (Site::of([("/", Reply::leaf())]), User::new());
    user.write("r.js", "export function request(request) { request.method = 'POST' }");
    user.ok(&format!("crawl {} --step r.js", site.url("/")));
    let post = site.hits().into_iter().find(|hit| hit.method == "POST").unwrap();
    assert_eq!(post.header("content-length"), Some("0"));
}

#[test]
fn a_faulty_step_fails_its_page_with_file_and_line_and_a_broken_one_starts_nothing() {
    let paths = ["/throws", "/loops", "/grows", "/reads", "/fine"];
    let site = Site::serve(move |hit| if hit.path == "/" { Reply::links(paths) } else { Reply::leaf() });
    let (user, crawl) = (User::new(), format!("crawl {} --follow links --step f.js", site.url("/")));
    user.write("f.js", "export function page(page) {\n  if (page.url {\n}");
    user.run(&crawl).expect(2, "f.js:2");
    user.run(&format!("crawl {} --step missing.js", site.url("/"))).expect(2, "cannot read --step missing.js");
    assert_eq!(site.hits().len(), 0);
    user.write(
        "f.js",
        "export function page({ url }) {
            if (url.endsWith('throws')) null.length;
            while (url.endsWith('loops'));
            for (const kept = []; url.endsWith('grows');) kept.push(new Uint8Array(1 << 24));
            if (url.endsWith('reads')) fetch('/fine');
        }",
    );
    let crawled = user.ok(&crawl);
    for (path, line) in paths.into_iter().zip(2..6) {
        let error = crawled.record(&site.url(path))["error"].to_string();
        assert!(error.contains(&format!("step: f.js:{line}")), "{error}");
    }
    assert_eq!(crawled.record(&site.url("/fine"))["status"], 200);
}

#[test]
fn a_step_may_come_before_extraction_or_be_native() {
    let (site, user) =
        (Site::of([("/", Reply::of("application/json", r#"{"html": "<h1>Two words</h1>"}"#))]), User::new());
    user.write(
        "unwrap.js",
        "export function page(page) { page.body = page.json().html; page.contentType = 'text/html' }",
    );
    user.write("p.toml", "fields = { h = 'h1' }\nstep = ['unwrap.js', { use = 'extract' }, { use = 'word_count' }]");
    let crawl = format!("crawl {} --project p.toml", site.url("/"));
    user.run(&crawl).expect(2, "no step named word_count");
    let own_build =
        Command::new(std::path::Path::new(env!("CARGO_BIN_EXE_trawlnet")).with_file_name("examples/native_step"));
    assert_eq!(
        user.spawn(own_build, &crawl).wait().expect(0, "").records()[0]["fields"],
        json!({"h": "Two words", "words": 2})
    );
}

#[test]
fn an_endless_loop_after_many_quick_pages_fails_that_page_alone() {
    let (site, user) = (Site::tree(300, 0), User::new());
    user.write("late.js", "export function page(page) { while (/250/.test(page.url.split('/').pop())); }");
    let records = user.ok(&format!("crawl {} --step late.js", site.url("/"))).records();
    let errors = Vec::from_iter(records.iter().filter_map(|record| record["error"].as_str()));
    assert!(records.len() == 300 && matches!(errors[..], [error] if error.contains("late.js:1")), "{errors:?}");
}
