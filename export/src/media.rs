//! What a body is, and which file extension says so.

use infer::MatcherType;
use trawlnet_extract::Media;
use trawlnet_proto::Record;

/// Where the registry's first extension is an odd one, or it lacks a type that servers send.
#[rustfmt::skip]
const USUAL: &[(&str, &[&str])] = &[
    ("html", &["text/html", "application/xhtml+xml"]),
    ("jpg", &["image/jpeg", "image/jpg", "image/pjpeg"]),
    ("png", &["image/png", "image/x-png"]),
    ("svg", &["image/svg+xml"]),
    ("tiff", &["image/tiff"]),
    ("ico", &["image/x-icon", "image/vnd.microsoft.icon"]),
    ("js", &["text/javascript", "application/javascript", "application/x-javascript"]),
    ("xml", &["text/xml", "application/xml"]),
    ("json", &["application/json", "text/json"]),
    ("md", &["text/markdown", "text/x-markdown"]),
    ("csv", &["text/csv", "application/csv"]),
    ("ics", &["text/calendar"]),
    ("pdf", &["application/pdf", "application/x-pdf"]),
    ("ps", &["application/postscript"]),
    ("doc", &["application/msword"]),
    ("xls", &["application/vnd.ms-excel"]),
    ("ppt", &["application/vnd.ms-powerpoint"]),
    ("zip", &["application/zip", "application/x-zip-compressed"]),
    ("gz", &["application/gzip", "application/x-gzip"]),
    ("bz2", &["application/x-bzip2"]),
    ("mp3", &["audio/mpeg", "audio/mp3"]),
    ("m4a", &["audio/mp4", "audio/x-m4a"]),
    ("ogg", &["audio/ogg", "application/ogg"]),
    ("wav", &["audio/wav", "audio/x-wav", "audio/wave"]),
    ("mp4", &["video/mp4"]),
    ("mpg", &["video/mpeg"]),
    ("mov", &["video/quicktime"]),
    ("mkv", &["video/x-matroska"]),
    ("ttf", &["font/ttf", "application/x-font-ttf"]),
    ("otf", &["font/otf"]),
    ("woff", &["font/woff", "application/font-woff", "application/x-font-woff"]),
];

/// What servers say of a file that they know nothing about.
const GENERIC: [&str; 4] = ["application/octet-stream", "text/plain", "application/x-msdownload", "application/binary"];

/// These name the program that sent a file, and not the file.
const SCRIPTS: [&str; 8] = ["ashx", "asp", "aspx", "cfm", "cgi", "do", "jsp", "php"];

pub fn of(record: &Record, body: &[u8]) -> Media {
    Media::of(record.content_type.as_deref(), body)
}

/// By its signature, which is surer than its declared type.
pub fn is_compressed(body: &[u8]) -> bool {
    #[rustfmt::skip]
    const SIGNATURES: &[&[u8]] = &[
        b"\xFF\xD8\xFF", b"\x89PNG", b"GIF8", b"%PDF-", b"PK\x03\x04", b"\x1F\x8B", b"\x28\xB5\x2F\xFD", b"\xFD7zXZ",
        b"BZh", b"7z\xBC\xAF", b"Rar!", b"wOFF", b"wOF2", b"ID3", b"OggS", b"fLaC", b"\x1A\x45\xDF\xA3",
    ];
    // `ftyp` opens MP4, AVIF and HEIC.
    SIGNATURES.iter().any(|signature| body.starts_with(signature))
        || body.get(4..8) == Some(b"ftyp")
        || body.get(8..12) == Some(b"WEBP")
}

pub struct FileType {
    essence: String,
    /// `None` if the type says nothing that an extension could.
    usual: Option<&'static str>,
    /// The extension that the body's signature suggests, or one that says little.
    last_resort: &'static str,
    is_text: bool,
}

impl FileType {
    pub fn new(record: &Record, body: &[u8]) -> Self {
        let (media, declared) = (of(record, body), record.content_type.as_deref());
        let signed = infer::get(body)
            .filter(|kind| kind.matcher_type() != MatcherType::Text && Media::sniff(body) == Media::Other);
        let essence = match Media::declared(declared) {
            // What a script sends when it names no type.
            Some(Media::Html) if let Some(kind) = signed => kind.mime_type(),
            None if media == Media::Html => "text/html",
            None => "",
            Some(_) => record.content_type().split([';', ',']).next().unwrap_or_default().trim_ascii(),
        };
        let essence = essence.to_ascii_lowercase();
        let is_text = media != Media::Other;
        let last_resort = signed.map_or(if is_text { "txt" } else { "bin" }, |kind| kind.extension());
        Self { usual: usual_extension(&essence), essence, last_resort, is_text }
    }

    /// Whether a name may keep this extension.
    pub fn fits(&self, extension: &str) -> bool {
        let extension = extension.to_ascii_lowercase();
        let Some(usual) = self.usual else { return !SCRIPTS.contains(&&*extension) };
        let is_alike = |other: &str| other == self.essence || usual_extension(other) == Some(usual);
        extension == usual
            || self.essence.rsplit_once('+').is_some_and(|(_, syntax)| syntax == extension && self.is_text)
            || !SCRIPTS.contains(&&*extension) && mime_guess::from_ext(&extension).iter_raw().any(is_alike)
    }

    /// Whether the extension fits, and not merely because the type says nothing.
    pub fn is_called(&self, extension: &str) -> bool {
        self.usual.is_some() && self.fits(extension)
    }

    /// The type's own, or else that of the URL.
    pub fn extension<'a>(&self, of_url: Option<&'a str>) -> &'a str {
        self.usual.or(of_url.filter(|extension| self.fits(extension))).unwrap_or(self.last_resort)
    }
}

fn usual_extension(essence: &str) -> Option<&'static str> {
    if GENERIC.contains(&essence) || essence.contains('*') {
        return None;
    }
    let listed = USUAL.iter().find(|(_, types)| types.contains(&essence)).map(|&(extension, _)| extension);
    listed.or_else(|| {
        let known = mime_guess::get_mime_extensions_str(essence)?.iter().copied().filter(|known| is_extension(known));
        known.min_by_key(|known| !essence.ends_with(known))
    })
}

fn is_extension(text: &str) -> bool {
    (1..=11).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// A name's stem, and its extension if it has a believable one.
pub fn split(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() && is_extension(extension) => (stem, Some(extension)),
        _ => (name, None),
    }
}

/// As against the end of a name such as `2101.00001v2`.
pub fn is_known_extension(extension: &str) -> bool {
    SCRIPTS.iter().any(|script| script.eq_ignore_ascii_case(extension)) || !mime_guess::from_ext(extension).is_empty()
}
