//! XHTML is read as HTML, in which `<script/>` would open a script that takes the rest of the page.

use std::borrow::Cow;

use crate::scanner::{Tokenizer, is_void};

/// Gives each empty element that HTML would leave open its end tag.
pub(crate) fn as_html<'b>(body: &'b [u8], content_type: Option<&str>) -> Cow<'b, [u8]> {
    const TYPE: &str = "application/xhtml+xml";
    if !content_type.and_then(|media| media.get(..TYPE.len())).is_some_and(|media| media.eq_ignore_ascii_case(TYPE)) {
        return body.into();
    }
    let (mut html, mut copied, mut tokenizer) = (Vec::with_capacity(body.len()), 0, Tokenizer::new(body));
    while let Some(tag) = tokenizer.next_tag(|| true) {
        if tag.is_self_closing && !tag.is_end && !is_void(tag.name) {
            let end = tokenizer.position();
            html.extend([&body[copied..end - "/>".len()], b"></", tag.name, b">"].concat());
            copied = end;
        }
    }
    html.extend(&body[copied..]);
    html.into()
}

#[cfg(test)]
mod tests {
    const XHTML: Option<&str> = Some("application/xhtml+xml");

    #[test]
    fn no_void_element_gets_an_end_tag() {
        assert_eq!(&*super::as_html(b"<BR/><param/><frame/><p/>", XHTML), b"<BR/><param/><frame/><p></p>");
    }

    #[test]
    fn an_empty_script_makes_no_shell_of_a_page() {
        let page = format!("<script src='a.js'/><p>{}</p>", "word ".repeat(20));
        assert!(!crate::is_empty_shell(page.as_bytes(), XHTML));
        assert!(crate::is_empty_shell(page.as_bytes(), Some("text/html")));
    }
}
