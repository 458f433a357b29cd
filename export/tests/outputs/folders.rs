use std::{fs, path::Path};

use trawlnet_export::{OutputError, Placed, Target};
use trawlnet_proto::{Extraction, Extras, Record};

use crate::{begin, export, page, table, with_extras};

fn pages<const N: usize>(paths: [&str; N]) -> [Record; N] {
    paths.map(|path| page(path, "text/html", path.as_bytes()))
}

fn listing(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(names);
    names.sort();
    names
}

#[test]
fn a_folder_replaces_an_earlier_export_and_an_interrupted_one() {
    let (home, table) = (tempfile::tempdir().unwrap(), table(Extraction::default()));
    let site = home.path().join("site/");
    export(&site, &table, &pages(["/old", "/=odd,name"]));
    drop(begin(&site, &table, &pages(["/interrupted"])));
    let beside = begin(&site, &table, &[]).finish(false).unwrap();
    assert!(matches!(beside, Placed::Beside { .. }) && site.join("a.test/old.html").exists());
    export(&home.path().join("site"), &table, &pages(["/a", "/a/b", "/a.html/"]));
    assert_eq!(listing(home.path()), ["site"]);
    assert_eq!(listing(&site.join("a.test")).len(), 3);
    assert_eq!(fs::read(site.join("a.test/a/b.html")).unwrap(), b"/a/b");
}

#[test]
fn no_file_of_the_user_is_deleted() {
    let table = table(Extraction::default());
    for own in ["site/notes.txt", "site/a.test/notes.txt", "site/index.csv", "site.partial/notes.txt"] {
        let home = tempfile::tempdir().unwrap();
        let (site, own) = (home.path().join("site/"), home.path().join(own));
        export(&site, &table, &pages(["/"]));
        fs::create_dir_all(own.parent().unwrap()).unwrap();
        fs::write(&own, "mine").unwrap();
        assert!(matches!(Target::claim(&site), Err(OutputError::ForeignFile { .. })), "{own:?}");
        assert_eq!(fs::read(own).unwrap(), b"mine");
    }
}

#[test]
fn a_file_that_arrives_during_the_crawl_is_kept() {
    let home = tempfile::tempdir().unwrap();
    let site = home.path().join("site");
    fs::create_dir(&site).unwrap();
    let output = begin(&site, &table(Extraction::default()), &pages(["/"]));
    assert!(matches!(Target::claim(&site), Err(OutputError::InUse(_))));
    fs::write(site.join("notes.txt"), "mine").unwrap();
    assert!(matches!(output.finish(true), Err(OutputError::ForeignFile { .. })));
    assert_eq!(listing(&site), ["notes.txt"]);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_out_of_the_folder() {
    for link in ["site/a.test", "site.partial", "site.partial/a.test", "site.partial/index.csv"] {
        let (home, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let link = home.path().join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&outside, &link).unwrap();
        assert!(Target::claim(&home.path().join("site/")).is_err(), "{link:?}");
        assert!(link.is_symlink() && listing(outside.path()).is_empty());
    }
}

#[test]
fn markdown_gets_front_matter_that_a_title_cannot_leave() {
    let home = tempfile::tempdir().unwrap();
    let title = Some("A \"b\"\n---\n<i>[c](d)".into());
    let extras = Extras { markdown: Some("# A".into()), ..Extras::default() };
    let guide = with_extras(Record { title, ..page("/guide.html", "text/html", b"") }, extras);
    export(&home.path().join("docs.md/"), &table(Extraction::default()), &[guide, page("/b.css", "text/css", b"b{}")]);
    assert_eq!(listing(&home.path().join("docs.md/a.test")), ["guide.md"]);
    let expected = r#"---
url: "https://a.test/guide.html"
title: "A \"b\"\u000a---\u000a\u003ci>[c]\u0028d)"
---

# A
"#;
    assert_eq!(fs::read_to_string(home.path().join("docs.md/a.test/guide.md")).unwrap(), expected);
}
