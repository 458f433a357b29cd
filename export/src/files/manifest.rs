//! `index.csv`, which says where each file came from, and which files are an export's.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use foldhash::HashSet;
use trawlnet_proto::Record;
use xxhash_rust::xxh3::xxh3_64;

use crate::csv::write_line;

pub const NAME: &str = "index.csv";
/// Left in any folder that someone has looked at.
const FILE_MANAGERS_OWN: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];
const HEADINGS: [&str; 6] = ["file", "url", "content_type", "size", "page", "row"];

pub struct Manifest(csv::Writer<File>);

impl Manifest {
    pub fn new(file: File) -> io::Result<Self> {
        let mut manifest = Self(csv::Writer::from_writer(file));
        manifest.write(HEADINGS).map(|()| manifest)
    }

    /// The page is the one that asked for the file, or else the one where its URL was found.
    pub fn add(&mut self, name: &str, record: &Record, content_type: &str, size: usize) -> io::Result<()> {
        let asked_by = record.note.as_ref().and_then(|note| note.asked_by.as_ref());
        let page = asked_by.map_or(record.parent(), |asked| &asked.url);
        let row = asked_by.filter(|asked| asked.row > 0).map(|asked| asked.row.to_string()).unwrap_or_default();
        self.write([name, &record.url, content_type, &size.to_string(), page, &row])
    }

    fn write(&mut self, cells: [&str; 6]) -> io::Result<()> {
        write_line(&mut self.0, cells)?;
        self.0.flush()
    }

    pub fn file(&self) -> &File {
        self.0.get_ref()
    }
}

/// The first thing in the folder that its manifest does not list as a file. Links are never listed, nor followed.
pub fn unlisted_file(folder: &Path) -> io::Result<Option<String>> {
    let listed = listed_in(&folder.join(NAME))?;
    let mut open = vec![(String::new(), fs::read_dir(folder)?)];
    while let Some((prefix, entries)) = open.last_mut() {
        let Some(entry) = entries.next().transpose()? else {
            open.pop();
            continue;
        };
        let (name, kind) = (format!("{prefix}{}", entry.file_name().display()), entry.file_type()?);
        if kind.is_dir() {
            open.push((name + "/", fs::read_dir(entry.path())?));
        } else if FILE_MANAGERS_OWN.iter().any(|&own| entry.file_name() == own) {
            continue;
        } else if !kind.is_file() || !listed.contains(&xxh3_64(name.as_bytes())) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Hashes of the names, its own among them. None if it is someone else's `index.csv`.
fn listed_in(manifest: &Path) -> io::Result<HashSet<u64>> {
    let mut listed = HashSet::default();
    if manifest.is_file() {
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_path(manifest)?;
        // It is empty from the claim until the output begins.
        if *reader.byte_headers()? == HEADINGS[..] || manifest.metadata()?.len() == 0 {
            listed.insert(xxh3_64(NAME.as_bytes()));
            for line in reader.byte_records() {
                listed.extend(line?.get(0).map(xxh3_64));
            }
        }
    }
    Ok(listed)
}
