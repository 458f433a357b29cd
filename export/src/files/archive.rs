//! A ZIP, whose files wait until there are enough for the cores to compress together.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
};

use trawlnet_proto::unix_ms;
use zip::{
    CompressionMethod, DateTime, ZipWriter,
    write::{PreparedZipFile, SimpleFileOptions},
};

use super::manifest;
use crate::{
    cores, media, rfc3339,
    stream::{BUFFER_BYTES, DEFLATE_LEVEL},
};

/// The most that waits.
const BATCH_BYTES: usize = 8 << 20;
const BATCH_FILES: usize = 1024;

pub struct Archive {
    zip: ZipWriter<BufWriter<File>>,
    waiting: Vec<(String, SimpleFileOptions, Vec<u8>)>,
    waiting_bytes: usize,
}

impl Archive {
    pub fn new(file: File) -> Self {
        Self {
            zip: ZipWriter::new(BufWriter::with_capacity(BUFFER_BYTES, file)),
            waiting: Vec::new(),
            waiting_bytes: 0,
        }
    }

    pub fn add(&mut self, name: String, unix_ms: i64, content: Vec<u8>) -> io::Result<()> {
        if self.waiting_bytes + content.len() > BATCH_BYTES || self.waiting.len() == BATCH_FILES {
            self.write_waiting()?;
        }
        let options = options(unix_ms, media::is_compressed(&content));
        if content.len() > BATCH_BYTES {
            self.zip.start_file(name, options)?;
            return self.zip.write_all(&content);
        }
        self.waiting_bytes += content.len();
        self.waiting.push((name, options, content));
        Ok(())
    }

    fn write_waiting(&mut self) -> io::Result<()> {
        let shares = cores::share(&self.waiting, |files| {
            Vec::from_iter(
                files.iter().map(|(name, options, content)| PreparedZipFile::from_data(name, *options, content)),
            )
        });
        self.waiting.clear();
        self.waiting_bytes = 0;
        Ok(shares.into_iter().flatten().try_for_each(|file| self.zip.add_prepared_file(file?))?)
    }

    pub fn finish(mut self, mut manifest: &File) -> io::Result<()> {
        self.write_waiting()?;
        // Bodies are bounded, so only this entry can need 64-bit sizes.
        let is_large = manifest.stream_position()? >= u64::from(u32::MAX / 2);
        self.zip.start_file(manifest::NAME, options(unix_ms(), false).large_file(is_large))?;
        manifest.rewind()?;
        io::copy(&mut manifest, &mut self.zip)?;
        self.zip.finish()?.flush()
    }
}

fn options(unix_ms: i64, is_compressed: bool) -> SimpleFileOptions {
    let options = SimpleFileOptions::default().last_modified_time(time(unix_ms).unwrap_or_default());
    match is_compressed {
        true => options.compression_method(CompressionMethod::Stored),
        false => options.compression_method(CompressionMethod::Deflated).compression_level(Some(DEFLATE_LEVEL.into())),
    }
}

/// In UTC, since a ZIP has no place for a zone.
fn time(unix_ms: i64) -> Option<DateTime> {
    let text = rfc3339(unix_ms);
    let [month, day, hour, minute, second] = [5, 8, 11, 14, 17].map(|at| text[at..at + 2].parse().ok());
    DateTime::from_date_and_time(text[..4].parse().ok()?, month?, day?, hour?, minute?, second?).ok()
}
