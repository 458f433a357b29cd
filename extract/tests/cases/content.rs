//! In these pages, each word that starts with `KEEP` is content and each `JUNK` is not.

use crate::content;

const SENTENCE: &str = "The council met again on Tuesday, and argued for hours about the bridge. ";
const NEWS: &str = "<title>Bridge row goes on - The Daily</title><meta property=og:type content=article>";

fn paragraphs(word: &str, count: usize) -> String {
    format!("<p>{word} {}</p>", SENTENCE.repeat(3)).repeat(count)
}

fn text_and_markdown(html: &str) -> (String, String) {
    let page = content(&format!("<meta charset=utf-8>{html}")).unwrap();
    (page.text.unwrap(), page.markdown.unwrap())
}

#[track_caller]
fn check(html: &str, start: &str) {
    let (text, markdown) = text_and_markdown(html);
    for found in [&text, &markdown] {
        assert_eq!(found.matches("KEEP").count(), html.matches("KEEP").count(), "{found}");
        assert!(!found.contains("JUNK") && !found.contains('¶'), "{found}");
    }
    assert!(markdown.starts_with(start), "{markdown}");
}

#[test]
fn tiny_pages() {
    let long = paragraphs("JUNK", 3);
    assert_eq!(text_and_markdown("One sentence."), ("One sentence.".to_owned(), "One sentence.".to_owned()));
    assert_eq!(text_and_markdown("<script>a()</script>"), (String::new(), String::new()));
    check(&format!("<nav><a href=/>JUNK</a></nav><main>KEEP</main><footer>{long}</footer>"), "KEEP");
    check(&format!("<header><h1>JUNK</h1></header><main><h2>KEEP</h2><p>KEEP</main><div>{long}</div>"), "## KEEP");
    check(&format!("<div id=header>JUNK</div><h1>KEEP</h1><p>KEEP<div class=cookie-bar>{long}</div>"), "# KEEP");
    check(&format!("<article><header><h1>KEEP</h1></header>KEEP</article><aside>{long}</aside>"), "# KEEP");
    check("<title>Keep</title><header><h1>KEEP</h1></header><p>Text", "# KEEP");
    check(
        "<p>KEEP<p hidden>JUNK<p style='DISPLAY: none'>JUNK<p><button>JUNK</button><noscript>JUNK</noscript>",
        "KEEP",
    );
}

#[test]
fn text_keeps_the_shape_of_lists_tables_and_code() {
    let html =
        "<h1>Title</h1><p>a <b>b</b>c<br>d<ul><li>e<li>f</ul><table><tr><td>g<td>h<tr><td>i</table><pre> j\n  k</pre>";
    assert_eq!(text_and_markdown(html).0, "Title\n\na bc\nd\n\ne\nf\n\ng\th\ni\n\n j\n  k");
}

#[test]
fn an_article_is_its_running_text() {
    let (body, junk) = (paragraphs("KEEP", 4), paragraphs("JUNK", 8));
    let html = format!(
        "{NEWS}<header><h1>JUNK</h1></header><div class='layout has-sidebar'><h1>Bridge row goes on</h1>\
         <p class=byline>JUNK</p><div class=part>{body}<div class=shareTools>JUNK</div><p><a href=/a>JUNK</a></p>\
         <figure><img src=/b.png><figcaption>The bridge</figcaption></figure></div><div class=ad>JUNK</div>\
         <div class=part><h2>KEEP</h2>{body}<div class=social-embed><blockquote>KEEP</blockquote></div></div>\
         </div><div id=comments>{junk}</div>"
    );
    check(&html, "# Bridge row goes on\n\nKEEP");
    let (text, markdown) = text_and_markdown(&html);
    assert!(text.starts_with("KEEP") && !text.contains("The bridge"));
    assert!(markdown.contains("![](https://site.test/b.png)\n\nThe bridge"));
}

#[test]
fn a_short_article_outranks_longer_ones_beside_it() {
    let (body, others) = (paragraphs("KEEP", 2), format!("<article>{}</article>", paragraphs("JUNK", 3)).repeat(5));
    let table = "<table><tr class=player><td class=date>KEEP<td>1</table>";
    check(&format!("{NEWS}<article><h1>Title</h1>{body}{table}</article><div>{others}</div>"), "# Title");
}

#[test]
fn a_wrapper_is_kept_whatever_it_is_called() {
    let body = paragraphs("KEEP", 3);
    for wrapper in ["div class=content-sidebar-wrap", "form", "div hidden", "div class='page nav-closed'"] {
        for head in ["", NEWS] {
            check(&format!("{head}<{wrapper}><h1>Title</h1><div>{body}</div><nav>JUNK</nav>"), "# Title");
        }
    }
}

#[test]
fn a_wrapper_of_the_title_is_no_comment_or_sidebar() {
    let (body, junk) = (paragraphs("KEEP", 4), paragraphs("JUNK", 3));
    for class in ["comments-open", "layout-sidebar"] {
        let post = format!("<div class={class}><h1>Bridge row goes on</h1><div>{body}</div></div>");
        check(&format!("{NEWS}{post}<section>{junk}</section>"), "# Bridge");
    }
}

#[test]
fn running_text_is_kept_whatever_it_is_called() {
    let (start, rest, junk) = (paragraphs("KEEP", 8), paragraphs("KEEP", 4), paragraphs("JUNK", 1));
    let html = format!("<div id=read-more>{rest}</div><div class=author-bio>{junk}</div>");
    check(&format!("{NEWS}<article><h1>Title</h1>{start}{html}</article>"), "# Title");
    let widgets = format!("<div class=builder-widget>{}</div>", paragraphs("KEEP", 2)).repeat(4);
    check(&format!("{NEWS}<h1>Title</h1><div>{widgets}</div><div class=widget>{junk}</div>"), "# Title");
}

#[test]
fn an_article_goes_on_after_the_part_that_has_its_title() {
    let part = |inside: String| format!("<div class=row><div class=column>{inside}</div></div>");
    let (first, second) = (part(format!("<h1>Title</h1>{}", paragraphs("KEEP", 8))), part(paragraphs("KEEP", 2)));
    check(&format!("{NEWS}<div>{first}<hr>{second}</div><div>{}</div>", paragraphs("JUNK", 3)), "# Title");
    let next = part(format!("<h1>JUNK</h1>{}", paragraphs("JUNK", 4)));
    check(&format!("{NEWS}<div>{first}{next}</div>"), "# Title");
}

#[test]
fn a_list_or_a_quotation_is_not_the_whole_article() {
    let long = paragraphs("KEEP", 6);
    for inside in [format!("<blockquote>{long}</blockquote>"), format!("<ul>{}</ul>", long.replace("p>", "li>"))] {
        check(&format!("{NEWS}<h1>Title</h1><div><p>KEEP:</p>{inside}<p>KEEP.</div>"), "# Title");
    }
}

#[test]
fn unnamed_teasers_are_no_part_of_an_article() {
    let teasers = format!("<div><h3><a href=/a>JUNK</a></h3>{}</div>", paragraphs("JUNK", 1)).repeat(12);
    let body = paragraphs("KEEP", 4);
    check(&format!("{NEWS}<h1>Title</h1><div><div>{body}</div><div>{teasers}</div></div>"), "# Title");
    let long = SENTENCE.repeat(3);
    let entries = format!("<article><h3><a href=/a>KEEP {long}</a></h3><p>{long}</article>").repeat(12);
    check(
        &format!("{NEWS}<h1>Title</h1><div><div>{}</div><div>{entries}</div></div>", paragraphs("KEEP", 2)),
        "# Title",
    );
}

#[test]
fn appendices_are_known_by_their_headings() {
    let (body, junk) = (paragraphs("KEEP", 3), paragraphs("JUNK", 3));
    let page = |heading, rest| format!("{NEWS}<h1>Title</h1><div>{body}<div> <h3>{heading}</h3>{rest}</div></div>");
    for heading in ["12 Comments", "Comments (3)", "You may also like…", "About the Author"] {
        check(&page(heading, &junk), "# Title");
    }
    for heading in ["Comments", "2.1 Responses", "Related work"] {
        check(&page(heading, &body), "# Title");
    }
    check(&format!("{NEWS}<h1>Title</h1><div>{body}<div id=cookiebanner>{junk}</div></div>"), "# Title");
}

#[test]
fn a_post_without_open_graph_loses_its_comments() {
    let (body, junk) = (paragraphs("KEEP", 2), paragraphs("JUNK", 4));
    for (head, class) in [("", "hentry"), ("<link rel=amphtml href=/amp>", "a")] {
        check(&format!("{head}<div class={class}><h1>Title</h1>{body}</div><div id=comments>{junk}</div>"), "# Title");
    }
}

#[test]
fn documentation() {
    let long = paragraphs("KEEP", 9);
    let code = "<pre><span class=comment>KEEP</span></pre>";
    let table = "<table><tr><th>KEEP<th>KEEP<tr><td><a href=/a>KEEP</a><td></table>";
    let sphinx = format!(
        "<div class=related role=navigation>JUNK</div><div class=body role=main><section id=cookies>\
         <h1>KEEP<a class=headerlink href=#cookies>¶</a></h1>{long}<section id=comments><h2>KEEP</h2>{code}{table}\
         <ul><li><a href=b>KEEP</a></ul><aside class=footnote>KEEP</aside></section></section>\
         <div id=cookie-jar><h2>Cookie jar</h2>KEEP</div></div>\
         <div class=sphinxsidebar>JUNK</div><div class=footer>JUNK</div>"
    );
    let docbook = format!(
        "<div class=navheader><table><tr><th>JUNK</table></div><div class=sect1 id=SQL-COMMENT><h2>KEEP</h2>\
         <div class=sect2>{long}</div><div class=table id=SHARE-LOCKS>{table}</div>{code}</div><div class=navfooter>JUNK</div>"
    );
    let docusaurus = format!(
        "<meta property=og:type content=article><main><article><nav>JUNK</nav><div class=markdown><header><h1>Title</h1>\
         </header><section>{long}</section><section><h2>KEEP<a href=#b>\u{200B}</a></h2>{table}\
         <div role=tabpanel hidden>KEEP{code}</div></section></div><footer>JUNK</footer></article></main>"
    );
    check(&sphinx, "# KEEP\n");
    check(&docbook, "## KEEP\n");
    check(&docusaurus, "# Title\n");
}

#[test]
fn shops_forums_and_listings_keep_their_short_parts() {
    let post = paragraphs("KEEP", 2);
    let product =
        r#"<meta property=og:type content=article><script type=application/ld+json>{"@type": "Product"}</script>"#;
    let buy = "<div><h1>KEEP</h1><p class=price>KEEP</p><form>KEEP<button>JUNK</button></form></div>";
    check(&format!("{product}<ul class=breadcrumb><li>JUNK</ul>{buy}<div>{post}</div>"), "# KEEP");
    let comments = format!("<div class=comment><span class=author>KEEP</span>{post}</div>").repeat(4);
    check(&format!("{NEWS}<nav>JUNK</nav><h1>KEEP</h1><div>{comments}</div>"), "# KEEP");
    let teasers = format!("<article><h2><a href=/a>KEEP</a></h2>{post}</article>").repeat(4);
    check(&format!("{NEWS}<main><h1>KEEP</h1>{teasers}</main>"), "# KEEP");
    check(
        &format!("<div><h1>KEEP</h1>{post}</div><ul>{}</ul>", "<li><a href=/a>KEEP reading</a>".repeat(50)),
        "# KEEP",
    );
}

/// Each of these would take minutes if some step were quadratic.
#[test]
fn deep_and_wide_pages() {
    let (text, name) = (paragraphs("KEEP", 1), "a ".repeat(200_000));
    for head in ["", NEWS] {
        check(&format!("{head}{}{text}", "<div>".repeat(50_000)), "KEEP");
        check(&format!("{head}{}", format!("<div class=comment>{text}").repeat(10_000)), "KEEP");
        check(&format!("{head}{}", format!("<div class=part><h2>a</h2>{text}").repeat(10_000)), "## a");
        check(&format!("{head}<div class='{name}'>{text}{}", "<pre>KEEP</pre><i>a</i>".repeat(20_000)), "KEEP");
    }
}
