//! The name of a crawl that was given none: the same for the same command, and for no other.

use std::path::Path;

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

const MAX_LABEL_CHARS: usize = 20;

pub fn derive(typed: &[Url], file: Option<&Path>, first: &Url) -> String {
    let identity = |seed: &Url| {
        format!(
            "{}{}",
            seed.origin().ascii_serialization(),
            &seed[url::Position::BeforePath..url::Position::AfterQuery]
        )
    };
    let mut sources: Vec<_> = typed.iter().map(identity).collect();
    // A pipe has no path of its own, and its end may be far off, so its first seed stands for it.
    let label = match file.and_then(|path| path.canonicalize().ok().filter(|real| path != "-" && real.is_file())) {
        Some(path) => {
            sources.push(path.to_string_lossy().into());
            path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
        }
        None => {
            sources.extend(file.map(|_| format!("- {}", identity(first))));
            first.host_str().unwrap_or_default().to_owned()
        }
    };
    sources.sort_unstable();
    let words = label.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    let label: String = words.collect::<Vec<_>>().join("-").chars().take(MAX_LABEL_CHARS).collect();
    let digest = xxh3_64(sources.join("\n").as_bytes()) as u32;
    format!("{label}-{digest:08x}").trim_start_matches(['.', '-']).to_owned()
}
