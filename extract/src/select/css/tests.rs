use fastrand::Rng;

use crate::dom::tests::markup::standard_dom;
use crate::dom::tests::misnested;
use crate::dom::{Dom, Node};
use crate::select::{Item, Selector, show};

fn chain(rng: &mut Rng, depth: usize, allows_has: bool) -> String {
    let mut css = String::new();
    for number in 0..rng.usize(1..5 - depth) {
        css += if number > 0 { rng.choice([" ", " ", " > ", "+", " ~ "]).unwrap() } else { "" };
        css += rng.choice(["*", "*", "*", "div", "SPAN", "x-y"]).unwrap();
        let formula = rng.choice(["1", "2", "odd", "2n", "-n+2", "n+2", "3n-1", "0"]).unwrap();
        css += &match rng.u8(..12) {
            0 | 1 => {
                pick(rng, ".a .b #c [id] [class~=b] [class^=a] [class$=b] [class*=\\-] [class|=a] [id='C'i] [type=X]")
            }
            2 => pick(rng, ":first-child :last-child :only-child :first-of-type :only-of-type :empty :root :scope"),
            3 | 4 => format!(":nth-{}({formula})", pick(rng, "child last-child of-type last-of-type")),
            5 if depth < 2 => {
                let (one, other) = (chain(rng, depth + 1, allows_has), chain(rng, depth + 1, allows_has));
                format!(":{}({one}, {other})", pick(rng, "is not where"))
            }
            6 if depth < 2 && allows_has => format!(":has({}{})", pick(rng, " > + ~"), chain(rng, depth + 1, false)),
            _ => String::new(),
        };
    }
    css
}

fn pick(rng: &mut Rng, choices: &str) -> String {
    rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap().to_owned()
}

#[test]
fn selectors_match_as_in_scraper() {
    let mut matches = 0;
    for seed in 0..1_000 {
        let rng = &mut Rng::with_seed(seed);
        let attributes = ["", " class=a", " class='a b'", " CLASS=a-&#98;", " id=c type=x"];
        let markup = misnested(rng, "div span x-y p li", &attributes);
        let (dom, standard) = (Dom::parse(&markup).unwrap(), standard_dom(&markup));
        let elements: Vec<Node<'_>> = dom.root().descendants().filter(|node| node.is_element()).collect();
        for _ in 0..20 {
            let css = chain(rng, 0, true);
            let reference = scraper::Selector::parse(&css).unwrap();
            let pairs = elements.iter().zip(standard.root_element().descendent_elements());
            let expected: Vec<_> = pairs.filter(|it| reference.matches(&it.1)).map(|it| Item::Node(*it.0)).collect();
            let found = Selector::parse(&css).unwrap().select(dom.root(), usize::MAX).unwrap();
            assert_eq!(found, expected, "{css} in {markup:?}");
            matches += found.len();
        }
    }
    assert!(matches > 10_000, "{matches}");
}

#[test]
fn scrapy_s_additions_and_scopes_work() {
    let page =
        "<ul id=list><li class=a>one <b title=t>bold</b> more<li> <a href=/x rel=r>two</a><li class=a>three</ul><p>out";
    let dom = Dom::parse(page).unwrap();
    let list = dom.root().descendants().find(|node| node.name() == "ul").unwrap();
    for (css, expected) in [
        ("li::text", "one | more|three"),
        ("li:first-child ::text", "one |bold| more"),
        ("li:first-child *::text", "one |bold| more"),
        ("li:first-child * ::text", "bold"),
        (":scope > ::text", "one | more|three"),
        ("*::text", "one |bold| more|two|three"),
        ("::text", "one |bold| more|two|three"),
        ("a::attr(href), b::attr( 'TITLE' )", "t|/x"),
        ("li ::attr(title)", "t"),
        ("li > a ::attr(href)", "/x"),
        ("li *::attr(class)", "a|a"),
        ("li ~ ::attr(class)", "a"),
        ("b::attr(title), b, [title]::attr(title), li > b", "t|bold"),
        ("b::text, li:first-child ::text", "one |bold| more"),
        ("a::attr(rel), a::attr(href)", "r|/x"),
        ("::attr(rel), ::attr(id)", "list|r"),
        ("::attr(id)", "list"),
        ("::attr(href)", "/x"),
        ("@href", ""),
        ("@id", "list"),
        ("*@href", "/x"),
        ("li:contains('bold m'), li:contains(three)", "one bold more|three"),
        ("li:nth-child(2 of .a)", "three"),
        ("> li > a", "two"),
        (":scope > li > b, p", "bold"),
        ("body b", "bold"),
    ] {
        assert_eq!(show(Selector::parse(css).unwrap(), list), expected, "{css}");
    }
    assert_eq!(Selector::parse("li").unwrap().select(list, 2).unwrap().len(), 2);
    assert_eq!(Selector::parse("a::attr(rel), a::attr(href)").unwrap().select(list, 1).unwrap().len(), 1);
}

#[test]
fn a_row_is_a_child_of_its_table_unless_the_page_has_a_tbody() {
    let dom = Dom::parse("<table><tr><td>implied</table><table><tbody><tr><td>written</table>").unwrap();
    for (css, expected) in [
        ("table > tr", "implied"),
        ("table:has(> tr)", "implied"),
        ("table > tbody > tr", "implied|written"),
        ("table:has(> tbody > tr)", "implied|written"),
    ] {
        assert_eq!(show(Selector::parse(css).unwrap(), dom.root()), expected, "{css}");
    }
}

#[test]
fn huge_selectors_are_refused() {
    for (css, cause) in [("a ".repeat(10_000), "256 parts"), (":not(".repeat(10_000), "too deeply")] {
        assert!(Selector::parse(&css).unwrap_err().cause.contains(cause));
    }
}
