//! The path that a URL's file would have if it were alone.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::part::{Part, clean};
use crate::media::{self, FileType};

/// How much of a query shows in a name.
const QUERY_CHARACTERS: usize = 40;

pub struct Wish {
    pub folders: Vec<Part>,
    pub file: Part,
    /// The URL up to its last slash, which names the folder that stands for those that are too deep.
    pub place: String,
}

impl Wish {
    /// A name that does not say what the file is gets the type's extension, which also keeps `/a` apart from `/a/b`.
    pub fn for_mirror(url: &Url, file_type: &FileType) -> Self {
        let name = last_segment(url);
        match media::split(&name) {
            (stem, Some(own)) if file_type.fits(own) => Self::mirrored(url, stem, own),
            _ => Self::mirrored(url, &name, file_type.extension(None)),
        }
    }

    /// For another form of a page.
    pub fn for_page(url: &Url, extension: &str) -> Self {
        let name = last_segment(url);
        let is_replaced = |own: &str| ["html", "htm", "xhtml", "md"].contains(&&*own.to_ascii_lowercase());
        match media::split(&name) {
            (stem, Some(own)) if is_replaced(own) => Self::mirrored(url, stem, extension),
            _ => Self::mirrored(url, &name, extension),
        }
    }

    /// `given` is the name that the page has for it, if any.
    pub fn for_download(url: &Url, given: &str, file_type: &FileType) -> Self {
        let segment = last_segment(url);
        let (stem, own) = media::split(&segment);
        let extension = file_type.extension(own);
        let file = if !clean(given).is_empty() {
            let (stem, extension) = match media::split(given.trim()) {
                (stem, Some(said)) if said.eq_ignore_ascii_case(extension) || file_type.is_called(said) => (stem, said),
                _ => (given, extension),
            };
            let stem =
                &format!("{stem}{}", if segment.contains(".tar.") && !stem.ends_with(".tar") { ".tar" } else { "" });
            // A title with a colon or a question mark is ordinary, and stays unmarked.
            let mut file = Part::new(stem, Some(extension), url.as_str());
            file.is_marked = false;
            file
        } else {
            match own {
                // Behind a file's own name, a query is a version or a size.
                Some(own) if file_type.fits(own) => Part::new(stem, Some(own), url.as_str()),
                Some(own) if media::is_known_extension(own) => with_query(url, stem, extension),
                _ => with_query(url, &segment, extension),
            }
        };
        Self { folders: Vec::new(), file: file.leading(), place: String::new() }
    }

    fn mirrored(url: &Url, stem: &str, extension: &str) -> Self {
        let host = url.host_str().unwrap_or_default();
        let site = url.port().map_or_else(|| host.into(), |port| format!("{host}_{port}"));
        let path = url.path().rsplit_once('/').map_or("", |(path, _)| path);
        let folders = path.split('/').skip(1).map(|segment| Part::new(&decoded(segment), None, segment));
        Self {
            folders: [Part::new(&site, None, &site).leading()].into_iter().chain(folders).collect(),
            file: with_query(url, stem, extension),
            place: format!("{}{path}", &url[..Position::BeforePath]),
        }
    }
}

fn with_query(url: &Url, stem: &str, extension: &str) -> Part {
    let Some(query) = url.query() else { return Part::new(stem, Some(extension), url.as_str()) };
    let query = decoded(query);
    let words = query.split(|c: char| !c.is_alphanumeric() && c != '=').filter(|word| !word.is_empty());
    let readable = words.flat_map(|word| ['_'].into_iter().chain(word.chars())).take(QUERY_CHARACTERS);
    let mut part = Part::new(&String::from_iter(stem.chars().chain(readable)), Some(extension), url.as_str());
    part.is_marked = true;
    part
}

fn last_segment(url: &Url) -> Cow<'_, str> {
    url.path().rsplit('/').next().filter(|segment| !segment.is_empty()).map_or("index".into(), decoded)
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}
