//! The URLs that CSS names.

use cssparser::{ParseError, Parser, Token};

/// Those of `url()`, `@import` and `image-set()`, as written.
pub(super) fn urls(css: &str) -> Vec<String> {
    let mut urls = Vec::new();
    collect(&mut Parser::new(css), false, &mut urls);
    urls
}

/// The parser bounds the recursion, and skips the blocks that lie deeper.
fn collect(parser: &mut Parser<'_>, strings_are_urls: bool, urls: &mut Vec<String>) {
    let mut follows_import = false;
    while let Ok(token) = parser.next().cloned() {
        let is_any = |name: &str, names: &[&str]| names.iter().any(|other| name.eq_ignore_ascii_case(other));
        match &token {
            Token::UnquotedUrl(url) => urls.push(url.to_string()),
            Token::QuotedString(url) if strings_are_urls || follows_import => urls.push(url.to_string()),
            // A namespace's URL is only a name.
            Token::AtKeyword(name) if is_any(name, &["namespace"]) => {
                while parser.next().is_ok_and(|token| *token != Token::Semicolon) {}
            }
            Token::Function(_) | Token::CurlyBracketBlock | Token::ParenthesisBlock => {
                let has_urls =
                    matches!(&token, Token::Function(name) if is_any(name, &["url", "image-set", "-webkit-image-set"]));
                let _: Result<(), ParseError<()>> = parser.parse_nested_block(|block| {
                    collect(block, has_urls, urls);
                    Ok(())
                });
            }
            _ => {}
        }
        follows_import = matches!(&token, Token::AtKeyword(name) if is_any(name, &["import"]));
    }
}
