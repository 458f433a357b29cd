use crate::scan;

#[test]
fn the_title_is_that_of_the_document() {
    for (markup, title) in [
        ("<title>\n A &amp;\t<b>B</b>&nbsp;</title><title>second</title>", Some("A & <b>B</b>\u{A0}")),
        ("<svg><title>icon</title></svg><TITLE>page</TITLE >", Some("page")),
        ("<title>a\0b", Some("a\u{FFFD}b")),
        ("<title></title>", Some("")),
        ("<!-- <title>old</title> --><h1>heading</h1>", None),
    ] {
        assert_eq!(scan(markup).title.as_deref(), title, "{markup}");
    }
}
