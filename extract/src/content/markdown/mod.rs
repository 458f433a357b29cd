//! Writes content as GitHub Flavored Markdown.

mod escape;
mod inline;
mod page;
mod table;

use self::inline::{Inline, Mark};
use self::page::Page;
use self::table::Table;
use super::kind::Kind;
use super::survey::Survey;
use super::{Step, code};
use crate::dom::Node;
use crate::downloads;
use crate::limits::{self, Limit};
use crate::reader::{Reader, has_word};

/// The largest number that starts an item of a list in Markdown.
const LAST_NUMBER: u32 = 999_999_999;

pub(super) fn render<'d>(
    steps: impl Iterator<Item = Step<'d>>,
    survey: &Survey,
    reader: &Reader<'_>,
) -> Result<String, Limit> {
    let (page, inline) = (Page::new(reader), Inline::default());
    let mut writer = Writer { survey, reader, page, inline, lists: Vec::new(), heading: None, table: None };
    for step in steps {
        match step {
            Step::Text(text) => writer.inline.text(text),
            Step::Open(node, kind) => writer.open(node, kind)?,
            Step::Close(node, kind) => writer.close(node, kind)?,
            Step::Gap => writer.end_block()?,
            Step::Listing(node) => writer.listing(node)?,
        }
        if writer.inline.len() > limits::OUTPUT {
            return Err(Limit::Output);
        }
    }
    writer.end_block()?;
    Ok(writer.page.finish())
}

struct Writer<'w, 'd> {
    survey: &'w Survey,
    reader: &'w Reader<'w>,
    page: Page<'w>,
    inline: Inline,
    /// The number of the next item in each open list, or `None` for bullets.
    lists: Vec<Option<u32>>,
    heading: Option<(Node<'d>, u8)>,
    table: Option<Table<'d>>,
}

impl<'d> Writer<'_, 'd> {
    fn open(&mut self, node: Node<'d>, kind: Kind) -> Result<(), Limit> {
        if kind.is_block() {
            self.end_block()?;
        }
        let element = node.index();
        match kind {
            Kind::Strong => self.inline.begin(Mark::Emphasis("**"), element),
            Kind::Emphasis => self.inline.begin(Mark::Emphasis("*"), element),
            Kind::Struck => self.inline.begin(Mark::Emphasis("~~"), element),
            Kind::Code => self.inline.begin(Mark::Code, element),
            Kind::Term if has_word(node, "class", &["sig"]) => self.inline.begin(Mark::Code, element),
            Kind::Term => self.inline.begin(Mark::Emphasis("**"), element),
            Kind::Link => self.link(node)?,
            Kind::Image => self.image(node)?,
            Kind::Break if self.heading.is_some() => self.inline.space(),
            Kind::Break if self.inline.line_break() => self.end_block()?,
            _ if self.heading.is_some() || self.in_cell() => {}
            Kind::Row | Kind::Cell => match &mut self.table {
                Some(table) if kind == Kind::Row => table.start_row(node),
                Some(table) => table.cell = Some(node),
                None => {}
            },
            _ if self.table.is_some() => {}
            Kind::Table => self.table = Table::of_data(node, self.survey),
            Kind::Heading(level) => self.heading = Some((node, level)),
            Kind::Rule if !self.page.is_empty() => self.page.block(["***"])?,
            Kind::Quote => self.page.enter(element, "> ".to_owned()),
            Kind::List => {
                let start = (node.name() == "ol").then(|| number(node, "start").unwrap_or(1));
                self.page.start_list(start.is_none_or(|start| start == 1));
                self.lists.push(start);
            }
            Kind::Item => {
                let marker = self.lists.last_mut().and_then(Option::as_mut).map_or("- ".to_owned(), |next| {
                    let number = number(node, "value").unwrap_or(*next).min(LAST_NUMBER);
                    *next = number + 1;
                    format!("{number}. ")
                });
                self.page.enter(element, marker);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, node: Node<'d>, kind: Kind) -> Result<(), Limit> {
        self.inline.end(node.index());
        if let Some((_, level)) = self.heading.take_if(|(heading, _)| *heading == node) {
            return self.write_heading(level);
        }
        if let Some(table) = self.table.as_mut().filter(|table| table.cell == Some(node)) {
            let text = self.inline.take();
            table.add_cell(node, &text);
            table.cell = None;
            return self.reader.keep(text.len());
        }
        if kind.is_block() {
            self.end_block()?;
            self.page.leave(node.index());
        }
        if let Some(mut table) = self.table.take_if(|table| table.node == node) {
            let listings = std::mem::take(&mut table.listings);
            self.page.block(table.lines())?;
            return listings.into_iter().try_for_each(|listing| self.listing(listing));
        }
        if kind == Kind::List && self.heading.is_none() && self.table.is_none() {
            self.lists.pop();
            self.page.start_list(true);
        }
        Ok(())
    }

    fn in_cell(&self) -> bool {
        self.table.as_ref().is_some_and(|table| table.cell.is_some())
    }

    /// A heading and a cell are one line, whatever blocks they hold.
    fn end_block(&mut self) -> Result<(), Limit> {
        if self.heading.is_some() {
            self.inline.space();
        } else if self.in_cell() {
            self.inline.line_break();
        } else if self.inline.len() > 0 {
            let text = self.inline.take();
            if !text.contains('\n') && escape::block_marker(&text).is_none() {
                return self.page.block([text]);
            }
            let last = text.matches('\n').count();
            return self.page.block(text.split('\n').enumerate().map(|(index, line)| {
                let (before, after) = escape::block_marker(line).map_or((line, ""), |at| line.split_at(at));
                [before, if after.is_empty() { "" } else { "\\" }, after, if index < last { "  " } else { "" }].concat()
            }));
        }
        Ok(())
    }

    fn write_heading(&mut self, level: u8) -> Result<(), Limit> {
        let mut text = self.inline.take();
        // Signs that end the line would be taken for a closing marker.
        let before = text.trim_end_matches('#');
        if before.len() < text.len() && (before.is_empty() || before.ends_with(' ')) {
            text.insert(before.len(), '\\');
        }
        self.page.block((!text.is_empty()).then(|| format!("{} {text}", "#".repeat(level.into()))))
    }

    fn listing(&mut self, node: Node<'d>) -> Result<(), Limit> {
        self.end_block()?;
        let source = code::source(node);
        if self.heading.is_some() || self.in_cell() {
            self.inline.begin(Mark::Code, node.index());
            for line in source.lines() {
                self.inline.text(line);
                self.end_block()?;
            }
            self.inline.end(node.index());
            self.table.iter_mut().for_each(|table| table.listings.push(node));
        } else if !source.is_empty() {
            let fence = escape::fence(&source, 3);
            let opening = fence.clone() + &code::language(node).unwrap_or_default();
            self.page.block([&*opening].into_iter().chain(source.split('\n')).chain([&*fence]))?;
        }
        Ok(())
    }

    fn link(&mut self, node: Node<'_>) -> Result<(), Limit> {
        let href = node.attribute("href").unwrap_or_default();
        // A heading often links to itself.
        if !(self.heading.is_some() && href.starts_with('#'))
            && let Some(destination) = self.resolve(&href, &["http", "https", "mailto", "tel", "ftp"])?
        {
            self.inline.begin(Mark::Link(destination.into()), node.index());
        }
        Ok(())
    }

    fn image(&mut self, node: Node<'_>) -> Result<(), Limit> {
        if number(node, "width").is_some_and(|pixels| pixels <= 1) {
            return Ok(());
        }
        if let Some(source) = downloads::image(node)?
            && let Some(destination) = self.resolve(&source, &["http", "https"])?
        {
            self.inline.image(&node.attribute("alt").unwrap_or_default(), &destination);
        }
        Ok(())
    }

    fn resolve(&self, reference: &str, schemes: &[&str]) -> Result<Option<String>, Limit> {
        let url = self.reader.url(reference)?.filter(|url| schemes.contains(&url.scheme()));
        Ok(url.map(|mut url| {
            // A relative link would inherit the credentials of the page's own URL.
            let _ = (url.set_password(None), url.set_username(""));
            escape::destination(url.as_str())
        }))
    }
}

fn number(node: Node<'_>, attribute: &str) -> Option<u32> {
    node.attribute(attribute)?.trim().parse().ok()
}
