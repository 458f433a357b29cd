//! The scanner against a full DOM on generated markup, and the whole extractor on noise.

mod markup;
mod reference;

use fastrand::Rng;
use trawlnet_extract::{Extractor, Field, Media, Recipe, Response, Wanted, decode, header_forbids_following};
use url::Url;

use self::markup::{SOUP, foreign_tree, soup};

const PAGES: u64 = 3_000;

fn assert_agreement(generate: impl Fn(&mut Rng) -> String) {
    let url = Url::parse("https://site.test/a/b/page?q").unwrap();
    for seed in 0..PAGES {
        let template = generate(&mut Rng::with_seed(seed));
        let markup: String = template.split('§').enumerate().map(|(number, part)| format!("{number}{part}")).collect();
        let (scanned, expected) = reference::read_both_ways(&url, markup.as_bytes());
        assert_eq!(scanned, expected, "seed {seed}: {markup:?}");
    }
}

#[test]
fn tag_soup_reads_as_in_a_dom() {
    assert_agreement(soup);
}

#[test]
fn svg_and_mathml_read_as_in_a_dom() {
    assert_agreement(|rng| foreign_tree(rng, 4));
}

#[test]
fn noise_never_panics() {
    const MORE: &[&str] =
        &["<svg>", "<math>", "<meta charset=", "<?xml encoding=", "<meta http-equiv=refresh content="];
    const CHARSETS: &[&str] = &["", "utf-8", "utf-16", "shift_jis", "gb18030", "iso-2022-jp", "iso-2022-kr"];
    let url = Url::parse("https://site.test/").unwrap();
    let recipe = "download = { css = '*', name = 'a' }\nfields = { a = 'a@href', b = { css = '*', type = 'number' } }";
    let everything =
        Wanted { links: true, meta: true, text: true, markdown: true, simhash: true, assets: true, routes: false };
    let extractors = [(toml::from_str(recipe).unwrap(), everything), (Recipe::default(), Wanted::default())]
        .map(|(recipe, wanted)| Extractor::new(recipe, wanted).unwrap());
    let mut rng = Rng::with_seed(1);
    for _ in 0..PAGES {
        let mut body = Vec::new();
        for _ in 0..rng.usize(..60) {
            match rng.u8(..8) {
                0..4 => body.push(rng.u8(..)),
                4 => body.extend(rng.choice(MORE).unwrap().bytes()),
                _ => body.extend(rng.choice(SOUP).unwrap().bytes()),
            }
        }
        let header = String::from_utf8_lossy(&body);
        let content_type = format!("text/html; charset={}", rng.choice(CHARSETS).unwrap());
        let refresh = format!("0;{header}");
        let response = Response { url: &url, content_type: Some(&content_type), refresh: Some(&refresh), body: &body };
        for extractor in &extractors {
            for link in extractor.extract(&response, None).unwrap().links.lines() {
                assert_eq!(Url::parse(link).unwrap().as_str(), link);
            }
        }
        decode(&body, Some(&header));
        Media::declared(Some(&header));
        Media::sniff(&body);
        header_forbids_following(&header);
        header.parse::<Field>().ok();
    }
}
