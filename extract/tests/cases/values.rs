use serde_json::{Value, json};
use trawlnet_extract::Fill;

use crate::{cook, extract, extractor_of, parsed, recipe, value};

const PAGE: &str = r#"<title> A title </title><base href=/shop/>
    <ul><li>No code <li id=2>SKU 12 and SKU 13 <li id=3> <b>SKU 14</b> </ul><p></p>
    <a href="a#top" data-url=b data-original=9.99 title=" c ">x</a>
    <img src="" data-src=d.jpg data-original=e data-id=f.g srcset="h,1.jpg 1x,i.jpg, j.jpg 2x">"#;

#[test]
fn a_table_says_what_to_take() {
    for (field, expected) in [
        ("{ css = 'li' }", json!("No code")),
        ("{ css = 'li', all = true }", json!(["No code", "SKU 12 and SKU 13", "SKU 14"])),
        ("{ css = 'h1', all = true }", json!(null)),
        ("{ css = 'p', all = true }", json!([""])),
        ("{ css = 'li', attr = 'ID' }", json!("2")),
        ("{ xpath = '//li', attr = 'id', all = true, type = 'number' }", json!([2, 3])),
        ("{ css = 'li', attr = 'class' }", json!(null)),
        ("{ css = 'b', html = true }", json!("<b>SKU 14</b>")),
        ("{ css = 'li', html = true, regex = '<b>(.*)</b>' }", json!("SKU 14")),
        (r"{ css = 'li', regex = 'SKU \d+' }", json!("SKU 12")),
        (r"{ css = 'li', regex = 'SKU (\d+)', all = true }", json!(["12", "13", "14"])),
        (r"{ css = 'li', regex = 'ISBN (\d+)|and SKU (\d+)', type = 'number' }", json!(13)),
        (r"{ css = 'li', regex = 'ISBN', all = true }", json!(null)),
        ("{ css = 'li', type = 'number' }", json!(null)),
        ("{ css = 'li', type = 'number', all = true }", json!([12, 14])),
    ] {
        assert_eq!(value(field, PAGE), Ok(expected), "{field}");
    }
}

#[test]
fn xpath_gives_nodes_and_values() {
    for (field, expected) in [
        ("'//title/text()'", json!("A title")),
        ("'xpath://li[3]//text()'", json!("SKU 14")),
        ("{ xpath = '//li[3]//text()', all = true }", json!(["SKU 14"])),
        ("{ xpath = 'string(//title)' }", json!("A title")),
        ("{ xpath = 'count(//li)' }", json!("3")),
        ("{ xpath = 'count(//li)', type = 'number' }", json!(3)),
        ("{ xpath = '9 div 8', type = 'number', decimal = ',' }", json!(1.125)),
        ("{ xpath = '-1 div 0' }", json!("-Infinity")),
        ("{ xpath = '0.1 + 0.2' }", json!("0.30000000000000004")),
        ("{ xpath = 'string(0.1 + 0.2)' }", json!("0.3")),
        ("{ xpath = '-0' }", json!("0")),
        ("{ xpath = 'number(//title)' }", json!("NaN")),
        ("{ xpath = 'number(//title)', type = 'number' }", json!(null)),
        ("{ xpath = 'boolean(//h1)' }", json!("false")),
        ("{ xpath = 'boolean(//li)', type = 'number' }", json!(1)),
    ] {
        assert_eq!(value(field, PAGE), Ok(expected), "{field}");
    }
}

#[test]
fn urls_come_out_absolute() {
    for (field, expected) in [
        ("'a@href'", "~a#top"),
        ("'//a/@href'", "~a#top"),
        ("{ css = 'a', attr = 'href' }", "~a#top"),
        ("'a@data-url'", "~b"),
        ("'a@data-original'", "9.99"),
        ("'a@title'", "c"),
        ("'img@src'", ""),
        ("'img@data-src'", "~d.jpg"),
        ("'img@data-original'", "~e"),
        ("'img@data-id'", "f.g"),
        ("'img@srcset'", "~h,1.jpg 1x, ~i.jpg, ~j.jpg 2x"),
    ] {
        assert_eq!(value(field, PAGE), Ok(json!(expected.replace('~', "https://site.test/shop/"))), "{field}");
    }
}

const SHELF: &str =
    "<h1>Shelf</h1><div data-id=1><b>A</b><i>5</i></div><div data-id=2><b></b></div><div><i>7</i></div>";

#[test]
fn a_missing_value_shifts_no_row() {
    let written = "fields.shelf = 'h1'\n[[rule]]\nrows = 'div'\n[rule.fields]
        name = 'b'\nprice = { xpath = './/i', type = 'number' }\nid = '@data-id'\nfirst = '//i'";
    let page = cook(recipe(written), SHELF).unwrap();
    assert_eq!(page.fields.as_deref(), Some(r#"{"shelf":"Shelf"}"#));
    assert_eq!(
        parsed(&page.rows),
        json!([
            {"name": "A", "price": 5, "id": "1", "first": "5"},
            {"name": "", "price": null, "id": "2", "first": "5"},
            {"name": null, "price": 7, "id": null, "first": "5"},
        ])
    );
    assert_eq!(page.fills, [(1, 1), (3, 1), (3, 2), (3, 2), (3, 3)].map(|(sought, found)| Fill { sought, found }));
    assert_eq!(cook(recipe(written), "").unwrap().rows.as_deref(), Some("[]"));
}

#[test]
fn only_what_starts_from_the_root_is_the_same_in_every_row() {
    for (xpath, expected) in [
        ("//b", ["A", "A"]),
        ("concat((//h1 | //h2)[1]/text(), '.', substring(//*[@data-id = 2]/@*, 1))", ["Shelf.2", "Shelf.2"]),
        ("concat(//h1, @data-id)", ["Shelf1", "Shelf2"]),
        ("concat(//h1, normalize-space( ))", ["ShelfA5", "Shelf"]),
        ("concat(']', b, '[')", ["]A[", "]["]),
        ("string(//h2|b)", ["A", ""]),
        ("//i=i", ["true", "false"]),
        ("//i*@data-id", ["5", "10"]),
        ("//i[1]-@data-id", ["4", "3"]),
        ("//i div @data-id", ["5", "2.5"]),
        ("count(self::node()/i)", ["1", "0"]),
        ("string(.)", ["A5", ""]),
    ] {
        let page = cook(recipe(&format!("[[rule]]\nrows = 'div[data-id]'\nfields.a.xpath = \"{xpath}\"")), SHELF);
        assert_eq!(parsed(&page.unwrap().rows), json!(expected.map(|a| json!({"a": a}))), "{xpath}");
    }
}

#[test]
fn a_page_has_every_column_whichever_rule_applies() {
    let written = "fields = { z = 'h1', y = 'h2' }\nrule = [{ fields = { a = 'i', z = 'b' } }, { fields.b = 'i' }]";
    for (rule, fields, sought) in [
        (Some(0), r#"{"z":"A","y":null,"a":"5","b":null}"#, [1, 1, 1, 0]),
        (Some(1), r#"{"z":"Shelf","y":null,"a":null,"b":"5"}"#, [1, 1, 0, 1]),
        (None, r#"{"z":"Shelf","y":null,"a":null,"b":null}"#, [1, 1, 0, 0]),
    ] {
        let page = extract(&extractor_of(recipe(written)), rule, None, SHELF.as_bytes()).unwrap();
        assert_eq!(page.fields.as_deref(), Some(fields));
        assert_eq!(page.fills.iter().map(|fill| fill.sought).collect::<Vec<_>>(), sought);
    }
    let page = cook(recipe("rule = [{ follow = 'a' }, { fields.a = 'b' }]"), SHELF).unwrap();
    assert_eq!((page.fields, page.rows, page.fills), (None, None, Vec::new()));
}

#[test]
fn any_text_stays_a_json_string() {
    let page = cook(recipe(r#"fields.'"\' = 'p'"#), "<p>\"},\\\u{1}").unwrap();
    assert_eq!(parsed(&page.fields), Value::from_iter([("\"\\", "\"},\\\u{1}")]));
}
