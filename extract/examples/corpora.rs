//! Holds the parsers to published test cases: `corpora FOLDER`, where each set is a folder with a `cases.jsonl`.
//! Cases that are marked `upstream_specific` or `fails_in_rust_url` are left out, and counted.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use encoding_rs::Encoding;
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

fn main() -> ExitCode {
    let folder = PathBuf::from(env::args_os().nth(1).expect("name the folder of corpora"));
    let failures: usize = SETS.iter().map(|&(name, check)| run(&folder.join(name), check)).sum();
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(set: &Path, check: Check) -> usize {
    let (mut passed, mut failed, mut left_out) = (0, 0, 0);
    for line in fs::read_to_string(set.join("cases.jsonl")).expect("each set has its cases").lines() {
        let whole: Value = serde_json::from_str(line).expect("a case is JSON");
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
