//! Bytes on their way to a file, compressed or not.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};

/// What a sink gathers before it writes.
pub const BUFFER_BYTES: usize = 256 << 10;
/// Below the default, so that compression keeps up with reading the store.
pub const DEFLATE_LEVEL: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Plain,
    Gzip,
    Zstd,
}

type Writer = Box<dyn Write + Send>;

pub enum Stream {
    Plain(Writer),
    Gzip(Box<GzEncoder<Writer>>),
    Zstd(zstd::Encoder<'static, Writer>),
}

impl Stream {
    pub fn new(codec: Codec, writer: impl Write + Send + 'static) -> io::Result<Self> {
        let writer: Writer = Box::new(writer);
        Ok(match codec {
            Codec::Plain => Self::Plain(writer),
            Codec::Gzip => Self::Gzip(Box::new(GzEncoder::new(writer, Compression::new(DEFLATE_LEVEL)))),
            Codec::Zstd => {
                let mut encoder = zstd::Encoder::new(writer, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Self::Zstd(encoder)
            }
        })
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut writer) => writer.flush(),
            Self::Gzip(encoder) => encoder.finish()?.flush(),
            Self::Zstd(encoder) => encoder.finish()?.flush(),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(writer) => writer.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    /// Encoders are not flushed: a live crawl would end a block after nearly every record.
    fn flush(&mut self) -> io::Result<()> {
        if let Self::Plain(writer) = self { writer.flush() } else { Ok(()) }
    }
}
