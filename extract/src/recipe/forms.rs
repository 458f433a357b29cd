//! The forms that a recipe's values take in a project file.
//!
//! These are visitors rather than serde's untagged enums, which lose an error's message and position.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A language in which a string is written.
pub(crate) trait Syntax: Sized {
    const EXPECTED: &str;

    fn compile(text: &str) -> Result<Self, String>;
}

/// A string that is compiled as it is read.
#[derive(Clone, Debug)]
pub(crate) struct Written<T> {
    text: String,
    compiled: T,
}

impl<T: Syntax> FromStr for Written<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Written { text: text.to_owned(), compiled: T::compile(text)? })
    }
}

impl<T> Deref for Written<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.compiled
    }
}

impl<T> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de, T: Syntax> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Compiler<T>(PhantomData<T>);

        impl<T: Syntax> Visitor<'_> for Compiler<T> {
            type Value = Written<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(T::EXPECTED)
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Written<T>, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Compiler(PhantomData))
    }
}

impl<T> JsonSchema for Written<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// A table for which a selector alone may stand.
pub(super) trait Table: DeserializeOwned + JsonSchema {
    fn from_selector(selector: &str) -> Result<Self, String>;

    /// Finds the mistakes that span its keys.
    fn check(&self) -> Result<(), &'static str>;
}

pub(super) fn selector_or_table<'de, D: Deserializer<'de>, T: Table>(deserializer: D) -> Result<T, D::Error> {
    struct Either<T>(PhantomData<T>);

    impl<'de, T: Table> Visitor<'de> for Either<T> {
        type Value = T;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a selector, or a table with `css` or `xpath`")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            T::from_selector(text).map_err(E::custom)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            let table = T::deserialize(MapAccessDeserializer::new(map))?;
            table.check().map_err(Error::custom)?;
            Ok(table)
        }
    }
    deserializer.deserialize_any(Either(PhantomData))
}

pub(super) fn selector_or_table_schema<T: Table>(generator: &mut SchemaGenerator) -> Schema {
    let mut table = T::json_schema(generator);
    table.insert("oneOf".into(), serde_json::json!([{"required": ["css"]}, {"required": ["xpath"]}]));
    json_schema!({"anyOf": [{"type": "string"}, table]})
}

/// A list, for which its only item may stand.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct OneOrMany<T>(pub Vec<T>);

pub(super) fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct Either<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string or a list")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(StrDeserializer::new(text))?])
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
            Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }
    deserializer.deserialize_any(Either(PhantomData))
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        one_or_many(deserializer).map(OneOrMany)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()]})
    }
}
