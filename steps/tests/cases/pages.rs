use serde_json::json;
use trawlnet_steps::{Added, Script, Step};

use crate::{compile, html, page_of, parsed, run, value_of};

const SHOP: &str = "<base href=/b/><li id=a><a HREF=tea>Green <b>tea</b></a><li><img srcset='s.png 2x'>Cup";

#[test]
fn queries_give_elements_strings_and_numbers() {
    for (expression, expected) in [
        ("page.css('li').map(li => li.text)", json!(["Green tea", "Cup"])),
        ("page.css('li')", json!(["Green tea", "Cup"])),
        ("[page.first('b').html, page.first('#a').name, page.first('h1')]", json!(["<b>tea</b>", "li", null])),
        ("[page.first('a').attr('Href'), page.first('a').attr('id')]", json!(["https://shop.example/b/tea", null])),
        ("page.css('img@srcset')", json!(["https://shop.example/b/s.png 2x"])),
        ("page.css('li').map(li => li.first('b')?.text)", json!(["tea", null])),
        ("page.first('b').xpath('../../@id')", json!(["a"])),
        ("[...page.xpath('count(//li)'), page.first('xpath:boolean(//p)')]", json!([2, false])),
        ("page.xpath('//a/text()')", json!(["Green"])),
    ] {
        assert_eq!(value_of(expression, html(SHOP)), expected, "{expression}");
    }
}

#[test]
fn a_page_shows_its_response() {
    let mut page = page_of("text/html; charset=latin1", b"<a href='?q=\xE9'>caf\xE9</a>");
    page.headers.append("link", "a".parse().unwrap());
    page.headers.append("link", "b".parse().unwrap());
    page.data = Some("[0]".into());
    assert_eq!(
        value_of(
            "[page.status, page.headers, page.headers.Link, page.data, page.title, page.first('a'), page.first('a@href')]",
            page
        ),
        json!([200, { "link": "a, b" }, "a, b", [0], null, "café", "https://shop.example/list/?q=%E9"])
    );
}

#[test]
fn an_api_is_paged() {
    let step = "const { items, more } = page.json(), url = new URL(page.url);
        for (const item of items) { page.emit(item); page.follow(`../item/${item.id}#top`, { data: item }) }
        url.searchParams.set('n', +url.searchParams.get('n') + 1);
        if (more) page.follow(url, { next: true });
        page.fields.refused = [null, undefined, '', '#a', 'mailto:a@b'].map(url => page.follow(url));";
    let page = run(step, page_of("application/json", "\u{FEFF}{\"items\":[{\"id\":7}],\"more\":true}"));
    assert_eq!(parsed(&page.found.rows), json!([{ "id": 7 }]));
    assert_eq!(parsed(&page.found.fields)["refused"], json!([false, false, false, false, false]));
    let item = Added { url: "https://shop.example/item/7".into(), data: Some(r#"{"id":7}"#.into()), is_next: false };
    assert_eq!(page.added, [item, Added { url: "https://shop.example/list/?n=2".into(), data: None, is_next: true }]);
}

#[test]
fn an_api_s_large_ids_keep_their_digits() {
    let body = r#"{"id":1234567890123456789,"low":-9007199254740993,"safe":9007199254740991,"real":1e300}"#;
    let step = "const item = page.json(); page.emit(item); page.follow(`/item/${item.id}`);
        page.fields.types = Object.values(item).map(value => typeof value)";
    let page = run(step, page_of("application/json", body));
    assert_eq!(parsed(&page.found.rows)[0], parsed(&Some(body.into())));
    assert_eq!(parsed(&page.found.fields)["types"], json!(["bigint", "bigint", "number", "number"]));
    assert_eq!(page.added[0].url, "https://shop.example/item/1234567890123456789");
}

#[test]
fn followed_references_respect_the_base() {
    let page = run("page.follow('cup'); page.follow(page.first('a')); page.drop()", html(SHOP));
    let urls = Vec::from_iter(page.added.iter().map(|added| &*added.url));
    assert_eq!(urls, ["https://shop.example/b/cup", "https://shop.example/b/tea"]);
    assert!(page.is_dropped);
}

#[test]
fn fields_and_rows_change_in_place() {
    let mut page = html("");
    page.found.fields = Some(r#"{"a":1,"b":2}"#.into());
    page.emit(json!({ "n": 1 }));
    let step = r"delete page.fields.a; page.fields.c = undefined; page.fields.d = ['😀'.slice(0, 1), '\\ud83d'];
        page.emit({ n: 2 }); page.rows[0].n = 0; page.emit('x'); page.rows = page.rows.filter(row => row.n !== 2)";
    let page = run(step, page);
    assert_eq!(parsed(&page.found.fields), json!({ "b": 2, "c": null, "d": ["\u{FFFD}", "\\ud83d"] }));
    assert_eq!(parsed(&page.found.rows), json!([{ "n": 0 }, { "value": "x" }]));
}

#[test]
fn large_whole_numbers_keep_their_digits() {
    let (mut page, id) = (html(""), 9_007_199_254_740_993_i64);
    page.set_field("id", json!(id));
    page.data = Some(json!({ "n": -id, "text": id.to_string(), "float": 0.1 + 0.2 }).to_string());
    let page = run("page.fields.text = `${page.fields.id}`; page.rows; page.emit(page.data); page.emit(2n)", page);
    assert_eq!(parsed(&page.found.fields), json!({ "id": id, "text": id.to_string() }));
    assert_eq!(parsed(&page.found.rows), json!([parsed(&page.data), { "value": 2 }]));
}

#[test]
fn what_is_only_read_stays_as_it_was() {
    let mut page = html("");
    page.set_field("id", json!(u64::MAX));
    let page = run("page.fields.id; page.rows.length", page);
    assert_eq!((parsed(&page.found.fields), page.found.rows), (json!({ "id": u64::MAX }), None));
}

#[test]
fn urls_behave_as_in_a_browser() {
    let expression = "(url => {
        const params = url.searchParams;
        params.append('a', 'x y&'); params.delete('z'); params.sort();
        const first = url.href;
        url.search = 'k=1&k=2'; url.pathname = '/é'; url.port = 81; params.set('k', 3);
        return [first, url, url.origin, [...params], URL.canParse('/x'), `${new URLSearchParams({ q: 'é' })}`];
    })(new URL('../p?z=1&b=2#h', page.url))";
    let (first, origin) = ("https://shop.example/p?a=x+y%26&b=2#h", "https://shop.example:81");
    let expected = json!([first, format!("{origin}/%C3%A9?k=3#h"), origin, [["k", "3"]], false, "q=%C3%A9"]);
    assert_eq!(value_of(expression, html("")), expected);
}

#[test]
fn async_hooks_get_their_arguments() {
    let source = "\u{FEFF}#!/usr/bin/env node\r\nconst one = await 1;\r\nexport const page = async (page, args) => {\r
        try { await Promise.reject(Error()) } catch {}
        page.fields.n = (await Promise.all([one, new Promise(resolve => resolve(args.n))])).join();
        Promise.resolve().then(() => page.emit({ late: true }));
    }";
    let mut page = html("");
    Script::compile("step.js", source, &json!({ "n": 2 })).unwrap().page(&mut page).unwrap();
    assert_eq!(parsed(&page.found.fields), json!({ "n": "1,2" }));
    assert_eq!(parsed(&page.found.rows), json!([{ "late": true }]));
}

#[test]
fn there_is_no_way_out() {
    let names = "['fetch', 'require', 'process', 'setTimeout', 'std', 'os', 'host']";
    assert_eq!(value_of(&format!("{names}.filter(name => name in globalThis)"), html("")), json!([]));
}

#[test]
fn pages_at_once_keep_apart() {
    let script =
        compile("export async function page(page) { await 0; page.fields.n = +page.first('p').text }").unwrap();
    std::thread::scope(|scope| {
        for thread in 0..40 {
            let script = &script;
            scope.spawn(move || {
                for n in thread * 20..thread * 20 + 20 {
                    let mut page = html(&format!("<p>{n}"));
                    script.page(&mut page).unwrap();
                    assert_eq!(parsed(&page.found.fields)["n"], n);
                }
            });
        }
    });
}
