use serde_json::{Value, json};
use trawlnet_extract::Wanted;

use crate::{parsed, with};

fn meta(markup: &str) -> Value {
    parsed(&with(Wanted { meta: true, ..Wanted::default() }, markup).unwrap().meta)
}

fn json_ld(script: &str) -> Value {
    meta(&format!("<script type=application/ld+json>{script}</script>"))["json_ld"].take()
}

#[test]
fn what_is_absent_is_null_or_empty() {
    assert_eq!(
        meta("<html lang=''><meta name=description><meta name=keywords content=a><script>{}</script>").to_string(),
        r#"{"description":null,"canonical":null,"language":null,"open_graph":{},"twitter":{},"json_ld":[],"microdata":[]}"#
    );
}

#[test]
fn the_head_describes_the_page() {
    let found = meta(
        "<html lang=' en-GB '><meta name=Description content=' A &amp; B '><meta name=description content=second>
        <link rel='CANONICAL' href=../c?d><link rel=canonical href=second>
        <meta property=og:title name=og:title content=T><meta name=og:image content=/1.png>
        <meta property=og:image:width content=9><meta property=og:image content=https://cdn.test>
        <meta property=article:author content=Ann><meta property=fb:app_id content=1>
        <meta property=twitter:card content=summary><meta name=twitter:description property=og:description value=D>",
    );
    assert_eq!(found["description"], "A & B");
    assert_eq!(found["canonical"], "https://site.test/a/c?d");
    assert_eq!(found["language"], "en-GB");
    assert_eq!(
        found["open_graph"],
        json!({"title": "T", "image": ["https://site.test/1.png", "https://cdn.test"], "image:width": "9",
            "article:author": "Ann", "description": "D"})
    );
    assert_eq!(found["twitter"], json!({"card": "summary", "description": "D"}));
    assert_eq!(meta("<meta http-equiv=Content-Language content=de>")["language"], "de");
}

#[test]
fn json_ld_need_not_be_quite_json() {
    for script in [
        "{\n\"a\": [1]\n}",
        r#"[{"a": [1]}, 2]"#,
        r#"<!-- {"a": [1]} -->"#,
        r#"<![CDATA[{"a": [1]}]]>"#,
        "//<![CDATA[\n{\"a\": [1]}\n//]]>",
        r#"// <![CDATA[ {"a": [1]} // ]]>"#,
        r#"/*<![CDATA[*/ {"a": /* "} */ [1]} /*]]>*/"#,
        "\u{FEFF}{\"a\": [1, ], // b\n};",
        r#"{"a": [1]} {"b" {"c": 1}} {"d": 1}"#,
    ] {
        assert_eq!(json_ld(script), json!([{"a": [1]}]), "{script}");
    }
    for (written, text) in [
        ("a\n\tb  c", "a\n\tb  c"),
        (r#"https://a/*b*/ &amp; \"},]\\"#, r#"https://a/*b*/ &amp; "},]\"#),
        (r"it\'s C:\dir \u12", r"it's C:\dir \u12"),
        (r"\ud83d\ude00 \u00e9 \ud83d", "😀 é \u{FFFD}"),
    ] {
        assert_eq!(json_ld(&format!(r#"{{"a": "{written}"}}"#)), json!([{"a": text}]), "{written}");
    }
}

#[test]
fn a_broken_block_costs_only_itself() {
    let deep = format!("{}1{}", r#"{"a":"#.repeat(10_000), "}".repeat(10_000));
    for broken in ["", "null", r#"{"a": "#, r#"{"a": "b" "c": {"d": 1}}"#, "{'a': 1}", r#"{"a": 1],[{}}"#, &deep] {
        let scripts = [r#"{"n": 1}"#, broken, r#"{"n": 2}"#];
        let markup = scripts.map(|json| format!("<script type='Application/LD+JSON; charset=utf-8'>{json}</script>"));
        assert_eq!(meta(&markup.concat())["json_ld"], json!([{"n": 1}, {"n": 2}]));
    }
}

#[test]
fn sound_json_ld_is_kept_and_damaged_json_ld_leaves_sound_json() {
    let parts = ["\"", "\\", "/", "*", "//", "/*", "{", "]", ",", " ", "\n", "é", "😀", "u", "\\ud83d", "<![CDATA["];
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || (0..random.u8(..6)).map(|_| random.choice(parts).unwrap()).collect::<String>();
        let (object, damage) = (json!({text(): [text(), {text(): -1.5}, [], null]}), text());
        let mut script = format!("{object:#}");
        assert_eq!(json_ld(&script), json!([object]));
        script.insert_str(script.floor_char_boundary(random.usize(..script.len())), &damage);
        assert!(json_ld(&script).is_array());
    }
}

#[test]
fn microdata_is_converted_as_the_standard_says() {
    let markup = r#"<p id=before itemprop=name>First</p>
        <div itemscope itemtype="https://schema.org/Product b b" itemid=/p itemref="after missing before before">
          <h1 itemprop="name title name"> A <b itemprop=part>mug</b></h1><img itemprop=image src=/i><a itemprop=url href=/u>x</a>
          <meta itemprop=sku content=1><time itemprop=date datetime=2020>then</time><time itemprop=date>now</time>
          <data itemprop=size value=3>big</data>
          <div itemprop=offers itemscope><span itemprop=price content=9.50>$9½</span></div>
          <div itemscope><i itemprop=own>apart</i></div>
        </div><div id=after><p itemprop=name>Last</div><p itemprop=stray>x"#;
    assert_eq!(
        meta(markup)["microdata"],
        json!([
            {"type": ["https://schema.org/Product", "b"], "id": "https://site.test/p", "properties": {
                "name": ["First", "A mug", "Last"], "title": ["A mug"], "part": ["mug"], "image": ["https://site.test/i"],
                "url": ["https://site.test/u"], "sku": ["1"], "date": ["2020", "now"], "size": ["3"],
                "offers": [{"properties": {"price": ["9.50"]}}]}},
            {"properties": {"own": ["apart"]}},
        ])
    );
}

#[test]
fn microdata_ends_at_a_cycle_or_a_depth() {
    let cycle = "<p itemscope itemref=a><p id=a itemprop=a itemscope itemref=b><p id=b itemprop=b itemscope itemref=a>";
    assert_eq!(
        meta(cycle)["microdata"],
        json!([{"properties": {"a": [{"properties": {"b": [{"properties": {"a": ["ERROR"]}}]}}]}}])
    );
    let deep = meta(&format!("<span itemscope>{}", "<span itemprop=a itemscope>".repeat(5_000)));
    assert_eq!(deep.pointer(&format!("/microdata/0{}", "/properties/a/0".repeat(32))).unwrap(), "ERROR");
}
