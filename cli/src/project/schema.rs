//! The project file's JSON Schema, made from the flags and from the types of its rules.

use clap::{Arg, Command};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use trawlnet_extract::Recipe;

use super::{
    keys::flags,
    value::{is_switch, takes_several},
};
use crate::options::StepOptions;

/// In draft 7, which editors' TOML support reads.
pub fn schema(crawl: &Command) -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let step = json!({"anyOf": [{"type": "string"}, generator.subschema_for::<StepOptions>()]});
    let mut schema = generator.into_root_schema_for::<Recipe>().to_value();
    let mut keys = Map::from_iter(flags(crawl).map(|(key, flag)| (key, of_flag(flag))));
    keys["seeds"]["description"] = "Where to start: a list of URLs, or the path of a file of them".into();
    keys["step"]["anyOf"] = json!([step, {"type": "array", "items": step}]);
    keys["render"]["enum"].as_array_mut().expect("it has choices").extend([true, false].map(Value::from));
    keys["dashboard"]["type"] = json!(["boolean", "number", "string"]);
    keys.insert("$schema".into(), json!({"type": "string"}));
    for (key, mut of_recipe) in schema["properties"].as_object().cloned().unwrap_or_default() {
        if let Some(of_flag) = keys.get(&key) {
            of_recipe["description"] = of_flag["description"].clone();
        }
        keys.insert(key, of_recipe);
    }
    schema["title"] = "trawlnet project".into();
    schema["description"] = "Any flag of `trawlnet crawl`, and rules for fields, links and downloads".into();
    schema["properties"] = keys.into();
    schema["additionalProperties"] = false.into();
    schema
}

fn of_flag(flag: &Arg) -> Value {
    let choices = Vec::from_iter(flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()));
    let one = match flag.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
        _ if is_switch(flag) => json!({"type": "boolean"}),
        _ if !choices.is_empty() => json!({"enum": choices}),
        Some("N") => json!({"type": "number", "minimum": 0}),
        Some("TIME" | "[GLOB=]TIME" | "SIZE" | "STATUS" | "COLUMN") => json!({"type": ["string", "number"]}),
        _ => json!({"type": "string"}),
    };
    let mut schema = if takes_several(flag) { json!({"anyOf": [one, {"type": "array", "items": one}]}) } else { one };
    schema["description"] = flag.get_help().map(ToString::to_string).unwrap_or_default().into();
    schema
}
