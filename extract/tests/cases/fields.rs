use trawlnet_extract::Field;

use crate::select;

const PAGE: &str = r#"<html lang=en><base href=/shop/>
    <h1> A <b>big</b><script>hidden()</script><style>b {}</style>
      book </h1><h1>Second</h1><p></p>
    <a class="@wide" href="buy#now" title="buy">Buy</a> <a href="mailto:a@site.test">Mail</a>
    <noscript><img src="../cover.png"></noscript><svg viewBox="0 0 1 1"></svg>
    <script type="application/ld+json">{"price": 9}</script>"#;

#[test]
fn a_field_is_the_text_or_an_attribute_of_the_first_match() {
    for (field, value) in [
        ("h1", Some("A big book")),
        ("h1 ~ p", Some("")),
        ("h2", None),
        ("script[type$=json]", Some(r#"{"price": 9}"#)),
        ("html@lang", Some("en")),
        ("a@title", Some("buy")),
        ("a@rel", None),
        ("a @HREF", Some("https://site.test/shop/buy#now")),
        ("img@src", Some("https://site.test/cover.png")),
        ("svg@viewBox", Some("0 0 1 1")),
        ("a[href*='@site']", Some("Mail")),
        ("a[href*=\"@\"]@href", Some("mailto:a@site.test")),
        (r".\@wide@title", Some("buy")),
    ] {
        assert_eq!(select(field, PAGE).unwrap().as_deref(), value, "{field}");
    }
}

#[test]
fn a_bad_selector_is_explained_in_one_line() {
    for (field, cause) in [
        (" ", "names no element"),
        ("//a[@href", "where `]` should come"),
        ("//a/string()", "cannot be a step"),
        ("[width=100]", "needs quotes"),
        ("a@", "name of one attribute"),
        ("ul >", "ends too early"),
        ("h1::before", "pseudo-elements"),
        ("a:hover", "pseudo-class :hover"),
        ("a\n..b", "not valid CSS"),
    ] {
        let message = field.parse::<Field>().unwrap_err();
        assert!(message.contains(cause) && message.contains(&format!("{field:?}")), "{message}");
        assert_eq!(message.lines().count(), 1);
    }
}
