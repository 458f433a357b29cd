//! Parquet: the lines of CSV, typed. Values gather by column until they fill a row group.

use std::{fs::File, io, mem, sync::Arc};

use bytes::Bytes;
use parquet::{
    basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical, ZstdLevel},
    data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type},
    errors::Result,
    file::{
        properties::{EnabledStatistics, WriterProperties},
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    schema::types::Type,
};

use crate::{
    Row, Table,
    format::Sink,
    table::{Cell, Column, Kind, View},
};

/// What a row group may take while it gathers, give or take a line.
const GROUP_BYTES: usize = 24 << 20;

pub struct Parquet<T> {
    view: View<T>,
    group: Group,
}

impl<T: Row> Parquet<T> {
    pub fn new(table: &Table<T>, file: File) -> io::Result<Self> {
        let columns = &table.flat.columns;
        let types = columns.iter().map(|column| type_of(column).map(Arc::new)).collect::<Result<_>>()?;
        let schema = Type::group_type_builder("schema").with_fields(types).build()?;
        // Page indexes would stay in memory until the file ends.
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let writer = SerializedFileWriter::new(file, schema.into(), properties.build().into())?;
        let chunks = columns.iter().map(|column| Chunk::new(column.kind, column.is_list)).collect();
        Ok(Self { view: table.flat.clone(), group: Group { writer, chunks, room: String::new() } })
    }
}

impl<T: Row> Sink<T> for Parquet<T> {
    fn push(&mut self, row: &T) -> io::Result<()> {
        self.view.lines(row, |cells| Ok(self.group.push(cells)?))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.group.write()?;
        Ok(self.group.writer.close().map(drop)?)
    }
}

fn type_of<T>(column: &Column<T>) -> Result<Type> {
    let (physical, logical) = match column.kind {
        Kind::Integer => (Physical::INT64, None),
        Kind::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))),
        Kind::Number => (Physical::DOUBLE, None),
        Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let value = |name| {
        Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical)
            .build()
    };
    if !column.is_list {
        return value(&column.name);
    }
    let around = |name, repetition, inner: Type| {
        Type::group_type_builder(name).with_repetition(repetition).with_fields(vec![inner.into()])
    };
    let list = around("list", Repetition::REPEATED, value("element")?).build()?;
    around(&column.name, Repetition::OPTIONAL, list).with_logical_type(Some(LogicalType::List)).build()
}

struct Group {
    writer: SerializedFileWriter<File>,
    chunks: Vec<Chunk>,
    room: String,
}

impl Group {
    fn push(&mut self, cells: &[Cell]) -> Result<()> {
        let mut bytes = 0;
        for (chunk, cell) in self.chunks.iter_mut().zip(cells) {
            chunk.push(cell, &mut self.room);
            bytes += chunk.bytes();
        }
        if bytes >= GROUP_BYTES { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        if self.chunks.iter().all(|chunk| chunk.definitions.is_empty()) {
            return Ok(());
        }
        let mut group = self.writer.next_row_group()?;
        for chunk in &mut self.chunks {
            let column = group.next_column()?.expect("the schema has a column for each chunk");
            mem::replace(chunk, Chunk::new(chunk.kind, chunk.is_list)).write(column)?;
        }
        group.close().map(drop)
    }
}

/// One column's part of a row group.
struct Chunk {
    kind: Kind,
    is_list: bool,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    /// End to end, with their `lengths`.
    texts: Vec<u8>,
    lengths: Vec<usize>,
    /// 0 for null and 1 for a value; in lists, 1 for an empty one, 2 for a null item and 3 for an item.
    definitions: Vec<i16>,
    /// In lists, 0 where a line starts and 1 where it goes on.
    repetitions: Vec<i16>,
}

impl Chunk {
    fn new(kind: Kind, is_list: bool) -> Self {
        let (integers, numbers, texts, lengths, definitions, repetitions) = Default::default();
        Self { kind, is_list, integers, numbers, texts, lengths, definitions, repetitions }
    }

    /// A text counts with the handle that it gets when it is written.
    fn bytes(&self) -> usize {
        let values = 8 * (self.integers.len() + self.numbers.len()) + size_of::<ByteArray>() * self.lengths.len();
        values + self.texts.len() + 2 * (self.definitions.len() + self.repetitions.len())
    }

    fn push(&mut self, cell: &Cell, room: &mut String) {
        if !self.is_list {
            return self.push_value(cell, 0, room);
        }
        let start = self.definitions.len();
        match cell {
            Cell::Null | Cell::Absent => self.definitions.push(0),
            Cell::Lines(texts) => texts.lines().for_each(|text| self.push_value(&Cell::Text(text.into()), 2, room)),
            Cell::List(items) => items.iter().for_each(|item| self.push_value(item, 2, room)),
            item => self.push_value(item, 2, room),
        }
        if self.definitions.len() == start {
            self.definitions.push(1);
        }
        self.repetitions.push(0);
        self.repetitions.resize(self.definitions.len(), 1);
    }

    fn push_value(&mut self, cell: &Cell, level_of_null: i16, room: &mut String) {
        let pushed = match (self.kind, cell) {
            (_, Cell::Null | Cell::Absent) => None,
            (Kind::Text, _) => {
                let text = cell.text(room);
                self.lengths.push(text.len());
                self.texts.extend_from_slice(text.as_bytes());
                Some(())
            }
            (Kind::Number, _) => cell.text(room).parse().ok().map(|number| self.numbers.push(number)),
            (_, &Cell::Integer(number)) => number.try_into().ok().map(|number| self.integers.push(number)),
            (_, &Cell::Time(time)) => Some(time.0).map(|unix_ms| self.integers.push(unix_ms)),
            _ => None,
        };
        self.definitions.push(level_of_null + i16::from(pushed.is_some()));
    }

    fn write(mut self, column: SerializedColumnWriter) -> Result<()> {
        match self.kind {
            Kind::Integer | Kind::Time => self.write_as::<Int64Type>(&self.integers, column),
            Kind::Number => self.write_as::<DoubleType>(&self.numbers, column),
            Kind::Text => {
                let mut texts = Bytes::from(mem::take(&mut self.texts));
                let values = Vec::from_iter(self.lengths.iter().map(|&length| texts.split_to(length).into()));
                self.write_as::<ByteArrayType>(&values, column)
            }
        }
    }

    fn write_as<D: DataType>(&self, values: &[D::T], mut column: SerializedColumnWriter) -> Result<()> {
        column.typed::<D>().write_batch(values, Some(&self.definitions), self.is_list.then_some(&self.repetitions))?;
        column.close()
    }
}
