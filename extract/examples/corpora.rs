//! Holds the parsers to published test cases: `corpora FOLDER`, where each set is a folder with a `cases.jsonl`.
//! Cases that are marked `upstream_specific` or `fails_in_rust_url` are left out, and counted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use encoding_rs::Encoding;
use flate2::read::GzDecoder;
use regex::Regex;
use serde_json::{Value, json};
use trawlnet_extract::listing::Format;
use trawlnet_extract::{Extractor, Recipe, Response, Wanted, decode};
use trawlnet_shared::identity::normalize_escapes;
use trawlnet_shared::robots::Rules;
use trawlnet_shared::urls::{Parts, fetchable, parse_seed};
use url::Url;

/// What we make of a case, and what it expects.
type Check = fn(&Value, &[u8]) -> (Value, Value);

const SETS: [(&str, Check); 6] = [
    ("robots", robots),
    ("sitemaps", |case, file| listing(case, file, "urls")),
    ("feeds", |case, file| listing(case, file, "entry_links")),
    ("encoding", encoding),
    ("url-resolution", resolution),
    ("url-normalization", normalization),
];

/// The least that the main text must score on the set `articles`.
const ARTICLES_F1: f64 = 0.96;

fn main() -> ExitCode {
    let folder = PathBuf::from(env::args_os().nth(1).expect("name the folder of corpora"));
    let failures: usize = SETS.iter().map(|&(name, check)| run(&folder.join(name), check)).sum();
    let is_accurate = articles(&folder.join("articles")) >= ARTICLES_F1;
    if failures == 0 && is_accurate { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(set: &Path, check: Check) -> usize {
    let (mut passed, mut failed, mut left_out) = (0, 0, 0);
    for whole in cases(set) {
        let file =
            whole["file"].as_str().map_or(Vec::new(), |file| fs::read(set.join(file)).expect("its file is there"));
        for case in whole["checks"].as_array().map_or(std::slice::from_ref(&whole), Vec::as_slice) {
            if !case["upstream_specific"].is_null() || case["fails_in_rust_url"] == true {
                left_out += 1;
                continue;
            }
            match check(case, &file) {
                (found, expected) if found == expected => passed += 1,
                (found, expected) => {
                    println!("FAILED {}: found {found:.300}, expected {expected:.300}", whole["name"]);
                    failed += 1;
                }
            }
        }
    }
    println!("{}: {passed} passed, {failed} failed, {left_out} left out", set.display());
    failed + usize::from(passed == 0)
}

/// F1 as Zyte's article extraction benchmark defines it: from the pages' mean precision and recall over runs of 4 words.
fn articles(set: &Path) -> f64 {
    let extractor = Extractor::new(Recipe::default(), Wanted { text: true, ..Wanted::default() }).expect("no selector");
    let word = Regex::new(r"[\p{L}\p{N}_]+").expect("a valid expression");
    let shingles = |text: &str| {
        let words: Vec<&str> = word.find_iter(text).map(|word| word.as_str()).collect();
        let mut counts = HashMap::<String, u32>::new();
        words.windows(words.len().clamp(1, 4)).for_each(|run| *counts.entry(run.join(" ")).or_default() += 1);
        counts
    };
    let (mut precisions, mut recalls) = (Vec::new(), Vec::new());
    for case in cases(set) {
        let [file, url, labelled] = ["file", "url", "article_body"].map(|key| case[key].as_str().expect("a string"));
        let file = fs::File::open(set.join(file)).expect("its file is there");
        let (url, html) = (url.parse().expect("a URL"), io::read_to_string(GzDecoder::new(file)).expect("UTF-8"));
        let content_type = Some("text/html; charset=utf-8");
        let page = extractor.extract(&Response { url: &url, content_type, refresh: None, body: html.as_bytes() }, None);
        let (found, labelled) = (shingles(&page.expect("a real page").text.unwrap_or_default()), shingles(labelled));
        let shared: u32 = found.iter().filter_map(|(run, count)| Some(count.min(labelled.get(run)?))).sum();
        for (shares, all) in [(&mut precisions, found), (&mut recalls, labelled)] {
            shares.extend((!all.is_empty()).then(|| f64::from(shared) / f64::from(all.values().sum::<u32>())));
        }
    }
    let [precision, recall] = [precisions, recalls].map(|shares| shares.iter().sum::<f64>() / shares.len() as f64);
    let f1 = 2.0 * precision * recall / (precision + recall);
    println!("{}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3} (at least {ARTICLES_F1})", set.display());
    f1
}

fn cases(set: &Path) -> Vec<Value> {
    let lines = fs::read_to_string(set.join("cases.jsonl")).expect("each set has its cases");
    lines.lines().map(|line| serde_json::from_str(line).expect("a case is JSON")).collect()
}

fn as_link(url: &Value) -> Option<String> {
    fetchable(Url::parse(url.as_str()?).ok()?).map(Into::into)
}

fn robots(check: &Value, file: &[u8]) -> (Value, Value) {
    let rules = Rules::parse(file, check["agent"].as_str().unwrap_or_default());
    if let Some(url) = as_link(&check["url"]) {
        (json!([&url, rules.forbidding_line(Parts::of(&url).target).is_none()]), json!([url, check["allowed"]]))
    } else if let Some(expected) = check.get("sitemap_count") {
        (HashSet::<&String>::from_iter(rules.sitemaps.iter()).len().into(), expected.clone())
    } else {
        (rules.crawl_delay.map(|delay| delay.as_millis() as u64).into(), check["crawl_delay_ms"].clone())
    }
}

fn listing(case: &Value, body: &[u8], key: &str) -> (Value, Value) {
    let url = case["url"].as_str().unwrap_or("http://feed.test/").parse().expect("a URL");
    let lines = Format::of(body).and_then(|format| format.entries(body, &url, None).ok()?).unwrap_or_default();
    let expected = case[key].as_array().into_iter().flatten().filter_map(as_link);
    (lines.lines().filter_map(|line| line.split('\t').next()).collect(), expected.collect())
}

/// Bytes that each encoding reads in its own way show which was chosen.
fn encoding(case: &Value, file: &[u8]) -> (Value, Value) {
    let expected = Encoding::for_label(case["encoding"].as_str().unwrap_or_default().as_bytes()).expect("a label");
    let probed = [file, b"\xa1\xb1\xc3\xa9\xe8\xf8"].concat();
    let end = |text: &str| Value::from(String::from_iter(text.chars().rev().take(6)));
    (end(&decode(&probed, None)), end(&expected.decode_with_bom_removal(&probed).0))
}

fn resolution(case: &Value, _: &[u8]) -> (Value, Value) {
    let input = case["input"].as_str().unwrap_or_default();
    let Some(base) = case["base"].as_str() else {
        return (as_link(&case["input"]).into(), as_link(&case["expected"]).into());
    };
    // HTML cannot carry a NUL.
    if input.contains('\0') {
        return (
            as_link(&Url::parse(base).and_then(|base| base.join(input)).ok().map(String::from).into()).into(),
            as_link(&case["expected"]).into(),
        );
    }
    let escape = |text: &str| text.replace('&', "&amp;").replace('"', "&quot;").replace('\r', "&#13;");
    let body = format!(r#"<meta charset=utf-8><base href="{}"><a href="{}">"#, escape(base), escape(input));
    let url = "http://page.test/".parse().expect("a URL");
    let response = Response { url: &url, content_type: None, refresh: None, body: body.as_bytes() };
    let extractor = Extractor::new(Recipe::default(), Wanted { links: true, ..Wanted::default() }).expect("no recipe");
    let page = extractor.extract(&response, None).expect("a small page");
    (page.links.lines().next().into(), as_link(&case["expected"]).into())
}

fn normalization(case: &Value, _: &[u8]) -> (Value, Value) {
    let url = parse_seed(case["input"].as_str().unwrap_or_default()).ok().and_then(fetchable);
    (url.map(|url| normalize_escapes(url.as_str()).into_owned()).into(), case["expected"].clone())
}
