//! Puts finished blocks on the page, within the lists and quotes around them.

use crate::limits::Limit;
use crate::reader::Reader;

/// Lists and quotes deeper than this are not indented further, so that a line's margin is bounded.
const DEPTH: usize = 12;

pub(super) struct Page<'r> {
    reader: &'r Reader<'r>,
    text: String,
    containers: Vec<Container>,
    /// The next block follows the last without a blank line.
    is_tight: bool,
}

struct Container {
    element: usize,
    /// What starts its first line: `> `, `- ` or a number.
    marker: String,
    has_begun: bool,
}

impl<'r> Page<'r> {
    pub fn new(reader: &'r Reader<'r>) -> Self {
        Page { reader, text: String::new(), containers: Vec::new(), is_tight: false }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn enter(&mut self, element: usize, marker: String) {
        if self.containers.len() < DEPTH {
            self.containers.push(Container { element, marker, has_begun: false });
        }
    }

    pub fn leave(&mut self, element: usize) {
        if let Some(left) = self.containers.pop_if(|container| container.element == element) {
            self.is_tight |= left.has_begun && left.marker != "> ";
        }
    }

    /// A list that starts within an item follows its text directly, where Markdown allows that.
    pub fn start_list(&mut self, may_interrupt: bool) {
        self.is_tight = may_interrupt && self.containers.last().is_some_and(|outer| outer.marker != "> ");
    }

    pub fn block(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Limit> {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_none() {
            return Ok(());
        }
        let begun = self.containers.iter().take_while(|container| container.has_begun).count();
        let starts_item = self.containers.get(begun).is_some_and(|container| container.marker != "> ");
        if !(self.text.is_empty() || self.is_tight && starts_item) {
            self.line(begun, "")?;
        }
        self.is_tight = false;
        for line in lines {
            self.line(self.containers.len(), line.as_ref())?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> String {
        self.text.pop();
        self.text
    }

    fn line(&mut self, depth: usize, line: &str) -> Result<(), Limit> {
        let start = self.text.len();
        for container in &mut self.containers[..depth] {
            if std::mem::replace(&mut container.has_begun, true) && container.marker != "> " {
                self.text.extend(container.marker.chars().map(|_| ' '));
            } else {
                self.text.push_str(&container.marker);
            }
        }
        if line.is_empty() {
            self.text.truncate(self.text.trim_end_matches(' ').len());
        }
        self.text.extend([line, "\n"]);
        self.reader.keep(self.text.len() - start)
    }
}
