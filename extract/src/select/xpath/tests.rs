//! `tests/xpath` has more expressions, which are compared with lxml itself.

use fastrand::Rng;

use crate::dom::Dom;
use crate::dom::tests::misnested;
use crate::select::{Selector, show};

const PAGE: &str = "<html lang=en-GB><title>T</title><div id=d class='a b'>one<!--note--><b>two</b>three</div></p>\
    <table><tr><td>1<td>2</tr><tr><td>3<td>4</tr><tfoot><tr><td>5</table><svg viewBox=v><title>S</title></svg>\
    <input checked>";

#[track_caller]
fn assert_results(cases: &[(&str, &str)]) {
    let dom = Dom::parse(PAGE).unwrap();
    for (expression, expected) in cases {
        assert_eq!(show(Selector::xpath(expression).unwrap(), dom.root()), *expected, "{expression}");
    }
}

#[test]
fn positions_count_along_the_axis_and_results_come_in_document_order() {
    assert_results(&[
        ("//td[1]", "1|3|5"),
        ("(//td)[last() - 1]", "4"),
        ("//td[. > 1][1]", "2|3|5"),
        ("//td[last()][. < 5]", "2|4"),
        ("//td[. = 4]/preceding::td[position() < 3]", "2|3"),
        ("name(//b/ancestor::*[2])", "body"),
        ("//b | //title/text() | //div/@*", "T|d|a b|two|S"),
        ("//div/text()[2] | //comment()", "note|three"),
        ("//@id/following::text()[1] | //@id/../b | //@id/self::* | //@id/*", "one|two"),
        ("head/title", "T"),
        ("//svg/@viewBox | //input/@checked", "v|checked"),
        ("id('x d')/b[lang('en')]", "two"),
    ]);
}

#[test]
fn what_the_parser_implied_is_seen_only_by_name() {
    assert_results(&[
        ("//table/tr[2]/td", "3|4"),
        ("//table/tbody/tr[2]/td", "3|4"),
        ("//tbody[1]/*[1]", "1 2"),
        ("count(//table/*)", "3"),
        ("name(//tr/..)", "table"),
        ("name(//tr/parent::tbody)", "tbody"),
        ("//tr[2]/following-sibling::*", "5"),
        ("//tfoot/preceding-sibling::*[1]", "3 4"),
        ("count(//p)", "0"),
    ]);
}

#[test]
fn operators_and_functions_follow_the_standard() {
    assert_results(&[
        ("1 + 2 * 3 - -4 div 8 - 7 mod 4", "4.5"),
        ("count(//div) div count(//*[self::div or self::b])*2", "1"),
        ("//td = 3 and //td != 3 and not(//none != 3) and //none = false() and '2' < '10'", "true"),
        ("concat(0.1 + 0.2, ' ', 1 div 0, ' ', -0, ' ', number('1x'), ' ', number('inf'))", "0.3 Infinity 0 NaN NaN"),
        ("concat(round(2.5), round(-2.5), floor(-0.5), ceiling(0.5), sum(//td))", "3-2-1115"),
        ("concat(substring('12345', 1.5, 2.6), substring('é2', 0, 2), substring('12', 0 div 0))", "234é"),
        ("translate('--aaa--b', 'aba-', 'AB')", "AAAB"),
        ("concat(substring-before('a/b/c', '/'), substring-after('a/b/c', '/'), substring-before('a', 'x'))", "ab/c"),
        ("//*[has-class('b', 'a')][string-length() = 11][ends-with(lower-case('xY'), 'y')]/@id", "d"),
        ("//*[re:test(text(), '^TW', 'i')]", "two"),
    ]);
}

#[test]
fn a_bad_expression_is_explained_in_one_line() {
    for (expression, cause) in [
        ("", "ends too early"),
        ("//a/", "ends too early"),
        ("//a[@b='c]", "no closing quote"),
        ("//a]\n", "should come at \"]\\n\""),
        ("//a/sibling::b", "no axis sibling::"),
        ("matches(., 'a')", "no function matches()"),
        ("contains(.)", "is 2, not 1"),
        ("count('a')", "works on nodes"),
        ("//a | 1", "works on nodes"),
        ("//a[$b]", "variable"),
        ("re:test(., '(')", "unclosed group"),
        (&"(".repeat(100_000), "levels deep"),
    ] {
        let error = Selector::xpath(expression).unwrap_err();
        assert!(error.cause.contains(cause) && error.to_string().lines().count() == 1, "{error}");
    }
    assert_results(&[(&format!("{}0", "--1+".repeat(20_000)), "20000")]);
}

/// A predicate that asks for `last()` turns off every short cut, and this one is always true.
#[test]
fn short_cuts_change_no_result() {
    const AXES: &str = "ancestor ancestor-or-self attribute child descendant descendant-or-self following \
        following-sibling parent preceding preceding-sibling self";
    let axes: Vec<&str> = AXES.split(' ').collect();
    for seed in 0..3_000 {
        let rng = &mut Rng::with_seed(seed);
        let markup = misnested(rng, "div span p table tr td", &["", " id=1"]);
        let mut step = || {
            let test = rng.choice(["*", "node()", "div", "text()", "tbody"]).unwrap();
            let predicate = rng.choice(["", "", "[1]", "[2]", "[@id][1]", "[*§]", "[position() > 1]"]).unwrap();
            format!("{}{}::{test}§{predicate}", rng.choice(["/", "/", "//"]).unwrap(), rng.choice(&axes).unwrap())
        };
        let path = format!("//node()§{}{}", step(), step());
        let dom = Dom::parse(&markup).unwrap();
        let select = |filler| Selector::xpath(&path.replace('§', filler)).unwrap().select(dom.root(), usize::MAX);
        assert_eq!(select(""), select("[last() > 0]"), "{path} in {markup:?}");
    }
}

#[test]
fn no_selector_panics() {
    const PARTS: &str = "/ // . .. @ * ( ) [ ] | , :: : ' \" - = < 1 .5 a é text( last() not( name( id( div or \
        child:: # > ~ + \\ :not( :has( :nth-child( ::text ::attr( xpath:";
    let (parts, dom): (Vec<&str>, _) = (PARTS.split(' ').chain([" "]).collect(), Dom::parse(PAGE).unwrap());
    let (mut rng, mut valid) = (Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let written: String = (0..rng.usize(1..8)).map(|_| *rng.choice(&parts).unwrap()).collect();
        for selector in [Selector::parse(&written), Selector::xpath(&written)].into_iter().flatten() {
            assert!(selector.select(dom.root(), 3).unwrap().len() <= 3, "{written}");
            valid += 1;
        }
    }
    assert!(valid > 1_000, "{valid}");
}
