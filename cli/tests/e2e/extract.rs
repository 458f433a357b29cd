//! `extract`.

use crate::support::{Reply, Site, User};

#[test]
fn new_rules_give_what_a_crawl_with_them_would() {
    let site = Site::of([
        ("/", Reply::links(["/item", "/list", "/f.pdf", "/missing"])),
        ("/list", Reply::html("<ul><li><a href=/old>One</a><b>5</b></li></ul>")),
        ("/old", Reply::redirect(302, "/item")),
        ("/item", Reply::html("<h1>Item</h1><img src=/f.pdf>")),
        ("/f.pdf", Reply::of("application/pdf", "%PDF-1")),
    ]);
    let user = User::new();
    let rules = "[[rule]]\nmatch = '/list'\ncarry = { each = 'li', link = 'a', fields = { price = { css = 'b', type = 'number' } } }\n\n[[rule]]\nfields = { name = 'h1' }\n";
    user.write("p.toml", format!("seeds = ['{}']\ndelay = 0\n{rules}", site.url("/")));
    let direct = user.ok("crawl --project p.toml --name direct");
    user.ok(&format!("crawl {} --name x --field name=title", site.url("/")));
    let requests = site.hits().len();
    let extracted = user.ok("extract x --project p.toml").expect(0, "Extracted 6 records");
    assert_eq!(extracted.record(&site.url("/item"))["fields"], serde_json::json!({"price": 5, "name": "Item"}));
    assert_eq!((extracted.contents(), site.hits().len()), (direct.contents(), requests));
    assert_eq!(user.ok("export x").record(&site.url("/item"))["fields"], serde_json::json!({"name": null}));

    for (line, flag) in [("export x -o x.md/", "--with markdown"), ("export x --columns url,text", "--with text")] {
        user.run(line).expect(2, &format!("`trawlnet extract x {flag}`"));
        user.ok(&format!("{} {flag}", line.replace("export", "extract")));
    }
    user.run("extract x --field a=[").expect(2, "--field");
    user.ok(&format!("crawl {} --name bare --no-bodies", site.url("/")));
    user.run("extract bare --field a=a").expect(1, "kept no bodies");
}
