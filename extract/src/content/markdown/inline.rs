//! Builds the text of one paragraph, heading or cell.
//!
//! A mark is opened only when text comes that has it, and closed only when text comes that lacks it. So no mark is
//! empty or has white space at its edge, and equal neighbours join.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;
use std::rc::Rc;

use super::escape;

#[derive(Clone, PartialEq)]
pub(super) enum Mark {
    Link(Rc<str>),
    Emphasis(&'static str),
    Code,
}

#[derive(Default)]
pub(super) struct Inline {
    /// The marks of the open elements, outermost first and one of a kind, each with its element's index.
    wanted: Vec<(Mark, usize)>,
    /// The marks that the last text had, and where in `line` each began.
    open: Vec<(Mark, usize)>,
    line: String,
    /// Whether Markdown can express these depends on the characters around them, so they go in last.
    emphases: Vec<(Range<usize>, &'static str)>,
    /// What is owed before the next text: nothing, a space or a line break.
    gap: &'static str,
    /// The element that made the last text code is still open.
    code_goes_on: bool,
}

impl Inline {
    pub fn begin(&mut self, mark: Mark, element: usize) {
        let is_like = |other: &Mark| matches!((other, &mark), (Mark::Link(_), Mark::Link(_))) || *other == mark;
        let in_code = self.wanted.last().is_some_and(|(last, _)| *last == Mark::Code);
        if self.wanted.iter().any(|(other, _)| is_like(other)) || in_code && matches!(mark, Mark::Emphasis(_)) {
            return;
        }
        // Code holds no markup, so a link within it goes around it.
        self.wanted.insert(self.wanted.len() - usize::from(in_code), (mark, element));
    }

    pub fn end(&mut self, element: usize) {
        self.code_goes_on &= !self.wanted.contains(&(Mark::Code, element));
        self.wanted.retain(|&(_, owner)| owner != element);
    }

    pub fn text(&mut self, text: &str) {
        if text.starts_with(char::is_whitespace) {
            self.space();
        }
        let words = single_spaced(text);
        if !words.is_empty() {
            self.apply_marks(self.wanted.len());
            if self.has(|mark| *mark == Mark::Code) {
                self.line.push_str(&words);
                self.code_goes_on = true;
            } else {
                let starts_line = self.line.is_empty() || self.line.ends_with('\n');
                let in_link = self.has(|mark| matches!(mark, Mark::Link(_)));
                // It could start a link's definition, a footnote or a task.
                if starts_line && !in_link && words.starts_with('[') {
                    self.line.push('\\');
                }
                escape::push_text(&mut self.line, &words, in_link);
            }
            if text.ends_with(char::is_whitespace) {
                self.space();
            }
        }
    }

    pub fn image(&mut self, description: &str, destination: &str) {
        self.apply_marks(self.wanted.iter().take_while(|(mark, _)| *mark != Mark::Code).count());
        self.line.push_str("![");
        escape::push_text(&mut self.line, &single_spaced(description), true);
        self.line.extend(["](", destination, ")"]);
    }

    pub fn space(&mut self) {
        if self.gap.is_empty() {
            self.gap = " ";
        }
    }

    /// Returns whether one was owed already.
    pub fn line_break(&mut self) -> bool {
        mem::replace(&mut self.gap, "\n") == "\n"
    }

    pub fn len(&self) -> usize {
        self.line.len()
    }

    /// The text so far. The marks of elements that are still open go on in the next.
    pub fn take(&mut self) -> String {
        self.close_marks(0);
        // The line keeps its room, which would otherwise grow anew for each block.
        let text = match mem::take(&mut self.emphases) {
            none if none.is_empty() => self.line.clone(),
            emphases => emphasize(&self.line, emphases),
        };
        self.line.clear();
        text
    }

    fn has(&self, test: impl Fn(&Mark) -> bool) -> bool {
        self.open.iter().any(|(mark, _)| test(mark))
    }

    /// Brings the first `count` wanted marks into force.
    fn apply_marks(&mut self, count: usize) {
        let gap = mem::take(&mut self.gap);
        // Code that touches code is one span, whatever its emphasis, or their backticks would run together.
        let is_plain = |(mark, _): &&(Mark, usize)| !matches!(mark, Mark::Emphasis(_));
        let [open, wanted] =
            [&self.open, &self.wanted[..count]].map(|marks| marks.iter().filter(is_plain).map(|(mark, _)| mark));
        if gap.is_empty() && self.has(|mark| *mark == Mark::Code) && open.eq(wanted) {
            return;
        }
        let goes_on = |((open, _), (wanted, _)): &(&(Mark, usize), &(Mark, usize))| {
            open == wanted
                && match open {
                    Mark::Link(_) => true,
                    Mark::Emphasis(_) => gap != "\n",
                    Mark::Code => gap.is_empty() || gap == " " && self.code_goes_on,
                }
        };
        self.close_marks(self.open.iter().zip(&self.wanted[..count]).take_while(goes_on).count());
        if !self.line.is_empty() {
            self.line.push_str(gap);
        }
        for (mark, _) in &self.wanted[self.open.len()..count] {
            if matches!(mark, Mark::Link(_)) && self.line.ends_with('!') {
                self.line.insert(self.line.len() - 1, '\\');
                let end = self.line.len();
                let just_closed = self.emphases.iter_mut().rev().map(|(range, _)| &mut range.end);
                let just_opened = self.open.iter_mut().map(|(_, start)| start).filter(|start| **start == end - 1);
                just_closed.take_while(|at| **at == end - 1).chain(just_opened).for_each(|at| *at = end);
            }
            self.open.push((mark.clone(), self.line.len()));
            if matches!(mark, Mark::Link(_)) {
                self.line.push('[');
            }
        }
    }

    fn close_marks(&mut self, keep: usize) {
        for (mark, start) in self.open.drain(keep..).rev() {
            match mark {
                Mark::Link(destination) => self.line.extend(["](", &destination, ")"]),
                Mark::Emphasis(delimiter) => self.emphases.push((start..self.line.len(), delimiter)),
                Mark::Code => {
                    let code = self.line.split_off(start);
                    let fence = escape::fence(&code, 1);
                    let padding = if code.starts_with('`') || code.ends_with('`') { " " } else { "" };
                    self.line.extend([&fence, padding, &code, padding, &fence]);
                }
            }
        }
    }
}

/// The words with one space between each two, as most texts already have them.
fn single_spaced(text: &str) -> Cow<'_, str> {
    // How two spaces, and any other white space, begin in UTF-8. With no branch, many bytes are tested at once.
    let may_be_gap = |byte: u8, next: u8| {
        (byte < b' ')
            | ((byte == b' ') & (next == b' '))
            | ((byte == 0xC2) & (next <= 0xA0))
            | ((byte == 0xE1) & (next == 0x9A))
            | (((byte == 0xE2) | (byte == 0xE3)) & (next <= 0x81))
    };
    let text = text.trim();
    let pairs = text.as_bytes().iter().zip(text.as_bytes().get(1..).unwrap_or_default());
    if !pairs.fold(false, |found, (&byte, &next)| found | may_be_gap(byte, next)) {
        return text.into();
    }
    let mut words = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        words.extend([if words.is_empty() { "" } else { " " }, word]);
    }
    words.into()
}

/// Adds the delimiters that CommonMark's flanking rules will read as they are meant. The other text stays plain.
fn emphasize(line: &str, mut spans: Vec<(Range<usize>, &'static str)>) -> String {
    // Inner spans were closed first, and the sort is stable.
    spans.reverse();
    spans.sort_by_key(|(range, _)| range.start);
    let before = |at: usize| line[..at].chars().next_back().unwrap_or(' ');
    let after = |at: usize| line[at..].chars().next().unwrap_or(' ');
    let is_edge = |outside: char| {
        outside.is_whitespace() || outside.is_ascii_punctuation() || "，。、：；！？（）“”‘’—–…".contains(outside)
    };
    let mut out = String::with_capacity(line.len() + 4 * spans.len());
    let (mut written, mut last_end) = (0, None);
    let mut open: Vec<(Range<usize>, &str)> = Vec::new();
    for (range, delimiter) in spans.into_iter().chain([(line.len()..line.len(), "")]) {
        while let Some((closed, delimiter)) = open.pop_if(|(outer, _)| outer.end <= range.start) {
            out.extend([&line[written..closed.end], delimiter]);
            (written, last_end) = (closed.end, Some(closed.end));
        }
        let (left, right) = (before(range.start), after(range.end));
        let fits = match open.last() {
            None => {
                (is_edge(left) || after(range.start).is_alphanumeric())
                    && (is_edge(right) || before(range.end).is_alphanumeric())
            }
            // Within another, only a delimiter that cannot be taken for the other's is safe.
            Some((outer, _)) => (left.is_whitespace() || outer.start == range.start && is_edge(left)) && is_edge(right),
        };
        if fits && last_end != Some(range.start) {
            out.extend([&line[written..range.start], delimiter]);
            written = range.start;
            open.push((range, delimiter));
        }
    }
    out + &line[written..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_white_space_becomes_one_space() {
        for space in (char::MIN..=char::MAX).filter(|c| c.is_whitespace()) {
            for text in [format!("a{space}b"), format!("a {space}b"), format!("{space}a b{space}")] {
                assert_eq!(super::single_spaced(&text), "a b", "{space:?}");
            }
        }
    }
}
