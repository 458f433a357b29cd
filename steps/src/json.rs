//! Changes to fields and rows, which stay JSON text from extraction to the store.

use indexmap::IndexMap;
use serde_json::value::RawValue;

/// Gives an object the members of another, in place of those of the same name. What is no object counts as empty.
pub fn merge(object: &mut Option<String>, over: &str) {
    let members = |text| serde_json::from_str::<IndexMap<String, &RawValue>>(text).unwrap_or_default();
    let mut merged = members(object.as_deref().unwrap_or("{}"));
    merged.extend(members(over));
    *object = Some(serde_json::to_string(&merged).expect("every key is a string"));
}

/// What is between an array's brackets.
pub fn items(array: &str) -> &str {
    array.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or_default().trim()
}

/// Adds items, with commas between them, to an array without reading it.
pub fn append(array: &mut Option<String>, more: &str) {
    let array = array.get_or_insert_default();
    if items(array).is_empty() {
        *array = format!("[{more}]");
    } else if !more.is_empty() {
        array.truncate(array.trim_end().len() - "]".len());
        array.extend([",", more, "]"]);
    }
}

/// How deeply arrays and objects are nested.
pub fn depth(json: &str) -> usize {
    let (mut depth, mut deepest, mut is_in_string, mut bytes) = (0_usize, 0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
