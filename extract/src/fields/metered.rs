//! A tree builder that adds up its work, and stops building at the [`limits`].
//!
//! The standard's tree construction may search all open elements for each token, and clones misnested ones.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use ego_tree::NodeId;
use foldhash::HashSet;
use html5ever::local_name;
use html5ever::tokenizer::{Tag, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts, TreeSink};
use scraper::{Html, HtmlTreeSink, Node};

use crate::limits::{self, Limit};

/// Counting the open elements takes as long as searching them, so it is done once in this many tags and nodes.
const CENSUS_INTERVAL: usize = 32;
/// The steps charged for copying and sorting one attribute.
const STEPS_PER_ATTRIBUTE: u64 = 16;
/// Names up to this length are stored inline, and never reach the parser's table of names.
const INLINE_NAME: usize = 7;

type Builder = TreeBuilder<NodeId, HtmlTreeSink>;

pub(super) struct MeteredBuilder {
    builder: Builder,
    meter: RefCell<Meter>,
    exceeded: Cell<Option<Limit>>,
    expects_raw_text: Cell<bool>,
}

impl MeteredBuilder {
    pub fn new() -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
        MeteredBuilder {
            builder: TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), options),
            meter: RefCell::default(),
            exceeded: Cell::new(None),
            expects_raw_text: Cell::new(false),
        }
    }

    /// Whether the last token opened an element that holds raw text.
    pub fn expects_raw_text(&self) -> bool {
        self.expects_raw_text.get()
    }

    pub fn check(&self) -> Result<(), Limit> {
        self.exceeded.get().map_or(Ok(()), Err)
    }

    pub fn finish(self) -> Result<Html, Limit> {
        self.check().map(|()| self.builder.sink.finish())
    }
}

impl TokenSink for MeteredBuilder {
    type Handle = NodeId;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<NodeId> {
        if self.exceeded.get().is_some() {
            return TokenSinkResult::Continue;
        }
        let mut meter = self.meter.borrow_mut();
        meter.charge_token(&token);
        let result = self.builder.process_token(token, line);
        meter.charge_new_nodes(&self.builder);
        self.exceeded.set(meter.exceeded());
        self.expects_raw_text.set(matches!(result, TokenSinkResult::RawData(_) | TokenSinkResult::Plaintext));
        result
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Meter {
    steps: u64,
    nodes: usize,
    attributes: usize,
    /// Repeated `html` and `body` tags add their attributes to the first.
    merged_attributes: usize,
    name_hashes: HashSet<u64>,
    open: OpenElements,
    since_census: usize,
}

impl Meter {
    fn charge_token(&mut self, token: &Token) {
        match token {
            Token::TagToken(tag) => self.charge_tag(tag),
            Token::CommentToken(_) => self.steps += self.open.all,
            // Text makes the builder check that the formatting elements are still open.
            Token::CharacterTokens(_) if self.open.formatting > 0 => self.steps += self.open.all,
            _ => {}
        }
    }

    fn charge_tag(&mut self, tag: &Tag) {
        self.since_census += 1;
        self.steps += self.open.all;
        // A formatting element is compared, attribute by attribute, with those still open.
        if is_formatting(&tag.name) {
            let compared = self.open.formatting_attributes + self.open.formatting * tag.attrs.len() as u64;
            self.steps += STEPS_PER_ATTRIBUTE * compared;
        }
        if matches!(tag.name, local_name!("html") | local_name!("body")) {
            self.merged_attributes += tag.attrs.len();
        }
        self.note_name(&tag.name);
        for attribute in &tag.attrs {
            self.note_name(&attribute.name.local);
            if attribute.name.local == local_name!("class") {
                attribute.value.split_ascii_whitespace().for_each(|class| self.note_name(class));
            }
        }
    }

    fn note_name(&mut self, name: &str) {
        if name.len() > INLINE_NAME {
            self.name_hashes.insert(self.name_hashes.hasher().hash_one(name));
        }
    }

    fn charge_new_nodes(&mut self, builder: &Builder) {
        let document = builder.sink.0.borrow();
        let nodes = document.tree.values();
        let added = nodes.len() - self.nodes;
        let elements = nodes.rev().take(added).filter_map(Node::as_element);
        self.attributes += elements.map(|element| element.attrs.len()).sum::<usize>();
        self.nodes += added;
        self.since_census += added;
        if self.since_census >= CENSUS_INTERVAL {
            let census = Census { document: &document, open: Cell::default() };
            builder.trace_handles(&census);
            self.open = census.open.get();
            self.since_census = 0;
        }
    }

    fn exceeded(&self) -> Option<Limit> {
        if self.nodes + self.attributes > limits::DOM_SIZE {
            Some(Limit::DomSize)
        } else if self.steps > limits::DOM_STEPS {
            Some(Limit::Nesting)
        } else if self.merged_attributes > 10 * limits::ATTRIBUTES {
            Some(Limit::Attributes)
        } else {
            (self.name_hashes.len() > limits::NAMES).then_some(Limit::Names)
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
        if let Some(element) = element.filter(|element| is_formatting(element.name())) {
            open.formatting += 1;
            open.formatting_attributes += element.attrs.len() as u64;
        }
        self.open.set(open);
    }
}

fn is_formatting(name: &str) -> bool {
    matches!(
        name,
        "a" | "b" | "big" | "code" | "em" | "font" | "i" | "nobr" | "s" | "small" | "strike" | "strong" | "tt" | "u"
    )
}
