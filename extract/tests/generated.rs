//! The scanner against a full DOM on generated markup, and the whole extractor on noise.

mod reference;

use fastrand::Rng;
use trawlnet_extract::{Extractor, Field, Media, Recipe, Response, Wanted, decode, header_forbids_following};
use url::Url;

const PAGES: u64 = 3_000;

/// Fragments that move the tokenizer between its states. Each `§` becomes a number of its own.
#[rustfmt::skip]
const SOUP: &[&str] = &[
    "<", ">", "</", "/>", "/", "=", "\"", "'", "=\"", "='", " = ", " ", "\n", "\r\n", "\t", "\x0C", "\0", "-", "--",
    "!", "é", "&", "&amp;", "&amp", "&copy=", "&notit;", "&#35;", "&#x2f", "&#32;#", "&#0;", "&#x80;", "&#xD800;",
    "&#99999999999;", "#", "<!--", "-->", "--!>", "<!-->", "<!", "<?", "<!DOCTYPE ", "<![CDATA[", "]]>", "<a ", "<A\n",
    "<area ", "<a href=", "<a href=\"", " href=§", " HREF='§'", " href", " src=§", "</a>", "<abbr href=§>",
    "<a href=\"§\">", "<a href='../§#x'>", "<a href=/§>", "<a href=#§>", "<area href=same>", "<a href=\"same #x\">",
    "<base href=/§/>", "<base href=//other.test/ >", "<base href=data:,>", "<base target=x>", "<script>", "</script>",
    "<script", "</SCRIPT", "<script><!--", "<style>", "</style>", "<title>", "</title>", "</title ", "<textarea>",
    "</textarea>", "<xmp>", "</xmp>", "<noembed>", "</noembed>", "<noframes>", "</noframes>", "<iframe src=§>",
    "</iframe>", "<noscript>", "</noscript>", "<template>", "</template>", "<select>", "</select>",
    "<meta name=robots content=NoFollow>", "<meta content='all' name='robots'>",
    "<meta http-equiv=Refresh content='0;URL=§'>", "<div>", "</div>", "<p ", "</p ", "<table>", "<td>",
    "<span class=\"", "<span title=\"a>b\">", "<span class=\"plain\">",
    "a run of text that is longer than a block, so that whole blocks are skipped",
];

fn soup(rng: &mut Rng) -> String {
    let mut markup: String = (0..rng.usize(..40)).map(|_| *rng.choice(SOUP).unwrap()).collect();
    if rng.u8(..20) == 0 {
        markup += "<plaintext></plaintext><a href=§>";
    }
    markup + &" ".repeat(rng.usize(..40))
}

/// Well-nested elements, since the scanner only estimates how misnested HTML closes an `svg`.
fn foreign_tree(rng: &mut Rng, depth: usize) -> String {
    #[rustfmt::skip]
    const PARENTS: &[&str] = &[
        "svg", "svg", "SVG", "math", "g", "title", "style", "script", "desc", "foreignObject", "mi", "annotation-xml",
    ];
    #[rustfmt::skip]
    const LEAVES: &[&str] = &[
        "<a href=§></a>", "<![CDATA[ > <a href=§></a> ]]>", "<title>§</title>", "<svg/>", "<iframe src=§></iframe>",
        "<area href=§ />", "<base href=/§/ />", "<!-- <a href=§> -->", "text",
    ];
    let node = |rng: &mut Rng| match *rng.choice(PARENTS).unwrap() {
        _ if depth == 0 || rng.bool() => rng.choice(LEAVES).unwrap().to_string(),
        // Raw text ends at the first end tag, which would leave the rest misnested.
        name @ ("title" | "style" | "script") => format!("<{name}><a href=§></a></{name}>"),
        name => format!("<{name}>{}</{name}>", foreign_tree(rng, depth - 1)),
    };
    (0..rng.usize(1..5)).map(|_| node(rng)).collect()
}

fn assert_agreement(generate: impl Fn(&mut Rng) -> String) {
    let url = Url::parse("https://site.test/a/b/page?q").unwrap();
    for seed in 0..PAGES {
        let template = generate(&mut Rng::with_seed(seed));
        let markup: String = template.split('§').enumerate().map(|(number, part)| format!("{number}{part}")).collect();
        let (scanned, expected) = reference::read_both_ways(&url, markup.as_bytes());
        assert_eq!(scanned, expected, "seed {seed}: {markup:?}");
    }
}

#[test]
fn tag_soup_reads_as_in_a_dom() {
    assert_agreement(soup);
}

#[test]
fn svg_and_mathml_read_as_in_a_dom() {
    assert_agreement(|rng| foreign_tree(rng, 4));
}

/// The DOM for fields is fed a tag at a time, which must not change it.
#[test]
fn fields_read_as_in_a_dom_built_at_once() {
    let url = Url::parse("https://site.test/").unwrap();
    let extractor = Extractor::new(toml::from_str("fields.all = 'html'").unwrap(), Wanted::default()).unwrap();
    for seed in 0..PAGES {
        let mut rng = Rng::with_seed(seed);
        let markup = [soup(&mut rng), foreign_tree(&mut rng, 2), soup(&mut rng)].join("\u{FEFF}");
        // Without these, the field is all the text, and scraper's default of running scripts makes no difference.
        let markup = format!("<p>{}", markup.to_lowercase().replace("script", "xmp").replace("style", "xmp"));
        let text: String = scraper::Html::parse_document(&markup).root_element().text().collect();
        let response = Response { url: &url, content_type: None, refresh: None, body: markup.as_bytes() };
        let expected = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(
            extractor.extract(&response, None).unwrap().fields,
            Some(serde_json::json!({"all": expected}).to_string()),
            "seed {seed}: {markup:?}"
        );
    }
}

#[test]
fn noise_never_panics() {
    const MORE: &[&str] =
        &["<svg>", "<math>", "<meta charset=", "<?xml encoding=", "<meta http-equiv=refresh content="];
    const CHARSETS: &[&str] = &["", "utf-8", "utf-16", "shift_jis", "gb18030", "iso-2022-jp", "iso-2022-kr"];
    let url = Url::parse("https://site.test/").unwrap();
    let recipe = "download = { css = '*', name = 'a' }\nfields = { a = 'a@href', b = { css = '*', type = 'number' } }";
    let everything = Wanted { links: true, meta: true, text: true, markdown: true, simhash: true, assets: true };
    let extractors = [(toml::from_str(recipe).unwrap(), everything), (Recipe::default(), Wanted::default())]
        .map(|(recipe, wanted)| Extractor::new(recipe, wanted).unwrap());
    let mut rng = Rng::with_seed(1);
    for _ in 0..PAGES {
        let mut body = Vec::new();
        for _ in 0..rng.usize(..60) {
            match rng.u8(..8) {
                0..4 => body.push(rng.u8(..)),
                4 => body.extend(rng.choice(MORE).unwrap().bytes()),
                _ => body.extend(rng.choice(SOUP).unwrap().bytes()),
            }
        }
        let header = String::from_utf8_lossy(&body);
        let content_type = format!("text/html; charset={}", rng.choice(CHARSETS).unwrap());
        let refresh = format!("0;{header}");
        let response = Response { url: &url, content_type: Some(&content_type), refresh: Some(&refresh), body: &body };
        for extractor in &extractors {
            for link in extractor.extract(&response, None).unwrap().links.lines() {
                assert_eq!(Url::parse(link).unwrap().as_str(), link);
            }
        }
        decode(&body, Some(&header));
        Media::declared(Some(&header));
        Media::sniff(&body);
        header_forbids_following(&header);
        header.parse::<Field>().ok();
    }
}
