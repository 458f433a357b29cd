use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{assert_refused, content};

fn markdown(body: &str) -> String {
    content(&format!("<meta charset=utf-8><main>{body}</main>")).unwrap().markdown.unwrap()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(markdown(html), *expected, "{html}");
    }
}

#[test]
fn blocks() {
    check(&[
        (
            "<h1>One<br>line</h1><p>a\n b<br>c<br><br>d<hr><h3>C #</h3>",
            "# One line\n\na b  \nc\n\nd\n\n***\n\n### C \\#",
        ),
        ("<h2><a class=header href=#x>Title</a><a href=#x>¶</a></h2>", "## Title"),
        ("<ul><li>a<ol><li>b<li>c</ol><li><p>d<p>e</ul>f", "- a\n  1. b\n  2. c\n- d\n\n  e\n\nf"),
        ("<ol start=9><li>a<li>b<pre>x\n\n y</pre></ol>", "9. a\n10. b\n\n    ```\n    x\n\n     y\n    ```"),
        ("<ul><li>a<ol start=3><li>b</ol></ul>", "- a\n\n  3. b"),
        ("<blockquote><p>a<blockquote>b</blockquote><ul><li>c</ul></blockquote>", "> a\n>\n> > b\n>\n> - c"),
        (
            "<dl><dt>Term<dd>Meaning<dt class=sig>f(<em>*a</em>)<dd>Calls</dl>",
            "**Term**\n\nMeaning\n\n`f(*a)`\n\nCalls",
        ),
    ]);
}

#[test]
fn inline_marks() {
    check(&[
        ("a<b> b <i>c</i> </b>d <del>e</del><b></b>", "a **b *c*** d ~~e~~"),
        ("<b>a</b><b>b</b> <b><b>c</b></b>", "**ab c**"),
        ("a<b>(b)</b>c un<i>believ</i>able", "a(b)c un*believ*able"),
        ("<code>a`b *c*</code> and <code>`</code>", "``a`b *c*`` and `` ` ``"),
        ("<code>a</code> <code>b</code>", "`a` `b`"),
        ("<code><a href=/f>f</a></code>", "[`f`](https://site.test/f)"),
    ]);
}

#[test]
fn links_and_images_are_absolute() {
    check(&[
        ("Go!<a href='../c d(1)#e'>[x]</a>", "Go\\![\\[x\\]](https://site.test/a/c%20d%281%29#e)"),
        (
            "<base href=//cdn.test/><a href=l><img src=i.png alt='a]'></a>",
            "[![a\\]](https://cdn.test/i.png)](https://cdn.test/l)",
        ),
        ("<a href=' JavaScript:go()'>a</a> <a href='data:text/html,b'>b</a>", "a b"),
        ("x <img src='data:,' data-src=/real.png><img src=/pixel width=1>", "x ![](https://site.test/real.png)"),
        ("<a href=/card><h2>Name</h2></a>", "## [Name](https://site.test/card)"),
    ]);
}

#[test]
fn code_keeps_its_language_and_white_space() {
    for html in [
        "<pre><code class='hljs language-rust'>a</code></pre>",
        "<pre class='prettyprint lang-rust'>a</pre>",
        "<div class='highlight-rust notranslate'><div class=highlight><pre>a\n</pre></div></div>",
        "<pre data-lang=rust>a<button>Copy</button></pre>",
        "<pre class='brush: rust; gutter: false'>a</pre>",
        "<pre class=language-rust><span class=linenos>1</span><span class=comment>a</span></pre>",
        "<div class=highlight-rust><table><tr><td class=linenos><pre>1</pre><td><div><pre>a</pre></div></table></div>",
    ] {
        assert_eq!(markdown(html), "```rust\na\n```", "{html}");
    }
    check(&[
        ("<pre>\n  a\t&lt;b&gt;  \n\n```\n</pre>", "````\n  a\t<b>  \n\n```\n````"),
        ("<pre><div>a</div><div>b<br></div>c</pre>", "```\na\nb\nc\n```"),
        ("<pre data-lang='a`b'>c</pre>", "```\nc\n```"),
    ]);
}

#[test]
fn tables() {
    check(&[
        (
            "<table><caption>Cap</caption><tr><th>A<th>B<tr><td>a|b<td><p><code>|</code><p>c</table>",
            "Cap\n\n| A | B |\n| --- | --- |\n| a\\|b | `\\|`<br>c |",
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>",
            "|  |  |  |\n| --- | --- | --- |\n| a | b |  |\n|  | c | d |",
        ),
        (
            "<table><tr><th>A<tr><td><pre>x\n  y</pre><table><tr><td>z</table></table>",
            "| A |\n| --- |\n| `x`<br>`y`<br>z |\n\n```\nx\n  y\n```",
        ),
        ("<table><tr><th>A<th>B<tr><td class=share>a<td>b</table>", "| A | B |\n| --- | --- |\n|  | b |"),
        ("<table><tr><td><h1>Layout</h1><td><table><tr><th>A</table></table>", "# Layout\n\n| A |\n| --- |"),
    ]);
}

#[test]
fn backslashes_go_only_where_needed() {
    let plain = "snake_case, 2 * 3 < 7, a[0] (b), R&D costs ~5, C:\\dir, #1 - 1.5!";
    assert_eq!(markdown(&plain.replace('<', "&lt;")), plain);
    check(&[("<p># a<p>1. b<p>- c<p>&lt;b&gt; *d* [e](f)", "\\# a\n\n1\\. b\n\n\\- c\n\n\\<b> \\*d\\* [e]\\(f)")]);
}

/// Whatever the text and its markup, a Markdown parser reads the same characters back, and no markup of the text's.
#[test]
fn text_stays_text() {
    let texts: Vec<&str> =
        "a|b|é|1| | | |*|_|`|~|[|]|(|)|<|>|&|amp;|#|!|\\|-|+|=|.|:|“|€|](x)|---|^".split('|').collect();
    let tags = ["b", "i", "del", "code", "span", "a href=/l", "p", "h2", "li", "blockquote", "br", "dt"];
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..5_000 {
        let (mut html, mut expected) =
            (String::from(["", "<table><tr><th>"][usize::from(round % 5 == 0)]), String::new());
        for _ in 0..random.usize(1..16) {
            let (tag, text) =
                (tags[random.usize(..tags.len())], *texts.get(random.usize(..=texts.len())).unwrap_or(&"|"));
            match random.u8(..6) {
                0 | 1 => html += &format!("<{tag}>"),
                2 => html += &format!("</{}>", tag.split(' ').next().unwrap()),
                _ => {
                    html += &text.replace('&', "&amp;").replace('<', "&lt;");
                    expected += text.trim();
                }
            }
        }
        let markdown = markdown(&html);
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut found = String::new();
        for event in Parser::new_ext(&markdown, options) {
            match event {
                Event::Text(text) | Event::Code(text) => found.extend(text.split(' ')),
                Event::Start(Tag::Link { dest_url, .. }) => assert_eq!(&*dest_url, "https://site.test/l"),
                Event::InlineHtml(tag) => assert_eq!(&*tag, "<br>"),
                Event::End(TagEnd::CodeBlock | TagEnd::Image | TagEnd::HtmlBlock) => panic!("{html}\n{markdown}"),
                _ => {}
            }
        }
        assert_eq!(found, expected, "{html}\n{markdown}");
    }
}

#[test]
fn deep_and_wide_pages_give_markdown_in_proportion() {
    let nested =
        ["<blockquote>a", "<ul><li>a", "<b><i>a", "<table><tr><td>a", "<div><pre>a", "<h1><span>a", "<dl><dd>a"];
    let wide =
        ["<p>a", "<b>a</b>b", "<a href=#>a</a>b", "<h1>a</h1>", "<td colspan=999999 rowspan=999999>a", "<tr><td>a"];
    let pages = nested.iter().map(|part| (part.repeat(2_000), 2_000));
    for (page, count) in
        pages.chain(wide.iter().map(|part| ("<table><tr><th>".to_owned() + &part.repeat(20_000), 20_000)))
    {
        let markdown = markdown(&page);
        assert!(markdown.matches('a').count() >= count, "{page:.40}");
        assert!(markdown.len() < 10 * page.len(), "{page:.40}");
    }
}

#[test]
fn a_long_url_cannot_be_repeated_without_end() {
    let long = "x".repeat(1 << 20);
    for page in [
        format!("<base href=/{long}/>{}", "<a href=y>a</a>".repeat(1_000)),
        format!("<a href=/{long}>{}", "<p>a</p>".repeat(1_000)),
    ] {
        assert_refused(content(&page), "MiB");
    }
}
