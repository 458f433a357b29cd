use trawlnet_extract::{Extractor, Recipe, Response, Wanted};
use url::Url;

use crate::{links_of, scan};

#[track_caller]
fn assert_links(markup: &str, expected: &[&str]) {
    assert_eq!(links_of(&scan(markup)), expected, "{markup}");
}

#[test]
fn anchors_areas_and_frames_are_links_but_resources_are_not() {
    assert_links(
        "<a rel=nofollow href=/a><area href=/area><iframe src=/iframe></iframe><noscript><a href=/noscript></noscript>\
         <img src=/img><script src=/script></script><link href=/link><template><a href=/template></template>",
        &["/a", "/area", "/iframe", "/noscript", "/template"],
    );
    assert_links("<frameset><frame src=/frame></frameset>", &["/frame"]);
}

#[test]
fn references_resolve_and_are_otherwise_kept_as_written() {
    for (href, link) in [
        ("./c", "/a/b/c"),
        ("../../../e", "/e"),
        ("x/./y/../z", "/a/b/x/z"),
        ("?r=1", "/a/b/page?r=1"),
        ("/i.php?/topic/7/&b=2&amp;copy=1&copy=2", "/i.php?/topic/7/&b=2&copy=1&copy=2"),
        ("/a%2Fb//c", "/a%2Fb//c"),
        (" /caf&eacute;\n/a b#top ", "/caf%C3%A9/a%20b"),
        ("//user:secret@other.test", "https://other.test/"),
        ("HTTP://Other.Test:80/X", "http://other.test/X"),
    ] {
        assert_links(&format!("<a href='{href}'>"), &[link]);
    }
    assert_links("<a href=mailto:a@site.test><a href=javascript:go()><a href=ftp://site.test/><a href=http://>", &[]);
}

#[test]
fn each_link_is_listed_once() {
    assert_links("<a href=c#1><a href=/d><a href=c#2><a href=../b/c><a href=//site.test/d>", &["/a/b/c", "/d"]);
}

#[test]
fn a_fragment_is_a_link_only_under_another_base() {
    assert_links("<a href=#top><a href=''><a href><a href=' #x'><a href='&#35;y'>", &[]);
    assert_links("<base href=page?q#x><a href=#top>", &[]);
    assert_links("<base href=/other><a href=#top>", &["/other"]);
}

#[test]
fn the_first_base_with_an_href_applies_to_every_link() {
    assert_links("<a href=1><base target=_top><base href=../x/><base href=/y/><a href=2>", &["/a/x/1", "/a/x/2"]);
    assert_links("<base href=http://[><a href=1>", &["/a/b/1"]);
    assert_links("<base href=https://user:secret@site.test/><a href=1>", &["/1"]);
}

#[test]
fn a_refresh_may_be_spelled_in_many_ways() {
    let refresh = |content| format!("<meta http-equiv=Refresh content=\"{content}\">");
    for content in ["0; url=/next", "1;URL='/next'x", " 1.5 , Url = '/next", ".5 /next", "0;&quot;/next&quot;"] {
        assert_links(&refresh(content), &["/next"]);
    }
    assert_links(&refresh("0;urn"), &["/a/b/urn"]);
    for content in ["5", "5; ", "url=/next", "-1;url=/next", "0x;url=/next"] {
        assert_links(&refresh(content), &[]);
    }
}

#[test]
fn the_refresh_header_comes_first_and_ignores_the_base() {
    let url = Url::parse("https://site.test/a/").unwrap();
    let body = b"<base href=/b/><a href=link>";
    let response = Response { url: &url, content_type: None, refresh: Some("0; url=next"), body };
    assert_eq!(
        links_of(&crate::extractor_of(Recipe::default()).extract(&response, None).unwrap()),
        ["/a/next", "/b/link"]
    );
    assert_eq!(
        Extractor::new(Recipe::default(), Wanted::default()).unwrap().extract(&response, None).unwrap().links,
        ""
    );
}

#[test]
fn an_unclosed_svg_ends_with_the_html_around_it() {
    for svg in ["<svg><path><p>", "<button><svg><path></button>", "<math><font size=1>", "<svg></p>"] {
        assert_links(&format!("{svg}<script>'<a href=/hidden>'</script><a href=/shown>"), &["/shown"]);
    }
}
