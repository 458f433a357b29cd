//! The fields that listings give to the pages that they link to.

use serde_json::{Map, Value};

/// Joins two JSON objects. Of two values for a field, any wins over null, and then the first as text.
pub fn merge(one: String, other: String) -> String {
    let [mut merged, other] = [one, other].map(|text| serde_json::from_str::<Map<_, _>>(&text).unwrap_or_default());
    for (name, value) in other {
        let kept = merged.entry(name).or_insert(Value::Null);
        *kept = std::cmp::min_by_key(kept.take(), value, |value| (value.is_null(), value.to_string()));
    }
    Value::from(merged).to_string()
}
