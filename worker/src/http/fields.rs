//! The fields that a page turns out to have, once steps have had their say.

use serde_json::{Map, Value};
use trawlnet_extract::Page;
use trawlnet_proto::{Field, MAX_FIELDS};

type Object = Map<String, Value>;

/// Also returns whether any has a value.
pub fn found_in(page: &Page) -> (Vec<Field>, bool) {
    let own = page.fields.iter().flat_map(|json| serde_json::from_str::<Object>(json));
    let rows = page.rows.iter().flat_map(|json| serde_json::from_str::<Vec<Object>>(json)).flatten();
    let (mut fields, mut has_value) = (Vec::new(), false);
    for (object, is_of_rows) in own.map(|object| (object, false)).chain(rows.map(|row| (row, true))) {
        for (name, value) in object {
            let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            let is_untyped = items.iter().all(Value::is_null);
            let is_number = !is_untyped && items.iter().all(|item| item.is_number() || item.is_null());
            has_value |= !is_untyped;
            Field { name, is_number, is_untyped, is_list: value.is_array(), is_of_pages: !is_of_rows, is_of_rows }
                .join(&mut fields);
            fields.truncate(2 * MAX_FIELDS);
        }
    }
    (fields, has_value)
}
