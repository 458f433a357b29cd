//! Seeded markup, and html5ever's reading of it. The unit tests of the DOM use this too.

use fastrand::Rng;
use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::TreeBuilderOpts;
use scraper::{Html, HtmlTreeSink};

/// Fragments that move the tokenizer between its states. Each `§` becomes a number of its own.
#[rustfmt::skip]
pub const SOUP: &[&str] = &[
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

pub fn soup(rng: &mut Rng) -> String {
    let mut markup: String = (0..rng.usize(..40)).map(|_| *rng.choice(SOUP).unwrap()).collect();
    if rng.u8(..20) == 0 {
        markup += "<plaintext></plaintext><a href=§>";
    }
    markup + &" ".repeat(rng.usize(..40))
}

/// Well-nested elements, since the scanner only estimates how misnested HTML closes an `svg`.
pub fn foreign_tree(rng: &mut Rng, depth: usize) -> String {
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

pub fn standard_dom(markup: &str) -> Html {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let options = ParseOpts { tree_builder, ..ParseOpts::default() };
    parse_document(HtmlTreeSink::new(Html::new_document()), options).one(markup)
}
