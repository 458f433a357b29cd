//! Sitemaps and feeds, which are parsed as they arrive, under a limit of their own.

use std::io::{self, BufRead, BufReader, Read};

use bytes::{Buf, Bytes};
use http::HeaderMap;
use tokio::sync::mpsc;
use trawlnet_extract::listing::{Format, MAX_BYTES, SEARCH_BYTES, SNIFF_BYTES};
use trawlnet_proto::{Answer, Failure, Frontier, Leads, Listing, Purpose};
use trawlnet_shared::packed;
use url::Url;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{body, download::Download, failure, turns::Turns, version};

/// A listing that is larger has a thread wait for the rest of it.
const READ_AHEAD_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 4;

/// The kinds of listing that a crawl follows.
#[derive(Clone, Copy)]
pub struct Listings {
    sitemaps: bool,
    feeds: bool,
}

impl Listings {
    pub fn of(frontier: &Frontier) -> Self {
        Self { sitemaps: frontier.follow_sitemaps, feeds: frontier.follow_feeds }
    }

    pub fn are_followed(self) -> bool {
        self.sitemaps || self.feeds
    }

    /// Any text may start with a URL, so a linked one is no sitemap. A feed may stand in for one.
    pub fn format_of(self, start: &[u8], purpose: Purpose) -> Option<Format> {
        let is_named = purpose.may_be_listing();
        let found = Format::of(start).or_else(|| (purpose == Purpose::Sitemap).then(|| Format::search(start))?);
        found.filter(|&format| match format.is_feed() {
            true => self.feeds || self.sitemaps && is_named,
            false => self.sitemaps && (is_named || format != Format::Text),
        })
    }

    /// Reads as much of the body as it takes to tell.
    pub async fn sniff(self, download: &mut Download<'_>, purpose: Purpose) -> Result<Option<Format>, Failure> {
        // Brotli and zstd may give nothing until a large block is whole.
        for enough in [if purpose == Purpose::Sitemap { SEARCH_BYTES } else { 2 * SNIFF_BYTES }, READ_AHEAD_BYTES] {
            download.read_up_to(enough).await?;
            let start = body::decode(&download.so_far(), &download.response.head.headers, SEARCH_BYTES, false)?;
            if !start.is_empty() {
                return Ok(self.format_of(&start, purpose));
            }
        }
        Ok(None)
    }
}

/// The body is kept if it has at most `keep_up_to` bytes.
pub async fn read(
    download: &mut Download<'_>,
    format: Format,
    keep_up_to: usize,
    answer: Answer,
    turns: &Turns,
) -> Result<Answer, Failure> {
    download.read_up_to(READ_AHEAD_BYTES).await?;
    let turns = if download.is_whole { &turns.cores } else { &turns.streams };
    let turn = download.wait_for(turns.clone().acquire_owned()).await;
    let (chunks, rest) = mpsc::channel(CHUNKS_AHEAD);
    let arriving = Arriving { chunk: download.take(), rest };
    let (url, headers) = (download.response.url.clone(), download.response.head.headers.clone());
    let parsing =
        tokio::task::spawn_blocking(move || (parse(arriving, format, (&url, &headers), keep_up_to, answer), turn).0);
    while !download.is_whole
        && let Some(chunk) = download.next_chunk().await?
        && download.wait_for(chunks.send(chunk)).await.is_ok()
    {}
    drop(chunks);
    parsing.await.unwrap_or_else(|_| Err(failure::crashed()))
}

fn parse(
    encoded: Arriving,
    format: Format,
    (url, headers): (&Url, &HeaderMap),
    keep_up_to: usize,
    answer: Answer,
) -> Result<Answer, Failure> {
    let source = body::decoder(encoded, headers).map_err(|error| body::damaged(headers, &error))?;
    let (source, digest) = (source.take(MAX_BYTES as u64 + 1), Xxh3::with_seed(version::seed_of_digest(&answer)));
    let mut tap = Tap { source, size: 0, digest, kept: Vec::new(), keep_up_to, error: None };
    let mut answer = with_entries(answer, BufReader::new(&mut tap), format, url)?;
    answer.version_mut().digest = Some(tap.digest.digest());
    match tap.error {
        Some(error) => Err(body::damaged(headers, &error)),
        None if tap.size > MAX_BYTES => Err(failure::listing_too_large()),
        None => Ok(Answer { size: Some(tap.size as u64), body: packed::pack_body(&tap.kept), ..answer }),
    }
}

pub fn with_entries(mut answer: Answer, body: impl BufRead, format: Format, url: &Url) -> Result<Answer, Failure> {
    let entries = format.entries(body, url, answer.content_type.as_deref()).map_err(failure::too_complex)?;
    let (entries, version) = (entries.ok_or_else(failure::listing_too_large)?, answer.version_mut());
    (version.gist, version.is_listing) = (Some(xxh3_64(entries.as_bytes())), true);
    let listing = if format == Format::SitemapIndex { Listing::Sitemaps } else { Listing::Pages };
    let leads = Leads {
        listing: listing.into(),
        entries: packed::pack_links(&entries),
        is_feed: format.is_feed(),
        ..Leads::default()
    };
    Ok(Answer { leads: Some(leads.into()), ..answer })
}

/// A body that another thread is still downloading.
struct Arriving {
    chunk: Bytes,
    rest: mpsc::Receiver<Bytes>,
}

impl BufRead for Arriving {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.is_empty()
            && let Some(next) = self.rest.blocking_recv()
        {
            self.chunk = next;
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.chunk.advance(count);
    }
}

impl Read for Arriving {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Notes what passes through it, which the parser does not.
struct Tap<R> {
    source: R,
    size: usize,
    digest: Xxh3,
    kept: Vec<u8>,
    keep_up_to: usize,
    error: Option<io::Error>,
}

impl<R: Read> Read for Tap<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer).map_err(|error| self.error.insert(error).kind())?;
        self.size += count;
        self.digest.update(&buffer[..count]);
        if self.size <= self.keep_up_to {
            self.kept.extend(&buffer[..count])
        } else {
            self.kept = Vec::new()
        }
        Ok(count)
    }
}
