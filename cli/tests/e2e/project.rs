//! The project file.

use serde_json::json;

use crate::support::{Reply, Site, User};

#[test]
fn the_flags_for_watching_are_keys_too() {
    let (site, user) = (Site::of([("/", Reply::leaf())]), User::new());
    let keys = "dashboard = 0\nlog_level = 'debug'\nlog_format = 'json'\nlog_file = 'log'";
    user.write("p.toml", format!("seeds = ['{}']\n{keys}", site.url("/")));
    user.run("crawl --project p.toml").expect(0, "The dashboard is at http://127.0.0.1:");
    assert!(user.records_in("log").iter().any(|line| line["level"] == "DEBUG"));
    user.run("crawl --project p.toml --log-file -").expect(0, "\"DEBUG\"");
    assert!(!user.path("-").exists());
    user.ok(&format!("inspect {} --project p.toml", site.url("/")));
}

#[test]
fn toml_and_json_say_the_same_and_a_flag_overrides_either() {
    let site = Site::of([("/", Reply::html("<h1>A</h1><h2>B</h2><a href=x></a><a href=y></a>"))]);
    let (user, seed) = (User::new(), site.url("/"));
    let toml = format!(
        "\u{feff}seeds = ['{seed}']\r\nmax_depth = 0\r\nwith = ['links']\r\nno_bodies = true\r\n[[rule]]\r\nfields.h = 'h1'"
    );
    user.write("p.toml", toml);
    let keys =
        json!({"seeds": seed, "max_depth": 0, "with": "links", "max_pages": null, "fields": {"h": {"css": "h1"}}});
    user.write("p.json", keys.to_string());
    for file in ["p.toml", "p.json"] {
        let records = user.ok(&format!("crawl --project {file}")).records();
        assert_eq!(
            (records.len(), &records[0]["fields"], &records[0]["links"][0]),
            (1, &json!({"h": "A"}), &json!(site.url("/x")))
        );
        let overridden = user.ok(&format!("crawl --project {file} --max-depth 1 --field h=h2"));
        assert_eq!((overridden.records().len(), &overridden.record(&seed)["fields"]["h"]), (3, &json!("B")));
    }
}

#[test]
fn paths_are_relative_to_the_file() {
    let (site, user) = (Site::tree(3, 0), User::new());
    std::fs::create_dir(user.path("job")).unwrap();
    user.write("job/urls.txt", site.url("/"));
    user.write("job/blocked.txt", "ads.test");
    user.write(
        "job/p.toml",
        "seeds = 'urls.txt'\noutput = 'out.jsonl'\nblock_domain = '@blocked.txt'\ncoordinator = 'http://127.0.0.1:1'",
    );
    user.ok("crawl --project job/p.toml --db own.db");
    assert_eq!(user.read("job/out.jsonl").lines().count(), 3);
}

#[test]
fn a_path_may_start_at_the_home_folder() {
    let (site, mut user, home) = (Site::tree(3, 0), User::new(), User::new());
    home.write("urls.txt", site.url("/"));
    home.write("blocked.txt", "ads.test");
    home.write("step.js", "export function page(page) { page.fields.seen = true }");
    let reads = "seeds = '~/urls.txt'\nblock_domain = '@~/blocked.txt'\nstep = '~/step.js'";
    user.write("p.toml", format!("{reads}\ndb = '~/own.db'\noutput = ['~/out.jsonl', '~/pages/']"));
    user.environment.push(("HOME", home.path("").display().to_string()));
    user.ok("crawl --project p.toml");
    assert_eq!(Vec::from_iter(home.records_in("out.jsonl").iter().map(|page| &page["fields"]["seen"])), [true; 3]);
    assert!(home.path("own.db").is_file() && home.path("pages").is_dir() && !user.path("~").exists());
}

#[test]
fn a_mistake_gets_its_line_and_a_suggestion() {
    let user = User::new();
    for (file, text, words) in [
        ("p.toml", "name = 'a'\nmax_dept = 1", "p.toml, line 2: unknown key `max_dept`; did you mean `max_depth`?"),
        ("p.toml", "max-pages = 1", "did you mean `max_pages`?"),
        ("p.toml", "\n\ndelay = 'soon'", "line 3: invalid value 'soon' for `delay`: write a duration"),
        ("p.toml", "with = [\n'links',\n'txt']", "line 3: invalid value 'txt'"),
        ("p.toml", "\nname = 'my shop'", "line 2: invalid value 'my shop' for `name`"),
        ("p.toml", "\ndashboard = 'yes'", "line 2: invalid value 'yes' for `dashboard`"),
        ("p.toml", "fresh = 'yes'", "expected true or false"),
        ("p.toml", "[[rule]]\nmatch = '/a'\nfolow = []", "line 3: unknown key `folow`; did you mean `follow`?"),
        ("p.toml", "[[rule]]\nmatch = 'book/*'", "can match no URL"),
        ("p.toml", "[[rule]]\n[rule.fields]\na = 'h1'\nb = 'div >'", "line 4: cannot use the selector"),
        ("p.toml", "[fields]\na = { css = 'b', regexp = '.' }", "did you mean `regex`?"),
        ("p.toml", "[[rule]]\nmax_pages = 1", "above the first table"),
        ("p.toml", "header = [“X-Key: hunter2”]", "straight quotes"),
        ("p.toml", "[[rule]]\ndownload = 'images'", "line 2: `images` holds for every page"),
        ("p.toml", "[rule]\nmatch = '/a'", "with [[rule]]"),
        ("p.toml", "[fields]\na = { css = 'b', regex = \"\\d\" }", "'single quotes'"),
        ("p.toml", "seeds = 'shop.test'", "there is no file shop.test"),
        ("p.toml", "name = 'a'", "nothing to crawl"),
        ("p.json", "{\n\"name\": \"a\",\n\"max_dept\": 1\n}", "p.json, line 3: unknown key `max_dept`; did you mean"),
        (
            "p.json",
            "{\"rule\": [\n{\"rows\": \"a\",\n\"feilds\": {}}]}",
            "line 3: unknown key `feilds`; did you mean `fields`?",
        ),
        ("p.json", "{\"name\": \"a\",\n}", "line 2: trailing comma"),
    ] {
        user.write(file, text);
        let refusal = user.run(&format!("crawl --project {file}")).expect(2, words).stderr;
        assert!(refusal.lines().count() == 1 && !refusal.contains("hunter2"), "{refusal}");
    }
}
