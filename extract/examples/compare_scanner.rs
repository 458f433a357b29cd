//! Compares the scanner with a full DOM on real pages, read as UTF-8. Exits with 1 on any difference.
//!
//! ```sh
//! cargo run --release -p trawlnet-extract --example compare_scanner -- FOLDER…
//! ```

#[allow(dead_code, reason = "the generators are for the tests")]
#[path = "../tests/markup/mod.rs"]
mod markup;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use trawlnet_extract::Page;
use url::Url;

fn main() -> ExitCode {
    let folders: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    if folders.is_empty() {
        eprintln!("usage: compare_scanner FOLDER…  (searched for .html and .html.gz files)");
        return ExitCode::from(2);
    }
    let mut outcome = ExitCode::SUCCESS;
    for folder in folders {
        match compare_folder(&folder) {
            Ok(0) => continue,
            Ok(_) => {}
            Err(error) => eprintln!("{}: {error}", folder.display()),
        }
        outcome = ExitCode::FAILURE;
    }
    outcome
}

/// Returns how many pages differ.
fn compare_folder(folder: &Path) -> io::Result<usize> {
    let pages = find_pages(folder)?;
    if pages.is_empty() {
        return Err(io::Error::other("no .html or .html.gz files"));
    }
    let (mut links, mut differing) = (0, 0);
    let mut url = Url::parse("https://site.test/").expect("a valid URL");
    for path in &pages {
        url.set_path(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy());
        let (scanned, expected) = reference::read_both_ways(&url, &read_page(path)?);
        links += expected.links.lines().count();
        if scanned != expected {
            differing += 1;
            println!("{}: {}", path.display(), first_difference(&scanned, &expected));
        }
    }
    println!("{}: {} pages, {links} links, {differing} pages differ", folder.display(), pages.len());
    Ok(differing)
}

fn find_pages(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            pages.extend(find_pages(&path)?);
        } else if [".html", ".html.gz"].iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            pages.push(path);
        }
    }
    Ok(pages)
}

fn read_page(path: &Path) -> io::Result<Vec<u8>> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut body = Vec::new();
        flate2::read::GzDecoder::new(fs::File::open(path)?).read_to_end(&mut body)?;
        Ok(body)
    } else {
        fs::read(path)
    }
}

fn first_difference(scanned: &Page, expected: &Page) -> String {
    let summary = |page: &Page| {
        format!(
            "{:?}, nofollow {}, {} links, feeds {:?}",
            page.title,
            page.nofollow,
            page.links.lines().count(),
            page.feeds
        )
    };
    match scanned.links.lines().zip(expected.links.lines()).find(|(found, wanted)| found != wanted) {
        Some((found, wanted)) => format!("{found} where the DOM has {wanted}"),
        None => format!("{} where the DOM has {}", summary(scanned), summary(expected)),
    }
}
