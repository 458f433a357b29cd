//! The values that columns hold.

use std::{
    borrow::{Borrow, Cow},
    fmt, io,
    time::{Duration, SystemTime},
};

use serde::Deserialize;
use serde_json::value::RawValue;

/// The type of a column's values, or of the items of its lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer,
    Time,
    Number,
    Text,
}

pub enum Cell<'r> {
    Null,
    /// Null, and not worth a key in JSON.
    Absent,
    Integer(u64),
    Time(Time),
    Text(Cow<'r, str>),
    /// A number, an object or an array, as it is written in JSON.
    Json(Cow<'r, str>),
    /// Texts that each end in a line feed.
    Lines(String),
    /// Never of lists.
    List(Vec<Cell<'r>>),
}

impl<'r> Cell<'r> {
    /// The value of a field, or of a seed's column.
    pub(super) fn of_value(value: Option<&'r RawValue>) -> io::Result<Self> {
        match value {
            Some(list) if list.get().starts_with('[') => {
                let items: Vec<&RawValue> = serde_json::from_str(list.get())?;
                items.into_iter().map(Self::of_item).collect::<io::Result<_>>().map(Self::List)
            }
            _ => value.map_or(Ok(Self::Null), Self::of_item),
        }
    }

    fn of_item(value: &'r RawValue) -> io::Result<Self> {
        Ok(match value.get() {
            "null" => Self::Null,
            json if json.starts_with('"') => Self::Text(serde_json::from_str::<JsonText>(json)?.0),
            json => Self::Json(json.into()),
        })
    }

    pub(super) fn json(json: Option<&'r str>) -> Self {
        json.map_or(Self::Null, |json| Self::Json(json.into()))
    }

    /// As one text, with a list's items on lines of their own. What is not yet text is written in `room`.
    pub fn text<'a>(&'a self, room: &'a mut String) -> &'a str {
        match self {
            Self::Null | Self::Absent => "",
            Self::Text(text) | Self::Json(text) => text,
            Self::Lines(lines) => lines.trim_end_matches('\n'),
            _ => {
                room.clear();
                self.append_to(room);
                room
            }
        }
    }

    fn append_to(&self, text: &mut String) {
        match self {
            Self::Integer(number) => text.push_str(itoa::Buffer::new().format(*number)),
            Self::Time(time) => fmt::write(text, format_args!("{time}")).expect("a string takes any text"),
            Self::List(items) => {
                for (at, item) in items.iter().enumerate() {
                    text.push_str(if at > 0 { "\n" } else { "" });
                    item.append_to(text);
                }
            }
            _ => text.push_str(self.text(&mut String::new())),
        }
    }
}

/// A JSON string, which is copied only if it has escapes.
#[derive(Deserialize, PartialEq, Eq, Hash)]
pub struct JsonText<'r>(#[serde(borrow)] Cow<'r, str>);

impl Borrow<str> for JsonText<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Unix milliseconds, shown by RFC 3339.
#[derive(Clone, Copy)]
pub struct Time(pub i64);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_OF_9999: i64 = 253_402_300_799_999;
        let since_1970 = Duration::from_millis(self.0.clamp(0, END_OF_9999).cast_unsigned());
        humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since_1970).fmt(f)
    }
}

pub fn rfc3339(unix_ms: i64) -> String {
    Time(unix_ms).to_string()
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number)
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'r> From<&'r String> for Cell<'r> {
    fn from(text: &'r String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
