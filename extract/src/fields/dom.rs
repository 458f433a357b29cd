//! Builds a DOM within the [`limits`].

use html5ever::TokenizerResult;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{self, BufferQueue, TokenSink};
use scraper::Html;

use super::metered::MeteredBuilder;
use crate::limits::{self, Limit};
use crate::scanner::Tokenizer;

/// The parser spends its time on a tag's attributes before it lets the tag be seen. So our own tokenizer runs one tag
/// ahead to count them, steered by the parser so that the two cannot disagree on what is a tag.
pub(super) fn parse(page: &str) -> Result<Html, Limit> {
    let mut parser = Parser::new(page);
    let mut ahead = Tokenizer::new(page.as_bytes());
    while let Some(tag) = ahead.next_tag(|at| parser.allows_cdata_at(at)) {
        if tag.attributes().nth(limits::ATTRIBUTES).is_some() {
            return Err(Limit::Attributes);
        }
        parser.feed_up_to(ahead.position());
        parser.builder().check()?;
        if parser.builder().expects_raw_text() {
            ahead.raw_text(&tag);
        }
    }
    // A tag that the page cuts off adds nothing to the DOM, but may have any number of attributes.
    parser.feed_up_to(ahead.position());
    parser.tokenizer.end();
    parser.tokenizer.sink.finish()
}

pub(super) fn check_siblings(document: &Html) -> Result<(), Limit> {
    let siblings = document.tree.nodes().map(|parent| parent.children().count() as u64);
    let steps: u64 = siblings.map(|count| count * count / 2).sum();
    if steps > limits::DOM_STEPS { Err(Limit::Siblings) } else { Ok(()) }
}

struct Parser<'a> {
    page: &'a str,
    fed: usize,
    queue: BufferQueue,
    tokenizer: tokenizer::Tokenizer<MeteredBuilder>,
}

impl<'a> Parser<'a> {
    fn new(page: &'a str) -> Self {
        // The option would drop a U+FEFF from the start of every piece fed.
        let options = tokenizer::TokenizerOpts { discard_bom: false, ..Default::default() };
        let tokenizer = tokenizer::Tokenizer::new(MeteredBuilder::new(), options);
        Parser { page, fed: 0, queue: BufferQueue::default(), tokenizer }
    }

    fn builder(&self) -> &MeteredBuilder {
        &self.tokenizer.sink
    }

    fn feed_up_to(&mut self, end: usize) {
        self.queue.push_back(StrTendril::from_slice(&self.page[self.fed..end]));
        self.fed = end;
        // It pauses for scripts and encoding declarations.
        while !matches!(self.tokenizer.feed(&self.queue), TokenizerResult::Done) {}
    }

    fn allows_cdata_at(&mut self, at: usize) -> bool {
        self.feed_up_to(at);
        self.builder().adjusted_current_node_present_but_not_in_html_namespace()
    }
}
