use std::io::{Cursor, read_to_string};

use flate2::bufread::{GzDecoder, MultiGzDecoder};
use trawlnet_export::Target;
use trawlnet_proto::{Download, Extraction, Extras, Note, Record};
use zip::{CompressionMethod, ZipArchive};

use crate::{begin, exported, page, table, with_extras};

/// The gzip members after the warcinfo.
fn responses(records: &[Record]) -> Vec<String> {
    let file = exported("a.warc.gz", &table(Extraction::default()), records);
    let (mut rest, mut members) = (&*file, Vec::new());
    while !rest.is_empty() {
        members.push(read_to_string(GzDecoder::new(&mut rest)).unwrap());
    }
    assert!(members.remove(0).starts_with("WARC/1.1\r\nWARC-Type: warcinfo\r\n"));
    members
}

#[test]
fn warc_headers_fit_the_stored_body() {
    let headers = "content-type: text/html\r\nContent-Encoding: br\r\ntransfer-encoding: chunked\r\n\
                   content-length: 9\r\nset-cookie: a=b\r\nx-odd: a\rb\r\n\r\nno name: c\r\n";
    let record = with_extras(page("/", "text/html", b"abc"), Extras { headers: headers.into(), ..Extras::default() });
    let [response] = &responses(&[record])[..] else { panic!("one response") };
    let (head, block) = response.split_once("\r\n\r\n").unwrap();
    assert_eq!(
        block,
        "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nx-odd: a b\r\nContent-Length: 3\r\n\r\nabc\r\n\r\n"
    );
    assert!(head.contains("\r\nWARC-Payload-Digest: sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5\r\n"), "{head}");
    assert!(head.ends_with(&format!("\r\nContent-Length: {}", block.len() - 4)), "{head}");
}

#[test]
fn warc_has_every_response_and_no_line_from_a_page() {
    let unread = Record { size: Some(7), ..page("/big", "video/mp4\r\nEvil: 1", b"") };
    let redirect = Some("https://ann:secret@a.test/new".into());
    let moved = Record { url: "x\r\nEvil: 1".into(), status: Some(301), redirect, ..unread.clone() };
    let failed = Record { status: None, error: Some("dns: no".into()), ..unread.clone() };
    let [unread, moved] = &responses(&[unread, failed, moved])[..] else { panic!("two responses") };
    assert!(unread.contains("\r\nWARC-Truncated: ") && !moved.contains("WARC-Truncated"));
    assert!(moved.contains("\r\nLocation: https://a.test/new\r\n"), "{moved}");
    assert!(!unread.contains("\nEvil") && !moved.contains("\nEvil"));
}

fn zip_of(extraction: Extraction) -> ZipArchive<Cursor<Vec<u8>>> {
    let asked_by = Some(Download { url: "https://a.test/".into(), name: "Dune".into(), row: 2 });
    let note = Some(Box::new(Note { asked_by, ..Note::default() }));
    let records = [
        page("/", "text/html", b"<p>"),
        Record { note, ..page("/c/1", "image/jpeg", b"\xFF\xD8\xFF") },
        Record { status: Some(404), ..page("/c/2.png", "image/png", b"no") },
        page("/a.pdf", "application/pdf", b"%PDF-"),
    ];
    ZipArchive::new(Cursor::new(exported("a.zip", &table(extraction), &records))).unwrap()
}

#[test]
fn a_zip_of_downloads_is_flat_and_traceable() {
    let mut zip = zip_of(Extraction { has_downloads: true, ..Extraction::default() });
    let expected = "file,url,content_type,size,page,row\n\
                    Dune.jpg,https://a.test/c/1,image/jpeg,3,https://a.test/,2\n\
                    a.pdf,https://a.test/a.pdf,application/pdf,5,,\n";
    assert_eq!(read_to_string(zip.by_name("index.csv").unwrap()).unwrap(), expected);
    assert_eq!(zip.len(), 3);
    assert_eq!(zip.by_name("Dune.jpg").unwrap().compression(), CompressionMethod::Stored);
}

#[test]
fn any_other_zip_is_a_mirror() {
    let mut zip = zip_of(Extraction { has_downloads: true, with_assets: true, ..Extraction::default() });
    assert_eq!(read_to_string(zip.by_name("a.test/index.html").unwrap()).unwrap(), "<p>");
    assert!(zip.len() == 4 && zip.by_name("a.test/c/1.jpg").is_ok());
}

#[test]
fn a_zip_keeps_its_files_whole_and_in_order_whatever_their_number_and_size() {
    let text = |number: usize| format!("{number} ").repeat(if number == 1100 { 2 << 20 } else { number % 50 + 1 });
    let records = (0..1110).map(|number| page(&format!("/%C3%A9{number}.txt"), "text/plain", text(number).as_bytes()));
    let file = exported("a.zip", &table(Extraction::default()), &Vec::from_iter(records));
    let mut zip = ZipArchive::new(Cursor::new(file)).unwrap();
    assert_eq!(zip.len(), 1111);
    for number in 0..1110 {
        assert_eq!(zip.index_for_name(&format!("a.test/é{number}.txt")), Some(number));
        let file = zip.by_index(number).unwrap();
        assert_eq!(file.compression(), CompressionMethod::Deflated);
        assert!(read_to_string(file).unwrap() == text(number), "{number}");
    }
}

#[test]
fn a_warc_keeps_the_order_of_records_that_come_together() {
    let records = Vec::from_iter((0..21).map(|number| page(&format!("/{number}"), "text/html", b"<p>")));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let mut output = begin(&path, &table(Extraction::default()), &[]);
    output.write(&records).unwrap();
    output.finish(true).unwrap();
    let warc = read_to_string(MultiGzDecoder::new(&*std::fs::read(path).unwrap())).unwrap();
    let urls = warc.lines().filter_map(|line| line.strip_prefix("WARC-Target-URI: "));
    assert_eq!(Vec::from_iter(urls), Vec::from_iter(records.iter().map(|record| &*record.url)));
}

#[test]
fn a_run_that_lacks_the_material_is_refused_by_the_flag() {
    let folder = tempfile::tempdir().unwrap();
    let full = Extraction { keep_bodies: true, with_markdown: true, ..Extraction::default() };
    for (name, flag) in [("a.warc", "--no-bodies"), ("a.zip", "--no-bodies"), ("a.md/", "--with markdown")] {
        let target = Target::claim(&folder.path().join(name)).unwrap();
        let error = target.check(&Extraction::default()).unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(flag), "{error}");
        target.check(&full).unwrap();
    }
}
