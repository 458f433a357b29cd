//! Lists of seeds, as people save and pipe them.

use std::io::Write;

use crate::support::{Reply, Site, User, wait_until};

#[test]
fn bad_lines_are_reported_by_number_and_the_rest_is_crawled() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    user.write(
        "list.txt",
        format!("{}\nnot an address\n127.0.0.1:{}/bare\n???\n{}", site.url("/a"), site.port, site.url("/b")),
    );
    let crawled = user.run("crawl --seeds list.txt").expect(0, "line 2").expect(0, "line 4");
    assert_eq!(crawled.paths(), ["/a", "/b", "/bare"]);
}

#[test]
fn marks_blank_lines_and_comments_change_nothing() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let text = format!("\u{feff}{}\r\n\r\n# note\r\n  {} \r\n\r\n", site.url("/a"), site.url("/é"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        user.write("list.txt", bytes);
        let crawled = user.ok("crawl --seeds list.txt");
        assert_eq!(crawled.paths(), ["/%C3%A9", "/a"]);
        assert!(!crawled.stderr.contains("line"), "{}", crawled.stderr);
    }
}

#[test]
fn crawling_starts_before_a_piped_list_ends_and_resumes_within_it() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    let pipe = |paths: &[&str]| {
        let mut process = user.start("crawl --seeds - --follow none");
        let mut input = process.input();
        paths.iter().for_each(|path| writeln!(input, "{}", site.url(path)).unwrap());
        (process, input)
    };
    let unfinished = pipe(&["/1", "/2"]);
    wait_until("both are recorded", || site.fetched().len() == 2 && user.status("")[0]["records"] == 2);
    drop(unfinished);

    let to_the_end = |paths| pipe(paths).0;
    let changed = to_the_end(&["/1", "/other", "/3"]);
    changed.wait().expect(2, "differs in its seeds");
    let whole = to_the_end(&["/1", "/2", "/3"]);
    assert_eq!(whole.wait().paths(), ["/1", "/2", "/3"]);
    assert_eq!(site.fetched(), ["/1", "/2", "/3"]);
}
