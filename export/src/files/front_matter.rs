//! The YAML that opens a Markdown file.

use trawlnet_proto::Record;

pub fn above(record: &Record, markdown: &str) -> String {
    format!("---\nurl: {}\ntitle: {}\n---\n\n{}\n", quoted(&record.url), quoted(record.title()), markdown.trim_end())
}

/// One line of YAML, in which a viewer that takes it for Markdown finds no tag and no link.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let is_markup = c == '<' || c == '(' && quoted.ends_with(']');
        if is_markup || c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            quoted += &format!("\\u{:04x}", u32::from(c));
        } else {
            quoted.extend(matches!(c, '"' | '\\').then_some('\\').into_iter().chain([c]));
        }
    }
    quoted + "\""
}
