use std::collections::HashMap;

use trawlnet_proto::Record;
use unicode_normalization::UnicodeNormalization;
use url::Url;

use super::{MAX_PATH_BYTES, Names, Wish};
use crate::media::FileType;

fn file_type(content_type: &str) -> FileType {
    FileType::new(&Record { content_type: Some(content_type.into()), ..Record::default() }, b"\0")
}

fn url(path: &str) -> Url {
    format!("https://a.test{path}").parse().unwrap()
}

fn mirrored(names: &mut Names, path: &str, content_type: &str) -> String {
    names.grant(&Wish::for_mirror(&url(path), &file_type(content_type)))
}

#[test]
fn ordinary_names_stay_plain() {
    for (path, content_type, name) in [
        ("/", "text/html; charset=utf-8", "index.html"),
        ("/Guide/", "text/html", "Guide/index.html"),
        ("/guide/v1.2", "text/html", "guide/v1.2.html"),
        ("/old.htm", "text/html", "old.htm"),
        ("/page.php", "text/html", "page.php.html"),
        ("/_static/app.min.js", "application/x-javascript", "_static/app.min.js"),
        ("/~ann/caf%C3%A9%20menu.PDF", "application/pdf", "~ann/café menu.PDF"),
        ("/@scope/a.jpeg", "image/jpeg", "@scope/a.jpeg"),
        ("/feed.xml", "application/rss+xml", "feed.xml"),
        ("/setup.py", "text/plain", "setup.py"),
        ("/src.tar.gz", "application/octet-stream", "src.tar.gz"),
    ] {
        assert_eq!(mirrored(&mut Names::new(), path, content_type), format!("a.test/{name}"));
    }
}

#[test]
fn a_download_is_named_by_its_page_or_its_url_and_its_type() {
    for (path, given, content_type, name) in [
        ("/1.jpeg", " Dune: Messiah ", "image/jpeg", "Dune_ Messiah.jpg"),
        ("/1", "Vol. 2", "image/webp", "Vol. 2.webp"),
        ("/1", "manual.pdf", "application/pdf", "manual.pdf"),
        ("/1", "setup.exe", "application/pdf", "setup.exe.pdf"),
        ("/a.epub", "Book", "application/octet-stream", "Book.epub"),
        ("/get.php", "Book", "application/octet-stream", "Book.bin"),
        ("/1", "../../etc/passwd", "image/png", "etc_passwd.png"),
        ("/1", "=1+1", "image/png", "_=1+1.png"),
        ("/1", "CON", "image/png", "_CON.png"),
        ("/c/cover.jpg?w=300", "..", "image/jpeg", "cover.jpg"),
        ("/c/cover.png", "", "image/avif", "cover.avif"),
        ("/2101.00001v2", "", "application/pdf", "2101.00001v2.pdf"),
    ] {
        assert_eq!(Names::new().grant(&Wish::for_download(&url(path), given, &file_type(content_type))), name);
    }
}

#[test]
fn a_long_query_leaves_a_short_name() {
    let sheet = url(&format!("/sheet?x={}", "a.%2F..b".repeat(50)));
    let name = Names::new().grant(&Wish::for_download(&sheet, "", &file_type("application/pdf")));
    assert!(name.starts_with("sheet_x=a_b") && name.len() < 64, "{name}");
    assert_eq!(name.split_once('.').unwrap().1, "pdf");
}

#[test]
fn names_that_do_not_clash_as_urls_do_not_depend_on_order() {
    let paths = ["/a", "/a/", "/a/b", "/a?p=1", "/a?p=2", "/a?p=1&", "/a%2Fb", "/a:b", "/a_b", "/%C3%A9", "/e%CC%81"];
    let [mut forwards, mut backwards] = [Names::new(), Names::new()];
    let mut names = Vec::from_iter(paths.iter().map(|path| mirrored(&mut forwards, path, "text/html")));
    for path in paths.iter().rev() {
        assert_eq!(mirrored(&mut backwards, path, "text/html"), names.pop().unwrap());
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "/", "/", "/", "/", "a", "A", "a.html", "index", "index.csv", ".", "..", " ", "%20", "%2F", "%2e", "%5C", "\\", "%00",
    "%0A", "%FF", "CON", "nul", "com1", "LPT²", "é", "e\u{301}", "É", "ß", "SS", "ς", "σ", "\u{202e}", "\u{200d}", "日本語",
    "?", "*", ":", "<", "|", "\"", "=", "-", "~1", ".pdf", ".HTML", "C:",
];

#[test]
fn no_name_escapes_clashes_or_is_too_long() {
    for seed in 0..30 {
        let (mut rng, mut names) = (fastrand::Rng::with_seed(seed), Names::new());
        // For each path as a case-blind disk sees it: its spelling, and whether it is a folder.
        let mut disk = HashMap::from([("INDEX.CSV".to_owned(), ("index.csv".to_owned(), false))]);
        for _ in 0..300 {
            let mut text = || {
                let times = |rng: &mut fastrand::Rng| if rng.u8(..12) == 0 { rng.usize(..150) } else { 1 };
                let most = if rng.bool() { 4 } else { 24 };
                String::from_iter((0..rng.usize(..most)).map(|_| rng.choice(PIECES).unwrap().repeat(times(&mut rng))))
            };
            let (path, given) = (text(), text());
            let host = rng.choice(["a.test", "a.test.", "index.csv", "con", "-a.test:81", "[::1]"]).unwrap();
            let url = format!("https://{host}/{path}").parse().unwrap();
            let file_type = file_type(rng.choice(["text/html", "text/csv", "text/plain", "*/*", "x/../y"]).unwrap());
            let name = names.grant(&match rng.u8(..4) {
                0 => Wish::for_download(&url, &given, &file_type),
                1 => Wish::for_page(&url, "md"),
                _ => Wish::for_mirror(&url, &file_type),
            });
            assert!(name.len() <= MAX_PATH_BYTES && !name.starts_with(['=', '-']), "{name:?}");
            name.split('/').for_each(assert_fit);
            for end in name.match_indices('/').map(|(at, _)| at).chain([name.len()]) {
                let entry = (name[..end].to_owned(), end < name.len());
                let earlier = disk.insert(entry.0.to_uppercase().nfd().collect(), entry.clone());
                assert!(earlier.is_none_or(|earlier| earlier == entry && entry.1), "{name:?}, seed {seed}");
            }
        }
    }
}

fn assert_fit(part: &str) {
    let is_forbidden = |c: char| c.is_control() || "<>:\"\\|?*\u{202e}\u{200d}".contains(c);
    let device = part.split('.').next().unwrap().trim_end().to_uppercase();
    assert!((1..=100).contains(&part.len()) && !part.contains(is_forbidden), "{part:?}");
    assert!(part == part.trim_matches(['.', ' ']) && !part.contains("~1"), "{part:?}");
    assert!(!["CON", "NUL", "COM1", "LPT²"].contains(&&*device), "{part:?}");
}
