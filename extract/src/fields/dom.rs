//! Builds a DOM within the [`limits`].
//!
//! The standard's tree construction may search all open elements for each tag, and cannot be interrupted. So the page
//! is fed to it a tag at a time, and the work is added up in between.

use std::cell::Cell;

use ego_tree::NodeId;
use html5ever::driver::{ParseOpts, Parser, parse_document};
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{Tracer, TreeBuilderOpts};
use scraper::node::Element;
use scraper::{Html, HtmlTreeSink, Node};

use crate::limits::{self, Limit};
use crate::scanner::Scanner;

/// Counting the open elements takes as long as a search of them, so it is not done for every tag.
const TAGS_BETWEEN_COUNTS: usize = 32;
/// The steps charged for copying and sorting one attribute.
const STEPS_PER_ATTRIBUTE: u64 = 4;

pub(super) fn parse(page: &str) -> Result<Html, Limit> {
    check_attributes(page)?;
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let sink = HtmlTreeSink::new(Html::new_document());
    let mut parser = parse_document(sink, ParseOpts { tree_builder, ..ParseOpts::default() });
    let mut meter = Meter::default();
    let mut start = 0;
    for end in memchr::memchr_iter(b'<', page.as_bytes()).chain([page.len()]) {
        parser.process(StrTendril::from_slice(&page[start..end]));
        meter.charge_tag(&parser)?;
        start = end;
    }
    Ok(parser.finish())
}

pub(super) fn check_siblings(document: &Html) -> Result<(), Limit> {
    let siblings = document.tree.nodes().map(|parent| parent.children().count() as u64);
    let steps: u64 = siblings.map(|count| count * count / 2).sum();
    if steps > limits::DOM_STEPS { Err(Limit::Siblings) } else { Ok(()) }
}

/// The parser's time goes on a tag's attributes before the tag can be seen, so they are counted beforehand.
fn check_attributes(page: &str) -> Result<(), Limit> {
    let mut scanner = Scanner::new(page.as_bytes());
    // Repeated `html` and `body` tags add their attributes to the first.
    let mut merged = 0;
    while let Some(tag) = scanner.next_tag() {
        let count = tag.attributes().count();
        if tag.opens("html") || tag.opens("body") {
            merged += count;
        }
        if count > limits::ATTRIBUTES || merged > 10 * limits::ATTRIBUTES {
            return Err(Limit::Attributes);
        }
    }
    Ok(())
}

#[derive(Default)]
struct Meter {
    tags: usize,
    nodes: usize,
    attributes: usize,
    steps: u64,
    open: OpenElements,
}

impl Meter {
    fn charge_tag(&mut self, parser: &Parser<HtmlTreeSink>) -> Result<(), Limit> {
        let builder = &parser.tokenizer.sink;
        let document = builder.sink.0.borrow();
        self.tags += 1;
        if self.tags.is_multiple_of(TAGS_BETWEEN_COUNTS) {
            let census = Census { document: &document, open: Cell::default() };
            builder.trace_handles(&census);
            self.open = census.open.get();
        }
        self.steps += self.open.all;

        let nodes = document.tree.values();
        let known = std::mem::replace(&mut self.nodes, nodes.len());
        for element in nodes.rev().take(self.nodes - known).filter_map(Node::as_element) {
            self.attributes += element.attrs.len();
            // A formatting element is compared, attribute by attribute, with those still open.
            if is_formatting(element) {
                let compared = self.open.formatting_attributes + self.open.formatting * element.attrs.len() as u64;
                self.steps += STEPS_PER_ATTRIBUTE * compared;
            }
        }

        if self.nodes + self.attributes > limits::DOM_SIZE {
            Err(Limit::DomSize)
        } else if self.steps > limits::DOM_STEPS {
            Err(Limit::Nesting)
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy, Default)]
struct OpenElements {
    all: u64,
    formatting: u64,
    formatting_attributes: u64,
}

struct Census<'a> {
    document: &'a Html,
    open: Cell<OpenElements>,
}

impl Tracer for Census<'_> {
    type Handle = NodeId;

    fn trace_handle(&self, id: &NodeId) {
        let mut open = self.open.get();
        open.all += 1;
        let element = self.document.tree.get(*id).and_then(|node| node.value().as_element());
        if let Some(element) = element.filter(|element| is_formatting(element)) {
            open.formatting += 1;
            open.formatting_attributes += element.attrs.len() as u64;
        }
        self.open.set(open);
    }
}

fn is_formatting(element: &Element) -> bool {
    matches!(
        element.name(),
        "a" | "b" | "big" | "code" | "em" | "font" | "i" | "nobr" | "s" | "small" | "strike" | "strong" | "tt" | "u"
    )
}
