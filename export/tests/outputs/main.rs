//! Each format, written as the commands write it and read back.

mod archives;
mod folders;
mod tables;

use std::path::Path;

use prost::Message;
use trawlnet_export::{Output, Selection, Table, Target};
use trawlnet_proto::{Extraction, Extras, Record, Spec};
use trawlnet_shared::packed::pack_body;

fn page(path: &str, content_type: &str, body: &[u8]) -> Record {
    Record {
        url: format!("https://a.test{path}"),
        status: Some(200),
        content_type: Some(content_type.into()),
        size: Some(body.len() as u64),
        fetched_at: 1_800_000_000_123,
        body: pack_body(body),
        ..Record::default()
    }
}

fn with_extras(record: Record, extras: Extras) -> Record {
    Record { extras: pack_body(&extras.encode_to_vec()), ..record }
}

fn spec(extraction: Extraction) -> Spec {
    Spec { extraction: Some(extraction), ..Spec::default() }
}

fn table(extraction: Extraction) -> Table<Record> {
    Table::of_records(&spec(extraction), &Selection::default()).unwrap()
}

/// One record at a time, as in a live crawl.
fn begin(path: &Path, table: &Table<Record>, records: &[Record]) -> Output<Record> {
    let mut output = Target::claim(path).unwrap().begin(table).unwrap();
    records.chunks(1).for_each(|one| output.write(one).unwrap());
    output
}

fn export(path: &Path, table: &Table<Record>, records: &[Record]) {
    begin(path, table, records).finish(true).unwrap();
}

fn exported(name: &str, table: &Table<Record>, records: &[Record]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    export(&folder.path().join(name), table, records);
    std::fs::read(folder.path().join(name)).unwrap()
}
