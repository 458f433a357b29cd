//! The little that a database must do to be a store. Every query is written once, above this.

use bytes::Bytes;
use prost::Message;
use trawlnet_shared::identity::Fingerprint;

use super::{Result, StoreError};

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Key(&'a Fingerprint),
}

/// The words that differ between databases.
pub struct Dialect {
    /// Replacements for the placeholders in `schema.rs`.
    pub schema_words: [(&'static str, &'static str); 7],
    /// The database's clock, in Unix milliseconds, or NULL if ours is the same.
    pub now_ms: &'static str,
    pub begin: &'static str,
    /// Run on the new tables of each `{run}`.
    pub tune_run: &'static str,
    /// Gives `seen_{run}` its index, if it has none.
    pub index_seen: &'static str,
    /// Ends the transactions that earlier leaders, if frozen, would hold their locks in for ever.
    pub evict_writers: &'static str,
    /// Makes the present transaction fail with `Locked`, rather than wait long for a user's query.
    pub impatience: &'static str,
    /// Followed by a query, it defines the view `{view}` anew.
    pub replace_view: &'static str,
}

pub type Visit<'v> = &'v mut dyn FnMut(Row) -> Result<()>;

/// Parameters are `$1`, `$2`… Methods that take a `width` take many rows of that many values, laid
/// end to end, and cost a fixed number of round trips.
pub trait Connection: Send {
    fn dialect(&self) -> &'static Dialect;
    /// 0 for an empty database.
    fn version(&mut self) -> Result<i64>;
    fn set_version(&mut self, version: i64) -> Result<()>;
    /// Keeps other processes from migrating until the present transaction ends.
    fn lock_schema(&mut self) -> Result<()>;
    /// Statements without parameters.
    fn script(&mut self, sql: &str) -> Result<()>;
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64>;
    fn query(&mut self, sql: &str, parameters: &[Value], visit: Visit) -> Result<()>;
    /// Runs the query for each row of parameters.
    fn query_each(&mut self, sql: &str, width: usize, rows: &[Value], visit: Visit) -> Result<()>;
    /// Deletes the rows that meet the condition for any row of parameters, and counts them.
    fn delete(&mut self, table: &str, condition: &str, width: usize, keys: &[Value]) -> Result<u64>;
    /// The table's name may be followed by its columns.
    fn insert(&mut self, table: &str, width: usize, rows: &[Value]) -> Result<()>;
    /// Gives unused space back to the system, where there is enough of it. These tables have many deleted rows.
    fn compact(&mut self, thinned: &[String]) -> Result<()>;
}

/// A result row, read from left to right.
pub struct Row<'r>(pub &'r mut dyn Iterator<Item = Value<'r>>);

impl Row<'_> {
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        let value = self.0.next().and_then(T::from_value);
        value.ok_or_else(|| StoreError::Damaged(format!("a column is not a {}", std::any::type_name::<T>())))
    }

    pub fn message<M: Message + Default>(&mut self) -> Result<Option<M>> {
        Ok(self.take::<Option<Bytes>>()?.map(M::decode).transpose()?)
    }
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! conversions {
    ($($target:ty: $pattern:pat => $result:expr,)*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Option<Self> {
                if let $pattern = value { $result } else { None }
            }
        }
    )*};
}

conversions! {
    i64: Value::Int(number) => Some(number),
    i32: Value::Int(number) => number.try_into().ok(),
    u64: Value::Int(number) => Some(number.cast_unsigned()),
    u32: Value::Int(number) => number.try_into().ok(),
    bool: Value::Int(number) => Some(number != 0),
    String: Value::Text(text) => Some(text.to_owned()),
    Bytes: Value::Bytes(bytes) => Some(Bytes::copy_from_slice(bytes)),
    Fingerprint: Value::Bytes(bytes) => bytes.try_into().ok().map(Fingerprint),
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

macro_rules! values {
    ($($source:ty: $name:ident => $value:expr,)*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from($name: $source) -> Self {
                $value
            }
        }
    )*};
}

values! {
    i64: number => Value::Int(number),
    i32: number => Value::Int(number.into()),
    u64: number => Value::Int(number.cast_signed()),
    u32: number => Value::Int(number.into()),
    bool: flag => Value::Int(flag.into()),
    &'a str: text => Value::Text(text),
    &'a String: text => Value::Text(text),
    &'a [u8]: bytes => Value::Bytes(bytes),
    &'a Bytes: bytes => Value::Bytes(bytes),
    &'a Fingerprint: key => Value::Key(key),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

/// An array of values, from anything that converts to one.
macro_rules! row {
    ($($value:expr),* $(,)?) => { [$($crate::store::sql::Value::from($value)),*] };
}
pub(super) use row;
