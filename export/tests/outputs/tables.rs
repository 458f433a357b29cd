use std::{fs, io::read_to_string};

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};
use trawlnet_export::{BrokenLink, Objects, OutputError, Selection, Table, Target};
use trawlnet_proto::{Download, Extraction, Extras, Field, Leads, Note, Record};

use crate::{begin, exported, page, spec, table, with_extras};

fn shop() -> Extraction {
    let field = |name: &str| Field { name: name.into(), is_of_pages: true, ..Field::default() };
    let of_rows = |name| Field { is_of_pages: false, is_of_rows: true, ..field(name) };
    Extraction {
        fields: vec![
            field("title"),
            field("shelf"),
            Field { is_number: true, ..of_rows("price") },
            Field { is_list: true, ..of_rows("tags") },
        ],
        seed_columns: vec!["status".into()],
        has_downloads: true,
        keep_bodies: true,
        ..Extraction::default()
    }
}

fn picked(extraction: Extraction, columns: &str) -> Result<Table<Record>, OutputError> {
    let selection = Selection { columns: columns.split(',').map(Into::into).collect(), chunk_size: None };
    Table::of_records(&spec(extraction), &selection)
}

/// A page with two rows, and a redirect with the same note.
fn books() -> [Record; 2] {
    let download = |url: &str, row| Download { url: url.into(), row, ..Download::default() };
    let downloads = vec![download("two.jpg", 2), download("all.pdf", 0)];
    let carried = Some(r#"{"title":"Listed","shelf":"=A1"}"#.into());
    let note = Some(Box::new(Note { carried, seed: Some(r#"{"status":"live"}"#.into()), ..Note::default() }));
    let book = Record {
        fields: Some(r#"{"title":"\"Dune\"","shelf":null}"#.into()),
        leads: Some(Box::new(Leads { downloads, ..Leads::default() })),
        note: note.clone(),
        ..page("/dune", "text/html", b"<p>")
    };
    let rows = Some(r#"[{"price":-1e-7,"tags":["a","b"]},{"price":null,"tags":[]}]"#.into());
    let moved = Record { status: Some(301), redirect: Some(book.url.clone()), note, ..page("/old", "image/png", b"x") };
    [with_extras(book, Extras { rows, ..Extras::default() }), moved]
}

fn json_of(table: &Table<Record>, record: &Record) -> Value {
    serde_json::from_str(&record_json(table, record).unwrap()).unwrap()
}

#[test]
fn json_nests_rows_and_fills_in_carried_fields() {
    let [book, moved] = books().map(|record| json_of(&table(shop()), &record));
    assert_eq!(book["fields"], json!({"title": "\"Dune\"", "shelf": "=A1"}));
    assert_eq!(book["rows"][0], json!({"price": -1e-7, "tags": ["a", "b"]}));
    assert_eq!(book["downloads"], json!(["two.jpg", "all.pdf"]));
    assert_eq!([&moved["fields"], &moved["rows"]], [&json!({"title": null, "shelf": null}), &Value::Null]);
}

#[test]
fn csv_has_a_line_for_each_row() {
    let expected = "\
url,status,error,depth,parent,redirect,redirect_skipped,content_type,size,fetched_at,title,shelf,price,tags,change,\
seed_status,downloads
https://a.test/dune,200,,0,,,,text/html,3,2027-01-15T08:00:00.123Z,\"\"\"Dune\"\"\",'=A1,-1e-7,\"a\nb\",,live,all.pdf
https://a.test/dune,200,,0,,,,text/html,3,2027-01-15T08:00:00.123Z,\"\"\"Dune\"\"\",'=A1,,,,live,\"two.jpg\nall.pdf\"
https://a.test/old,301,,0,,https://a.test/dune,,image/png,1,2027-01-15T08:00:00.123Z,,,,,,live,
";
    assert_eq!(String::from_utf8(exported("a.CSV", &table(shop()), &books())).unwrap(), expected);
}

#[test]
fn picked_columns_come_in_their_order() {
    let table = picked(shop(), "price,shelf,html,seed_status,shelf").unwrap();
    let lines = books().map(|record| record_json(&table, &record).unwrap());
    assert_eq!(
        lines[0],
        r#"{"rows":[{"price":-1e-7},{"price":null}],"shelf":"=A1","html":"<p>","seed_status":"live"}"#
    );
    assert_eq!(lines[1], r#"{"rows":null,"shelf":null,"html":null,"seed_status":"live"}"#);
    let of_pages = exported("a.csv", &picked(shop(), "shelf,status").unwrap(), &books());
    assert_eq!(of_pages, b"shelf,status\n'=A1,200\n,301\n");
}

#[test]
fn a_column_that_is_not_there_gets_advice() {
    for (name, advice) in [("pirce", "\"price\"?"), ("markdown", "--with markdown"), ("nonsense", "url, status, ")] {
        let error = picked(shop(), name).err().unwrap();
        assert!(error.is_usage() && error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn an_output_reads_only_what_its_columns_need() {
    let folder = tempfile::tempdir().unwrap();
    for (columns, links, bodies) in [("url,price", false, false), ("downloads", true, false), ("html", false, true)] {
        let needs = begin(&folder.path().join("a.csv"), &picked(shop(), columns).unwrap(), &[]).needs();
        assert_eq!((needs.links, needs.bodies), (links, bodies));
    }
}

#[test]
fn extras_become_columns() {
    let extraction =
        Extraction { with_meta: true, with_markdown: true, with_simhash: true, chunk_size: 500, ..Default::default() };
    let (meta, markdown) = (Some("{\n\"a\": 1}".into()), Some("# Top\n\nWords.".into()));
    let extras = Extras { meta, markdown, simhash: Some(255), ..Extras::default() };
    let line = exported("a.jsonl", &table(extraction), &[with_extras(page("/", "text/html", b""), extras)]);
    assert_eq!(line.iter().filter(|&&byte| byte == b'\n').count(), 1);
    let record: Value = serde_json::from_slice(&line).unwrap();
    assert_eq!([&record["meta"], &record["simhash"]], [&json!({"a": 1}), &json!("00000000000000ff")]);
    assert!(record["chunks"][0]["text"].as_str().unwrap().contains("Words.") && record.get("text").is_none());
}

#[test]
fn compression_does_not_suffer_from_single_records() {
    let records = Vec::from_iter((0..2000).map(|at| page(&format!("/{at}"), "text/html", b"")));
    for format in ["a.jsonl", "a.csv"] {
        let [plain, gzip, zstd] =
            ["", ".gz", ".zst"].map(|end| exported(&[format, end].concat(), &table(shop()), &records));
        assert_eq!(read_to_string(flate2::read::GzDecoder::new(&*gzip)).unwrap().as_bytes(), plain);
        assert_eq!(zstd::decode_all(&*zstd).unwrap(), plain);
        assert!(gzip.len().max(zstd.len()) < 5 * records.len());
    }
}

fn parquet(table: &Table<Record>, records: &[Record]) -> SerializedFileReader<bytes::Bytes> {
    SerializedFileReader::new(exported("a.parquet", table, records).into()).unwrap()
}

#[test]
fn parquet_is_typed() {
    let table = picked(shop(), "status,shelf,price,tags,downloads").unwrap();
    let reader = parquet(&table, &books());
    let lines = Vec::from_iter(reader.get_row_iter(None).unwrap().map(|line| line.unwrap().to_string()));
    let expected = [
        r#"{status: 200, shelf: "=A1", price: -1E-7, tags: ["a", "b"], downloads: ["all.pdf"]}"#,
        r#"{status: 200, shelf: "=A1", price: null, tags: [], downloads: ["two.jpg", "all.pdf"]}"#,
        r#"{status: 301, shelf: null, price: null, tags: null, downloads: []}"#,
    ];
    assert_eq!(lines, expected);
    assert_eq!(parquet(&table, &[]).metadata().file_metadata().schema_descr().num_columns(), 5);
}

#[test]
fn parquet_row_groups_go_by_size() {
    let records = vec![page("/", "text/plain; charset=utf-8", &vec![b'a'; 1 << 20]); 30];
    let reader = parquet(&picked(shop(), "html").unwrap(), &records);
    assert_eq!(Vec::from_iter(reader.metadata().row_groups().iter().map(|group| group.num_rows())), [24, 6]);
}

#[test]
fn a_restart_leaves_nothing_of_the_first_try() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.jsonl", "a.jsonl.gz", "a.csv.zst", "a.parquet"] {
        let (path, table) = (folder.path().join(name), table(shop()));
        let mut output = begin(&path, &table, &books()).restart().unwrap();
        output.write(&books()[1..]).unwrap();
        output.finish(true).unwrap();
        assert_eq!(fs::read(path).unwrap(), exported(name, &table, &books()[1..]));
    }
}

#[test]
fn broken_links_go_to_tables_only() {
    let folder = tempfile::tempdir().unwrap();
    let begin = |name| Target::claim(&folder.path().join(name)).unwrap().begin(&Table::of_broken_links());
    assert!(["a.zip", "a.warc", "a/"].into_iter().all(|name| begin(name).is_err_and(|error| error.is_usage())));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let mut output = begin("a.csv").unwrap();
    output
        .write(&[BrokenLink { url: "u".into(), status: Some(404), page: Some("p".into()), ..Default::default() }])
        .unwrap();
    output.finish(true).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("a.csv")).unwrap(), "url,status,error,page,link\nu,404,,p,\n");
}

fn record_json(table: &Table<Record>, record: &Record) -> std::io::Result<String> {
    let mut line = Vec::new();
    Objects::new(table).write(record, &mut line).map(|()| String::from_utf8(line).unwrap())
}
