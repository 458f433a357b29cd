//! A rule's `render`, which is a truth value or a word.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Render {
    Off,
    Always,
    Auto,
}

impl TryFrom<Value> for Render {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), value.as_str()) {
            (Some(false), _) | (_, Some("off")) => Ok(Self::Off),
            (Some(true), _) | (_, Some("always")) => Ok(Self::Always),
            (_, Some("auto")) => Ok(Self::Auto),
            _ => Err("`render` is true, false or \"auto\""),
        }
    }
}

impl From<Render> for Value {
    fn from(render: Render) -> Self {
        json!(["off", "always", "auto"][render as usize])
    }
}

impl JsonSchema for Render {
    fn schema_name() -> Cow<'static, str> {
        "Render".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": [true, false, "auto", "always", "off"]})
    }
}
