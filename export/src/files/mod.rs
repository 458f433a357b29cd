//! A file for each page or download, in a folder or a ZIP, with a manifest that traces each to its URL.

mod archive;
mod front_matter;
pub mod manifest;
mod names;
mod part;
mod wish;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use trawlnet_extract::Media;
use trawlnet_proto::{Extraction, Record};
use trawlnet_shared::packed;
use url::Url;

use self::{archive::Archive, manifest::Manifest, names::Names, wish::Wish};
use crate::{
    Row,
    destination::folder_of,
    format::Sink,
    media::{self, FileType},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Every body, as `host/path`.
    Mirror,
    /// Every page's Markdown, likewise.
    Markdown,
    /// What pages asked for, and linked files that are no text, side by side.
    Downloads,
    /// The same, with all that is no page.
    Files,
}

impl Layout {
    pub fn of_zip(extraction: &Extraction) -> Self {
        match extraction.has_downloads && !extraction.with_assets {
            true if extraction.keep_types.iter().any(String::is_empty) => Self::Files,
            true => Self::Downloads,
            false => Self::Mirror,
        }
    }

    pub fn of_folder(extraction: &Extraction) -> Self {
        if extraction.keep_bodies { Self::Mirror } else { Self::of_zip(extraction) }
    }

    /// The record's file, if it gets one.
    fn file_of(self, record: &Record) -> io::Result<Option<(Wish, Vec<u8>)>> {
        if !matches!(record.status, Some(200..300)) {
            return Ok(None);
        }
        let url = || Url::parse(&record.url).map_err(io::Error::other);
        if self == Self::Markdown {
            let Some(markdown) = packed::extras(record)?.markdown else { return Ok(None) };
            return Ok(Some((Wish::for_page(&url()?, "md"), front_matter::above(record, &markdown).into_bytes())));
        }
        let asked_by = record.note.as_ref().and_then(|note| note.asked_by.as_ref());
        let is_wanted = |media| {
            asked_by.is_some()
                || matches!((self, media), (Self::Mirror, _) | (_, Media::Other) | (Self::Files, Media::Text))
        };
        if record.lacks_body() || !Media::declared(record.content_type.as_deref()).is_none_or(is_wanted) {
            return Ok(None);
        }
        let body = packed::unpack(&record.body)?;
        let file_type = FileType::new(record, &body);
        let wish = match self {
            Self::Downloads | Self::Files => {
                Wish::for_download(&url()?, asked_by.map_or("", |asked| &asked.name), &file_type)
            }
            _ => Wish::for_mirror(&url()?, &file_type),
        };
        Ok(is_wanted(media::of(record, &body)).then_some((wish, body)))
    }
}

enum Container {
    Folder(PathBuf),
    Zip(Box<Archive>),
}

pub struct Files {
    layout: Layout,
    container: Container,
    names: Names,
    manifest: Manifest,
}

impl Files {
    pub fn folder(layout: Layout, manifest: File, folder: &Path) -> io::Result<Self> {
        Self::new(layout, Container::Folder(folder.into()), manifest)
    }

    /// The manifest waits in a nameless file beside the ZIP, and goes in last.
    pub fn zip(layout: Layout, file: File, path: &Path) -> io::Result<Self> {
        Self::new(layout, Container::Zip(Box::new(Archive::new(file))), tempfile::tempfile_in(folder_of(path))?)
    }

    fn new(layout: Layout, container: Container, manifest: File) -> io::Result<Self> {
        Ok(Self { layout, container, names: Names::new(), manifest: Manifest::new(manifest)? })
    }

    fn add(&mut self, wish: &Wish, record: &Record, content_type: &str, content: Vec<u8>) -> io::Result<()> {
        let name = self.names.grant(wish);
        // Listed first, so that the next run knows all that an interrupted one left for its own.
        self.manifest.add(&name, record, content_type, content.len())?;
        match &mut self.container {
            Container::Folder(folder) => {
                let path = folder.join(name);
                fs::create_dir_all(folder_of(&path))?;
                File::create_new(path)?.write_all(&content)
            }
            Container::Zip(archive) => archive.add(name, record.fetched_at, content),
        }
    }
}

impl<T: Row> Sink<T> for Files {
    fn push(&mut self, row: &T) -> io::Result<()> {
        let Some(record) = row.as_record() else { return Ok(()) };
        if let Some((wish, content)) = self.layout.file_of(record)? {
            let content_type = if self.layout == Layout::Markdown { "text/markdown" } else { record.content_type() };
            self.add(&wish, record, content_type, content)?;
        }
        let screenshot =
            if record.version().is_rendered { packed::extras(record)?.screenshot } else { Default::default() };
        if screenshot.is_empty() {
            return Ok(());
        }
        self.add(
            &Wish::for_page(&Url::parse(&record.url).map_err(io::Error::other)?, "png"),
            record,
            "image/png",
            screenshot.into(),
        )
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Container::Zip(archive) = self.container else { return Ok(()) };
        archive.finish(self.manifest.file())
    }
}
