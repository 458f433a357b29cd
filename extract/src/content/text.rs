//! Writes content as plain text.

use super::kind::Kind;
use super::{Step, code};

/// What sets a piece of text apart from the one before it. The widest that is asked for wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Cell,
    Line,
    Paragraph,
}

pub(super) fn render<'d>(steps: impl Iterator<Item = Step<'d>>) -> String {
    let mut out = String::new();
    let mut gap = Gap::None;
    let mut write = |gap: &mut Gap, text: &str| {
        if !text.is_empty() {
            let gap = ["", " ", "\t", "\n", "\n\n"][std::mem::take(gap) as usize];
            out.extend([if out.is_empty() { "" } else { gap }, text]);
        }
    };
    for step in steps {
        match step {
            Step::Text(text) => {
                for (index, word) in text.split(char::is_whitespace).enumerate() {
                    gap = gap.max(if index > 0 { Gap::Space } else { Gap::None });
                    write(&mut gap, word);
                }
            }
            Step::Listing(node) => {
                write(&mut Gap::Paragraph, &code::source(node));
                gap = Gap::Paragraph;
            }
            Step::Open(_, Kind::Break) => gap = if gap >= Gap::Line { Gap::Paragraph } else { Gap::Line },
            Step::Open(_, kind) | Step::Close(_, kind) => {
                gap = gap.max(match kind {
                    Kind::Cell => Gap::Cell,
                    Kind::Item | Kind::Row | Kind::Term => Gap::Line,
                    _ if kind.is_block() => Gap::Paragraph,
                    _ => Gap::None,
                });
            }
            Step::Gap => gap = Gap::Paragraph,
        }
    }
    out
}
