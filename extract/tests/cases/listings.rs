use std::io::Write;

use fastrand::Rng;
use trawlnet_extract::listing::{Format, MAX_BYTES};
use trawlnet_extract::{Recipe, Response};

fn read(body: impl AsRef<[u8]>) -> Option<String> {
    let (url, body) = ("http://a.test/news/feed".parse().unwrap(), body.as_ref());
    Format::of(body)?.entries(body, &url, None).ok()?
}

fn urls(body: impl AsRef<[u8]>) -> Vec<String> {
    read(body).unwrap().lines().map(|line| line.split('\t').next().unwrap().replace("http://a.test", "")).collect()
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn a_sitemap_gives_its_pages_and_not_their_images() {
    let xml = "\u{feff}\n<?xml version='1.0'?><!-- made --><s:urlset xmlns:s='x'>
        <s:url><image:image><image:loc>/i.png</image:loc></image:image><s:loc> /a?x=1&amp;y=2&copy=3 </s:loc>
            <s:lastmod>2026-01-02</s:lastmod><news:news><news:title>Caf&#233;\n&amp; bar</news:title></news:news></s:url>
        <s:url><s:loc><![CDATA[/b?x&y]]></s:loc><s:lastmod>soon</s:lastmod></s:url><s:url><s:loc>mailto:a@a.test</s:loc></s:url>
        <s:url><s:loc>/cut-of";
    let expected = "http://a.test/a?x=1&y=2&copy=3\t2026-01-02\tCafé & bar\nhttp://a.test/b?x&y\t\t\n";
    let utf_16: Vec<_> = xml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [xml.as_bytes(), &gzip(xml.as_bytes()), &utf_16] {
        assert_eq!(read(body).unwrap(), expected);
    }
}

#[test]
fn one_bad_entry_loses_no_other() {
    for fault in [
        "R&D",
        "&nbsp;&nonsense;",
        "a < b",
        "<br>",
        "</p>",
        "\u{1}",
        "<!x>",
        "&#xD800;",
        "<b>bold",
        "I <3 Bob's",
        "<b it's>",
        "<![if x]>",
        "<!--",
        "<![CDATA[",
        "<?",
    ] {
        let item = |link: &str, title: &str| format!("<item><title>{title}</title><link>{link}</link></item>");
        let rss = format!("<rss><channel>{}{}{}", item("/1", "x"), item("/2", fault), item("/3", "Ann's"));
        assert_eq!(urls(rss), ["/1", "/2", "/3"], "{fault}");
    }
    let json = r#"{"items": [{"id": 1, "url": "/1", "title": 7}, {"url": 5}, null, {"url": "/2"}], "version": "https:\/\/jsonfeed.org\/version\/1"}"#;
    assert_eq!(urls(json), ["/1", "/2"]);
}

#[test]
fn an_entry_s_page_is_its_own_link_or_else_its_permalink() {
    let rss = "<rss><channel><link>/home</link><item><guid>http://a.test/guid</guid><link>near</link></item>
        <item><guid>http://a.test/2</guid></item><item><guid isPermaLink='false'>http://a.test/id</guid></item>
        <item><guid>17</guid><image><link>/image</link></image></item></channel></rss>";
    assert_eq!(urls(rss), ["/news/near", "/2"]);
    let atom =
        "<feed xml:base='/blog/'><link href='/home'/><entry xml:base='2026/'><source><link href='/source'/></source>
        <link rel='enclosure' href='a.mp3'/><link href='a'/></entry></feed>";
    assert_eq!(urls(atom), ["/blog/2026/a"]);
}

#[test]
fn titles_and_dates_come_out_the_same_from_every_feed() {
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?><!-- \xe9 --><rss><channel><item><link>/a</link><title>Caf\xe9</title>
        <pubDate>Fri, 02 Jan 2026 04:00:00 +0100</pubDate></item></channel></rss>";
    let atom = "<feed><entry><link href='/a'/><title type='html'>Caf&amp;eacute;</title><updated>2026-01-02T03:00:00Z</updated></entry></feed>";
    let json = r#"{"version": "https://jsonfeed.org/version/1.1", "items": [{"url": "/a", "title": "Café", "date_published": "2026-01-02T04:00:00+01:00"}]}"#;
    for body in [latin, atom.as_bytes(), json.as_bytes()] {
        assert_eq!(read(body).unwrap(), "http://a.test/a\t2026-01-02T03:00:00Z\tCafé\n");
    }
}

#[test]
fn pages_and_data_are_no_listings() {
    for body in
        ["<?xml version='1.0'?><!DOCTYPE html><html><rss>", "{\"items\": []}", "See http://a.test/", "", "<svg/>"]
    {
        assert_eq!(Format::of(body.as_bytes()), None, "{body}");
    }
}

#[test]
fn a_gzip_bomb_is_refused() {
    let bomb = [gzip(b"<urlset>"), gzip(&[b' '; 1 << 20]).repeat((MAX_BYTES >> 20) + 1)].concat();
    assert_eq!(Format::of(&bomb).unwrap().entries(&*bomb, &"http://a.test/".parse().unwrap(), None), Ok(None));
}

#[test]
fn a_page_names_its_feeds() {
    let body = b"<base href='/b/'><ul><li>n</ul><LINK REL='Alternate home' TYPE='Application/RSS+XML; x' href='rss#top'>
        <link rel=alternate type=application/json href=/api><link rel=stylesheet type=application/atom+xml href=/no>
        <p>Far enough down to be passed over in blocks <link rel=alternate type=application/feed+json href=/json><p>and some more text to fill a block";
    let url = "http://a.test/".parse().unwrap();
    let page = crate::extractor_of(Recipe::default())
        .extract(&Response { url: &url, content_type: None, refresh: None, body }, None);
    assert_eq!(page.unwrap().feeds, ["http://a.test/b/rss", "http://a.test/json"]);
}

const ROOTS: [&str; 5] =
    ["<urlset>", "<rss>", "<feed>", "http://a.test/\n", "{\"version\":\"jsonfeed.org\",\"items\":["];
#[rustfmt::skip]
const PIECES: [&str; 28] = [
    "<url>", "</url>", "<loc>", "</loc>", "<item>", "</item>", "<entry xml:base='a/'>", "</entry>", "<link>", "</link>",
    "<link href='/x'/>", "<title>", "<guid>", "<channel xml:base='a/'>", "<![CDATA[", "<!--", "<!", "<?", "<a b='", "&", "&#", ";",
    "\t", "\n", "é", "http://a.test/", "[", "{\"url\":\"/\"},",
];

#[test]
fn any_markup_gives_whole_lines_of_http_urls() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..5_000 {
        let pieces = String::from_iter((0..rng.usize(..40)).map(|_| rng.choice(PIECES).unwrap()));
        let body = format!("{}{pieces}", rng.choice(ROOTS).unwrap());
        for line in read(&body).unwrap_or_default().lines() {
            assert!(line.starts_with("http://") && line.split('\t').count() == 3, "{body:?} gave {line:?}");
        }
    }
}

/// At this size, anything quadratic would not end within CI's time.
#[test]
fn repetition_costs_no_more_than_its_length() {
    for (root, piece) in ROOTS.iter().flat_map(|root| PIECES.map(|piece| (root, piece))) {
        let body = format!("{root}<item><entry><url><title>{}", piece.repeat(100_000 / piece.len()));
        assert!(read(&body).unwrap().len() < 4 * body.len(), "{root}{piece}");
    }
}

#[test]
fn no_entry_is_lost_or_invented_between_two_windows() {
    let mut rng = Rng::with_seed(7);
    let (mut xml, mut text, mut wanted) = (String::from("<s:urlset>"), String::new(), Vec::new());
    for n in 0..3000 {
        let filler = "é".repeat(rng.usize(..1200));
        xml += &format!("<!-- <s:url><s:loc>/no</s:loc></s:url>{filler} --><s:url><s:loc>/{n}</s:loc> < </s:url>");
        text += &format!("http://a.test/{n}\r\n{filler}\n");
        wanted.push(format!("/{n}"));
    }
    assert_eq!(urls(xml), wanted);
    assert_eq!(urls(text), wanted);
}
