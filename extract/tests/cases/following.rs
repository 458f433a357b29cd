use crate::{cook, extract, extractor_of, recipe, short};

fn rule(keys: &str) -> trawlnet_extract::Recipe {
    recipe(&format!("[[rule]]\n{keys}"))
}

const PAGE: &str = r##"<link rel=next href=?p=2><meta http-equiv=refresh content="9; url=/later">
    <nav><a href=/1#top>1</a><a href=/1>again</a><a href="#">here</a><a href="mailto:a@site.test">mail</a><a>none</a>
    <img src=/logo.png><iframe src=/framed></iframe></nav>
    <a class=out href="//user:secret@other.test/x y">out</a><button data-to=" ../2 "> /3 </button><b title=""></b>"##;

#[test]
fn follow_chooses_links() {
    for (follow, expected) in [
        ("[]", &[][..]),
        ("'h1'", &[]),
        ("'nav a'", &["/1"]),
        ("'nav'", &["/1", "/framed"]),
        ("['.out', 'link', 'a']", &["https://other.test/x%20y", "/a/b/page?p=2", "/1"]),
        ("'img'", &["/logo.png"]),
        ("'meta'", &["/later"]),
        ("'button@data-to'", &["/a/2"]),
        ("'b@title'", &[]),
        ("'//button/text()'", &["/3"]),
        ("\"xpath:concat('/page/', count(//a))\"", &["/page/6"]),
        ("'xpath:count(//a)'", &[]),
    ] {
        let page = cook(rule(&format!("follow = {follow}")), PAGE).unwrap();
        assert_eq!(page.chosen.unwrap().lines().map(short).collect::<Vec<_>>(), expected, "{follow}");
        assert_eq!(page.links.lines().count(), 4);
    }
}

#[test]
fn chosen_links_are_written_as_all_links_are() {
    let links = b"<a href=''></a><a href=#a></a><a href='\xE9?\xE9#b'></a><a href=' HTTP://X.test:80/./a&amp;b'></a>";
    for base in ["", "<base href=/other/>"] {
        let body = [base.as_bytes(), links].concat();
        let page = extract(&extractor_of(rule("follow = 'a'")), Some(0), None, &body).unwrap();
        assert!(page.links.contains("/%C3%A9?%E9\n"));
        assert_eq!(page.chosen, Some(page.links));
    }
}

#[test]
fn next_pages_are_listed_apart() {
    let page = cook(rule("next = ['link[rel=next]', '//link/@href', '.none']"), PAGE).unwrap();
    assert_eq!((page.next, page.chosen), (vec!["https://site.test/a/b/page?p=2".to_owned()], None));
}

const LISTING: &str = "<h1>Poetry</h1>
    <li><a href=/1><img></a><a href=/1#reviews>One</a><b>5</b></li><li><b>6</b></li>
    <li><a href=/2>Two</a><a href=/2b>Two</a></li><li><a href=/1>One again</a><b>8</b></li>
    <a class=card href=/3><b>9</b></a>";

#[test]
fn an_items_fields_travel_along_its_links() {
    let in_items = [("/1", r#"{"v":"5"}"#), ("/2", r#"{"v":null}"#), ("/2b", r#"{"v":null}"#)];
    for (keys, expected) in [
        ("carry = { each = 'li', link = 'a', fields.v = 'b' }", &in_items[..]),
        ("carry = { each = '//li', link = './a/@href', fields.v = './b' }", &in_items),
        ("rows = 'li'\nfields.w = 'a'\ncarry = { link = 'a', fields.v = 'b' }", &in_items),
        ("carry = { each = '.card', link = 'a', fields.v = 'b' }", &[("/3", r#"{"v":"9"}"#)]),
        ("carry = { each = '.card', link = 'a.card@href', fields.v = '//h1' }", &[("/3", r#"{"v":"Poetry"}"#)]),
        ("carry = { each = '.card', link = '@href', fields.v = 'b' }", &[("/3", r#"{"v":"9"}"#)]),
        ("carry = { each = '.card', link = 'li a', fields.v = 'b' }", &[]),
        (
            "carry = { link = 'li:first-of-type, .card', fields.v = 'h1' }",
            &[("/1", r#"{"v":"Poetry"}"#), ("/3", r#"{"v":"Poetry"}"#)],
        ),
    ] {
        let page = cook(rule(keys), LISTING).unwrap();
        assert_eq!(
            page.carried.iter().map(|(url, json)| (short(url), &**json)).collect::<Vec<_>>(),
            expected,
            "{keys}"
        );
        assert_eq!((page.fields, page.chosen), (None, None));
    }
}

#[test]
fn links_that_carry_are_followed_and_counted() {
    let page = cook(rule("follow = '.card'\ncarry = { each = 'li', link = 'a', fields.v = 'b' }"), LISTING).unwrap();
    assert_eq!(page.chosen.unwrap().lines().map(short).collect::<Vec<_>>(), ["/3", "/1", "/2", "/2b"]);
    assert_eq!((page.fills[0].sought, page.fills[0].found), (2, 1));
}
