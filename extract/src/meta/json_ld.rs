//! JSON-LD as pages write it, which is often not quite JSON.

use serde_json::value::RawValue;

/// Well short of the depth at which JSON readers give up.
const MOST_LEVELS: usize = 100;

pub(super) fn is_its_type(media: &str) -> bool {
    media.split(';').next().is_some_and(|essence| essence.trim().eq_ignore_ascii_case("application/ld+json"))
}

/// The objects in a script, each as JSON on one line, as far as the script can be read.
pub(super) fn objects(mut script: &str) -> Vec<String> {
    let mut objects = Vec::new();
    while let Some(json) = next_value(&mut script) {
        let list = if json.starts_with('[') { json } else { format!("[{json}]") };
        let Ok(values) = serde_json::from_str::<Vec<&RawValue>>(&list) else { break };
        objects.extend(values.iter().map(|value| value.get()).filter(|json| json.starts_with('{')).map(str::to_owned));
    }
    objects
}

/// Takes the next object or array, without wrappers, comments, white space or trailing commas.
fn next_value(rest: &mut &str) -> Option<String> {
    let (mut json, mut depth) = (String::new(), 0);
    loop {
        if let Some(after) = rest.strip_prefix("<![CDATA[") {
            *rest = after;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            *rest = comment.split_once("*/")?.1;
        } else if let Some(comment) = rest.strip_prefix("//").filter(|it| !it.trim_start().starts_with("<![CDATA[")) {
            *rest = comment.split_once('\n')?.1;
        } else {
            match take(rest)? {
                opening @ ('{' | '[') if depth < MOST_LEVELS => {
                    json.push(opening);
                    depth += 1;
                }
                '{' | '[' => return None,
                other if depth == 0 || other.is_whitespace() => {}
                closing @ ('}' | ']') => {
                    json.truncate(json.trim_end_matches(',').len());
                    json.push(closing);
                    depth -= 1;
                    if depth == 0 {
                        return Some(json);
                    }
                }
                '"' => copy_string(rest, &mut json)?,
                other => json.push(other),
            }
        }
    }
}

/// Copies a string whose opening quote has been taken, and mends its control characters and escapes.
fn copy_string(rest: &mut &str, json: &mut String) -> Option<()> {
    json.push('"');
    loop {
        match take(rest)? {
            '"' => break,
            '\\' => copy_escape(rest, json),
            control @ ..' ' => json.push_str(&format!("\\u{:04x}", u32::from(control))),
            other => json.push(other),
        }
    }
    json.push('"');
    Some(())
}

fn copy_escape(rest: &mut &str, json: &mut String) {
    let unit = |text: &str| {
        let hex = text.strip_prefix('u')?.get(..4).filter(|hex| !hex.starts_with('+'))?;
        u16::from_str_radix(hex, 16).ok()
    };
    let length = match unit(rest) {
        Some(0xD800..0xDC00) if matches!(rest[5..].strip_prefix('\\').and_then(unit), Some(0xDC00..0xE000)) => 11,
        // Half a pair is left where a description was cut short.
        Some(0xD800..0xE000) => {
            *rest = &rest[5..];
            return json.push(char::REPLACEMENT_CHARACTER);
        }
        Some(_) => 5,
        None if rest.starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) => 1,
        None if rest.starts_with('\'') => return,
        None => return json.push_str("\\\\"),
    };
    json.extend(["\\", &rest[..length]]);
    *rest = &rest[length..];
}

fn take(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next();
    *rest = characters.as_str();
    first
}
