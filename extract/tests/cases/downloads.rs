use trawlnet_extract::{Response, Wanted, stylesheet_assets};

use crate::{cook, recipe, short, with};

/// Each as `url`, `url=name` or `url=name#row`.
fn files(written: &str, markup: &str) -> String {
    let page = cook(recipe(written), format!("<base href=/>{markup}")).unwrap();
    let describe = |file: &trawlnet_extract::FileLink| {
        let text = format!("{}={}#{}", short(&file.url).trim_start_matches('/'), file.name, file.row);
        text.trim_end_matches("#0").trim_end_matches('=').to_owned()
    };
    page.downloads.iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_element_gives_its_best_url() {
    for (markup, expected) in [
        ("<img id=x src='a.jpg#b'>", "a.jpg"),
        ("<img id=x src=//cdn.test/a>", "https://cdn.test/a"),
        ("<img id=x src=''>", ""),
        ("<img id=x src=data:image/gif;base64,R0>", ""),
        ("<img id=x src=a srcset='b 300w, c 1200w, d 600w'>", "c"),
        ("<img id=x src=a srcset='b, c 2x,d 1.5x'>", "c"),
        ("<img id=x src=a srcset='b 0.5x'>", "a"),
        ("<img id=x srcset='w_1,h_1/a 100w,w_9,h_9/a 900w 900h'>", "w_9,h_9/a"),
        ("<img id=x srcset='a 1x, b 9q, c 9x 9w, d (1, 2) 9x, e NaNx, f 0w'>", "a"),
        ("<img id=x srcset='data:image/gif;base64,R0 900w, a 1w'>", "a"),
        ("<img id=x src=blank.gif data-src=a.jpg>", "a.jpg"),
        ("<img id=x src=blank.gif srcset=blank.gif data-lazy-src=a.jpg>", "a.jpg"),
        ("<img id=x src=' DATA:,' data-original=/a>", "a"),
        ("<img id=x src=a data-src='' data-lazy=true>", "a"),
        ("<img id=x src=blank.gif data-src=a.jpg data-srcset='b 1w, c 2w'>", "c"),
        ("<picture id=x><source srcset='a 1w'><source srcset='b 3w, c 2w'><img src=d></picture>", "b"),
        ("<picture><source srcset='a 900w'><img id=x src=b></picture>", "a"),
        ("<picture><source srcset=a.webp><img id=x src=a.jpg></picture>", "a.jpg"),
        ("<picture><source id=x srcset='a, b 2x'><img srcset='c 3x'></picture>", "b"),
        ("<a id=x href=big.jpg><img src=small.jpg></a>", "big.jpg"),
        ("<a id=x href=a.pdf> Annual <b>report</b> </a>", "a.pdf=Annual report"),
        ("<a id=x href=a download='../b.pdf'>Get</a>", "a=../b.pdf"),
        ("<a id=x href=a download>Get</a>", "a=Get"),
        ("<a id=x href=javascript:go()>Get</a>", ""),
        ("<link id=x href=a.css>", "a.css"),
        ("<meta id=x property=og:image content=a.png>", "a.png"),
        ("<video id=x src=a poster=b></video>", "a"),
        ("<audio id=x><source src=a><source src=b></audio>", "a"),
        ("<embed id=x src=a>", "a"),
        ("<object id=x data=a></object>", "a"),
        ("<svg><image id=x xlink:href=a /></svg>", "a"),
        ("<p id=x style='background:url(c)'><img src=a><img src=a><picture><img data-src=b.png></picture>", "a b.png"),
        ("<p id=x style='color: red; background-image: url(&quot;a (1)&quot;)'>", "a%20(1)"),
        ("<p id=x style='background: url(blank.gif)' data-bg=a.jpg>", "a.jpg"),
        ("<p id=x><b style='background: URL( a )'></b><a href=b></a>", "a"),
    ] {
        assert_eq!(files("download = '#x'", markup), expected, "{markup}");
    }
}

#[test]
fn an_attribute_or_a_string_is_the_url() {
    let markup = "<img src=a data-zoom=b srcset='c 2x, d' style='background: url(e)'><a href=f>F</a><p> g </p>";
    for (download, expected) in [
        ("'img@src'", "a"),
        ("'img@data-zoom'", "b"),
        ("'img@srcset'", "c"),
        ("'img@style'", "e"),
        ("{ xpath = '//a/@href' }", "f=F"),
        ("'//p/text()'", "g"),
        ("{ xpath = 'concat(//img/@src, 1)', name = 'a' }", "a1=F"),
        ("['a', 'img', 'a@href']", "f=F c"),
    ] {
        assert_eq!(files(&format!("download = {download}"), markup), expected, "{download}");
    }
}

#[test]
fn each_file_takes_the_nearest_name() {
    for markup in [
        "<div><h2>A</h2><img src=a></div><div><h2>B</h2><img src=b></div>",
        "<h2>Shop</h2><div><p><img src=a></p><h2>A</h2></div><div><h2>B</h2><p><img src=b></p></div><h2>End</h2>",
        "<h2>A</h2><img src=a><h2>B</h2><img src=b>",
        "<img src=a><h2>A</h2><img src=b><h2>B</h2>",
        "<h2>Shop</h2><div><img src=a><h2>A</h2><img src=b><h2>B</h2></div>",
        "<h2><img src=a>A</h2><h2>B<img src=b></h2>",
    ] {
        for name in ["h2", "//h2", "//h2/text()"] {
            let written = format!("download = {{ css = 'img', name = '{name}' }}");
            assert_eq!(files(&written, markup), "a=A b=B", "{name} in {markup}");
        }
    }
}

#[test]
fn a_name_may_start_from_the_file() {
    let markup = "<h1>Title</h1><figure id=1><img src=a alt=A><i>First</i></figure>
        <figure id=2><img src=b alt=''><i>Second</i><img src=c alt=C><i>Third</i></figure><a href=d><i>Fourth</i>!</a>";
    for (css, name, expected) in [
        ("img", "h1", "a=Title b=Title c=Title"),
        ("img", "@alt", "a=A b c=C"),
        ("img", "img@alt", "a=A b=C c=C"),
        ("img", "xpath:following-sibling::i", "a=First b=Second c=Third"),
        ("img", "xpath:concat(//h1, ../@id, @alt)", "a=Title1A b=Title2 c=Title2C"),
        ("figure", "i", "a=First b=Second c=Third"),
        ("figure", "@alt", "a=A b c=C"),
        ("figure", "@id", "a=1 b c"),
        ("a", "i", "d=Fourth"),
        ("a", "h2", "d=Fourth!"),
    ] {
        assert_eq!(
            files(&format!("download = {{ css = '{css}', name = '{name}' }}"), markup),
            expected,
            "{css} {name}"
        );
    }
}

#[test]
fn files_in_rows_carry_their_number() {
    let markup = "<h1>Shop</h1><img src=logo><li id=x><img src=a><b>A</b><li><b>B</b><li><img src=c></li><b>End</b>";
    for (rows, download, expected) in [
        ("li", "'img'", "a=#1 c=#3"),
        ("li", "{ xpath = './/img', name = 'b' }", "a=A#1 c=#3"),
        ("li", "{ css = 'img', name = '@id' }", "a=x#1 c=#3"),
        ("li", "{ css = 'img', name = 'h1' }", "a=Shop#1 c=Shop#3"),
        ("li", "{ css = 'img', name = '//h1' }", "a=Shop#1 c=Shop#3"),
        ("li", "{ css = 'img', name = 'xpath:concat(b, 0, @id)' }", "a=A0x#1 c=0#3"),
        ("li", "{ css = 'h1 + img', name = 'h1' }", "logo=Shop"),
        ("li", "'//img'", "logo a=#1 c=#3"),
        ("li img", "'img'", "a=#1 c=#2"),
    ] {
        let written = format!("[[rule]]\nrows = '{rows}'\nfields.a = 'b'\ndownload = {download}");
        assert_eq!(files(&written, markup), expected, "{download}");
    }
    assert_eq!(files("download = 'img'\n[[rule]]\nrows = 'li'\nfields.a = 'b'", markup), "a=#1 c=#3 logo");
}

#[test]
fn the_nearest_name_shares_the_deepest_ancestor() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut markup, mut open, mut paths, mut names) = (String::new(), Vec::new(), Vec::new(), Vec::new());
        for id in 0..40 {
            paths.push(open.clone());
            match random.u8(..4) {
                0 => markup += &format!("<img src={id}>"),
                1 => {
                    markup += &format!("<b>{id}</b>");
                    names.push(id);
                }
                2 if open.pop().is_some() => markup += "</div>",
                _ => {
                    markup += "<div>";
                    open.push(id);
                }
            }
        }
        let shared = |a: usize, b: usize| paths[a].iter().zip(&paths[b]).take_while(|(a, b)| a == b).count();
        let pairs = files("download = { css = 'img', name = 'b' }", &markup);
        assert_eq!(pairs.split_whitespace().count(), markup.matches("<img").count());
        for pair in pairs.split_whitespace() {
            let (file, name) = pair.split_once('=').map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap())).unwrap();
            assert_eq!(names.iter().map(|&other| shared(file, other)).max(), Some(shared(file, name)), "{markup}");
        }
    }
}

#[test]
fn assets_are_all_that_a_browser_loads() {
    let markup = r##"<base href=/><link rel="Alternate StyleSheet" href=1><link rel="shortcut icon" href=2>
        <link rel=preload href=3 imagesrcset="4 2x"><link rel=canonical href=no><link rel=preconnect href=//no.test>
        <script src=5>load("url(no)")</script><style>@import "6"; /* url(no) */ a > b { background: url(7) }</style>
        <body background=8><img src=9 srcset="10 1x, 1,1 2x" data-src=/12 data-srcset=13><img src=9><img src=data:,>
        <picture><source srcset=14></picture><video poster=15><source src=16><track src=17></video>
        <p style="background: url('18')" data-bg=dark><a href=no></a><iframe src=no data-src=/no></iframe>
        <svg><use href="#no"/><use xlink:href="19#icon"/></svg><noscript><img src=20></noscript>"##;
    let page = with(Wanted { assets: true, ..Wanted::default() }, markup).unwrap();
    let urls: Vec<_> = page.downloads.iter().map(|file| short(&file.url)).collect();
    assert_eq!(urls.concat(), "/1/2/3/4/5/6/7/8/9/10/1,1/12/13/14/15/16/17/18/19/20");
}

#[test]
fn a_style_sheet_names_assets() {
    let url = "https://site.test/css/main.css".parse().unwrap();
    for (css, expected) in [
        (&b"@import 'a'; @IMPORT url(\"/b\") print; @import url(//cdn.test/c);"[..], "/css/a /b https://cdn.test/c"),
        (b"@media print { @font-face { src: url(../a?#iefix) format('eot'), url( ../a? ) } }", "/a?"),
        (b"a { content: 'url(no)'; /* url(no) */ fill: url(#no); mask: url(data:,no) url() }", ""),
        (b"@namespace url(http://no.test/); a { background: image-set('a' 1x, url(b) type('no')) }", "/css/a /css/b"),
        (br"a { background: url(a\)\20 b), url(bad url), url('c') ", "/css/a)%20b /css/c"),
        (b"@charset \"koi8-r\"; a { background: url(\xC1) }", "/css/%D0%B0"),
        (&[b"a { b: url(a) }", &b"({f(".repeat(100_000)[..]].concat(), "/css/a"),
    ] {
        let urls = stylesheet_assets(&Response { url: &url, content_type: None, refresh: None, body: css }).unwrap();
        assert_eq!(urls.iter().map(|url| short(url)).collect::<Vec<_>>().join(" "), expected);
    }
}
