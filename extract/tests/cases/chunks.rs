use std::collections::HashSet;

use trawlnet_extract::{Chunk, chunks};

const URL: &str = "https://site.test/guide";

fn texts(markdown: &str, size: usize) -> Vec<String> {
    chunks(URL, markdown, size).into_iter().map(|chunk| chunk.text).collect()
}

#[test]
fn each_section_is_a_chunk_under_its_plain_headings() {
    let markdown = "Intro\n\n# The *guide*\n\n## [`a_b`](https://x.test/) \\#1\n\nOne\n\n```sh\n# comment\n```\n\n\
                    ### Deep\n\nTwo\n\n## Empty\n\n## Last\n\nThree\n";
    let found = chunks(URL, markdown, 500);
    let paths: Vec<String> = found.iter().map(|chunk| chunk.headings.join("/")).collect();
    assert_eq!(paths, ["", "The guide/a_b #1", "The guide/a_b #1/Deep", "The guide/Empty", "The guide/Last"]);
    assert!(found[1].text.starts_with("# The *guide*\n\n## ") && found[1].text.ends_with("# comment\n```"));
    assert_eq!(found[4].text, "## Last\n\nThree");
    assert_eq!(chunks(URL, " \n\n", 10), []);
}

#[test]
fn text_is_split_at_the_largest_boundary_that_fits() {
    assert_eq!(texts("aa bb\n\ncc\n\ndd ee", 10), ["aa bb\n\ncc", "dd ee"]);
    assert_eq!(texts("- a. b\n- c d e", 12), ["- a. b", "- c d e"]);
    assert_eq!(texts("One two. Three four five.", 17), ["One two.", "Three four five."]);
    assert_eq!(texts("one two three", 8), ["one two", "three"]);
    assert_eq!(texts("一二三。四五六七八九十", 5), ["一二三。", "四五六七八", "九十"]);
    assert_eq!(texts("use the # sign", 8), ["use", "the #", "sign"]);
    assert_eq!(texts("# Title\n\nOne two. Three four.", 20), ["# Title\n\nOne two.", "Three four."]);
}

#[test]
fn parts_of_code_and_tables_stand_alone() {
    assert_eq!(
        texts("````py\nfirst = 1\n```\n    second = 2\n````", 28),
        ["````py\nfirst = 1\n```\n````", "````py\n    second = 2\n````"]
    );
    assert_eq!(
        texts("> ```\n> # one two\n> # three four\n> ```", 28),
        ["> ```\n> # one two\n> ```", "> ```\n> # three four\n> ```"]
    );
    assert_eq!(
        texts("| A |\n| --- |\n| first row |\n| second row |", 30),
        ["| A |\n| --- |\n| first row |", "| A |\n| --- |\n| second row |"]
    );
}

#[test]
fn ids_are_unique_and_outlive_edits_elsewhere() {
    let page = |first: &str| chunks(URL, &format!("# A\n\n{first}\n\n# B\n\nsame\n\n# B\n\nsame"), 20);
    let ids = |chunks: &[Chunk]| chunks.iter().map(|chunk| chunk.id.clone()).collect::<Vec<_>>();
    let (before, after) = (page("short"), page("now long enough for several chunks"));
    assert_eq!(ids(&before[1..]), ids(&after[after.len() - 2..]));
    assert_eq!(HashSet::<String>::from_iter(ids(&after)).len(), after.len());
    assert_ne!(chunks("https://site.test/other", "# A\n\nshort", 20)[0].id, before[0].id);
    assert_eq!(before[0].id, "b54b0ec53617b237");
}

#[test]
fn no_text_is_lost_and_no_chunk_is_too_long() {
    let pieces = ["\n", "\n\n", " ", "# ", "## ", "```", "~~~", "|", "| --- |\n", "> ", "- ", ". ", "é", "。", "\r\n"];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3_000 {
        let mut numbered = ('\u{4E00}'..).map(String::from);
        let mut piece = |_| match random.usize(..pieces.len() + 5) {
            index if index < pieces.len() => pieces[index].to_owned(),
            _ => numbered.next().unwrap(),
        };
        let markdown: String = (0..60).map(&mut piece).collect();
        let size = random.usize(1..60);
        let found = texts(&markdown, size);
        assert!(found.iter().all(|text| (1..=size).contains(&text.chars().count())), "{markdown:?} at {size}");
        let mut kept = found.iter().flat_map(|text| text.chars());
        let all_kept = markdown.chars().filter(|c| !c.is_whitespace()).all(|c| kept.any(|other| other == c));
        assert!(all_kept, "{markdown:?} at {size}: {found:?}");
    }
}

#[test]
fn huge_headings_and_headers_are_not_repeated() {
    let long = "word ".repeat(20_000);
    let markdown = format!("# {long}\n\n| {long} |\n| --- |\n{}", "| row |\n".repeat(20_000));
    let bytes: usize = chunks(URL, &markdown, 200).iter().map(|chunk| chunk.text.len() + chunk.headings[0].len()).sum();
    assert!(bytes < 3 * markdown.len());
}
