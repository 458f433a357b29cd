use serde_json::{Value, json};
use trawlnet_extract::{Column, Download, Extractor, Field, Recipe, Wanted};

use crate::{cook, parsed, recipe};

const BOOKS: &str = r#"
[[rule]]
match = "/list/*"
follow = ["a.next", "h3 a"]

[[rule]]
match = "/book/*"
follow = []
rows = "table.editions tr.edition"
download = [{ css = "img.cover", name = "h1" }]

[rule.fields]
title = "h1"
link = "a.buy@href"
price = { css = ".price", type = "number" }
tags = { css = ".tag", all = true }
author = { xpath = "//span[@itemprop='author']" }
"#;

const EVERY_KEY: &str = r#"
download = "img"
fields = { z = "xpath://title", a = { css = "p", attr = "id", all = true, regex = '\d', type = "number", decimal = "," } }
[[rule]]
match = ["/a", "/b"]
follow = "a"
next = ["a.next", "//link/@href"]
rows = "tr"
fields = { cell = { xpath = "td", html = true, type = "text" } }
download = { xpath = ".//img", name = "@alt" }
carry = { each = "li", link = "a", fields = { rank = "b" } }
render = "auto"
wait_for = "p"
scroll = 2
click = "button"
max_clicks = 3
[[rule]]
follow = []
[[rule]]
"#;

#[test]
fn a_book_has_editions_and_a_cover() {
    let mut books = recipe(BOOKS);
    assert_eq!(books.rule.iter().map(|rule| rule.patterns.join(" ")).collect::<Vec<_>>(), ["/list/*", "/book/*"]);
    books.rule.remove(0);
    let page = cook(
        books,
        "<h1>Dune</h1><img class=cover src=/c.jpg><span itemprop=author>Frank</span><table class=editions>
        <tr class=edition><td><h1>Paper</h1><a class=buy href=/buy/1></a><i class=price>£9.50</i><i class=tag>a</i>
        <tr class=edition><td><i class=tag>b</i><i class=tag>c</i></table>",
    )
    .unwrap();
    assert_eq!(
        parsed(&page.rows),
        json!([
            {"title": "Paper", "link": "https://site.test/buy/1", "price": 9.5, "tags": ["a"], "author": "Frank"},
            {"title": null, "link": null, "price": null, "tags": ["b", "c"], "author": "Frank"},
        ])
    );
    let [cover] = &page.downloads[..] else { panic!("{:?}", page.downloads) };
    assert_eq!((&*cover.url, &*cover.name, cover.row), ("https://site.test/c.jpg", "Dune", 0));
    assert_eq!((page.fields, page.chosen.as_deref()), (None, Some("")));
}

#[test]
fn a_recipe_survives_json() {
    for written in [BOOKS, EVERY_KEY, ""] {
        let json = serde_json::to_string(&recipe(written)).unwrap();
        let again: Recipe = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_string(&again).unwrap(), json);
        assert_eq!(again.columns(), recipe(written).columns());
    }
    let json = serde_json::to_value(recipe(EVERY_KEY)).unwrap();
    assert_eq!((&json["rule"][1], &json["rule"][2]), (&json!({"follow": []}), &json!({})));
    assert_eq!(json["fields"]["a"].as_object().unwrap().len(), 6);
    assert_eq!(json["rule"][0].as_object().unwrap().len(), 12);
}

#[test]
fn the_short_form_is_the_same_as_its_table() {
    let expected = json!({"css": "a@href"});
    assert_eq!(serde_json::to_value("a@href".parse::<Field>().unwrap()).unwrap(), expected);
    assert_eq!(serde_json::to_value("a@href".parse::<Download>().unwrap()).unwrap(), expected);
    assert!("a >".parse::<Download>().unwrap_err().contains("\"a >\""));
}

#[test]
fn columns_come_in_order_of_first_mention() {
    let written = format!("{EVERY_KEY}fields = {{ cell = 'td', z = 'h1' }}");
    let column = |name: &str, is_list, is_of_rows| Column {
        name: name.to_owned(),
        is_number: is_list,
        is_list,
        is_of_pages: true,
        is_of_rows,
    };
    assert_eq!(
        recipe(&written).columns().unwrap(),
        [
            column("z", false, false),
            column("a", true, false),
            column("cell", false, true),
            column("rank", false, false)
        ]
    );
    assert!(recipe(BOOKS).columns().unwrap().iter().all(|column| column.is_of_rows && !column.is_of_pages));
}

#[test]
fn a_mistake_is_explained_at_its_line() {
    for (line, cause) in [
        ("folow = 'a'", "unknown field `folow`, expected one of `match`, `follow`"),
        ("follow = 'ul >'", "\"ul >\""),
        ("follow = ['a', 'xpath://a[']", "//a["),
        ("follow = 3", "expected a string or a list"),
        ("next = [3]", "expected a selector"),
        ("rows = ['tr']", "expected a selector"),
        ("match = []", "`match` is empty"),
        ("match = ''", "`match` is empty"),
        ("fields.a = 3", "expected a selector, or a table"),
        ("fields.a = {}", "add `css` or `xpath`"),
        ("fields.a = { css = 'a', xpath = 'a' }", "keep one"),
        ("fields.a = { css = 'a', atr = 'b' }", "unknown field `atr`"),
        ("fields.a = { css = 'a', attr = '@b' }", "name of one attribute"),
        ("fields.a = { css = 'a', attr = 'b', html = true }", "`attr` and `html`"),
        ("fields.a = { css = 'a', regex = '(a' }", "\"(a\": unclosed group"),
        ("fields.a = { css = 'a', regex = 'a(?=b)' }", "look-around"),
        ("fields.a = { css = 'a', type = 'int' }", "expected `text` or `number`"),
        ("fields.a = { css = 'a', type = 'number', decimal = ';' }", "expected `.` or `,`"),
        ("fields.a = { css = 'a', decimal = ',' }", "add type"),
        ("download = [{ name = 'h1' }]", "add `css` or `xpath`"),
        ("download = { css = 'img', nam = 'h1' }", "unknown field `nam`"),
        ("download = [{ css = 'img', name = 'h1 >' }]", "\"h1 >\""),
        ("carry = { fields = { a = 'b' } }", "missing field `link`"),
        ("carry = 'a'", "a table with `link` and `fields`"),
    ] {
        let written = format!("[[rule]]\n[[rule]]\n{line}\n[[rule]]\n");
        let error = toml::from_str::<Recipe>(&written).unwrap_err();
        assert!(error.message().contains(cause) && !error.message().contains('\n'), "{line}: {}", error.message());
        assert_eq!(written[..error.span().unwrap().start].matches('\n').count(), 2, "{line}");

        let rule = serde_json::to_string(&toml::from_str::<Value>(line).unwrap()).unwrap();
        let error = serde_json::from_str::<Recipe>(&format!("{{\"rule\": [\n{{}},\n{rule},\n{{}}]}}")).unwrap_err();
        assert!(error.to_string().contains(cause) && error.line() == 3, "{line}: {error}");
    }
}

#[test]
fn mistakes_that_span_keys_are_found() {
    for (written, cause) in [
        ("fields = { '' = 'a' }", "cannot be named \"\""),
        ("fields = { \"a\\nb\" = 'a' }", "cannot be named \"a\\nb\""),
        ("rule = [{}, { rows = 'tr' }]", "rule 2: `rows` needs `fields`"),
        ("rule = [{ carry = { link = 'a', fields = {} } }]", "rule 1: `carry` needs `fields`"),
        ("fields.a = 'b'\nrule = [{ fields.a = { css = 'b', type = 'number' } }]", "a number here but text before"),
        (
            "rule = [{ fields.a = 'b', carry = { link = 'a', fields.a = { css = 'b', all = true } } }]",
            "a list of texts",
        ),
    ] {
        let message = Extractor::new(recipe(written), Wanted::default()).unwrap_err();
        assert!(message.contains(cause) && !message.contains('\n'), "{message}");
    }
}

#[test]
fn a_dom_is_built_only_for_what_needs_one() {
    for (rule, builds_dom, chooses_links, has_downloads) in [
        ("", false, false, false),
        ("follow = []\nnext = []\ndownload = []", false, false, false),
        ("follow = 'a'", true, true, false),
        ("next = 'a'", true, true, false),
        ("carry = { link = 'a', fields.a = 'b' }", true, true, false),
        ("fields.a = 'b'", true, false, false),
        ("download = 'img'", true, false, true),
    ] {
        let recipe = recipe(&format!("[[rule]]\n{rule}"));
        assert_eq!((recipe.chooses_links(), recipe.has_downloads()), (chooses_links, has_downloads), "{rule}");
        assert!(!recipe.is_empty());
        let extractor = Extractor::new(recipe, Wanted { links: true, ..Wanted::default() }).unwrap();
        assert_eq!((extractor.builds_dom(Some(0)), extractor.builds_dom(None)), (builds_dom, false), "{rule}");
    }
    let none = Wanted::default();
    for (written, wanted) in [
        ("fields.a = 'b'", none),
        ("download = 'img'", none),
        ("", Wanted { meta: true, ..none }),
        ("", Wanted { text: true, ..none }),
        ("", Wanted { markdown: true, ..none }),
        ("", Wanted { simhash: true, ..none }),
        ("", Wanted { assets: true, ..none }),
    ] {
        assert!(Extractor::new(recipe(written), wanted).unwrap().builds_dom(None), "{written} {wanted:?}");
    }
}

#[test]
fn the_schema_has_both_forms_and_help_for_every_key() {
    let schema = schemars::schema_for!(Recipe).to_value();
    let types = &schema["$defs"];
    assert_eq!(types["Rule"]["properties"]["match"]["anyOf"][1], json!({"type": "array", "items": {"type": "string"}}));
    assert_eq!(types["Field"]["anyOf"][0], json!({"type": "string"}));
    for table in [&schema, &types["Rule"], &types["Carry"], &types["Field"]["anyOf"][1], &types["Download"]["anyOf"][1]]
    {
        assert_eq!(table["additionalProperties"], false, "{table}");
        assert!(table["properties"].as_object().unwrap().values().all(|key| key["description"].is_string()), "{table}");
    }
}
