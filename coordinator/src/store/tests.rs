//! One suite for both stores.

use bytes::Bytes;
use trawlnet_proto::{History, Record, Run, Skip, Spec, Tally};
use trawlnet_shared::identity::{DomainKey, Fingerprint};
use trawlnet_testkit::Postgres;

use super::*;

const WHOLE: RecordParts = RecordParts::ALL;

fn on_both(test: impl Fn(&Database, Leadership, Run)) {
    let folder = tempfile::tempdir().unwrap();
    let locations =
        [Location::Sqlite(folder.path().join("a.db")), Postgres::shared().create_database().unwrap().parse().unwrap()];
    for location in locations {
        println!("on {location}");
        let database = Database::create(&location).unwrap();
        let mut leadership = database.lead().unwrap();
        let (spec, tally) = (Some(Spec::default()), Some(Tally::default()));
        let mut run = Run { name: "a".into(), number: 1, spec, tally, ..Run::default() };
        leadership.create_run(&mut run, None).unwrap();
        test(&Database::open(&location).unwrap(), leadership, run);
    }
}

fn queued(domain: i64, sequence: i64) -> Queued {
    let (key, url) = (QueueKey { domain: DomainKey(domain), sequence }, format!("http://d{domain}.test/{sequence}"));
    Queued {
        key,
        url,
        rank: Rank(2),
        parent: Some("http://parent.test/".into()),
        history: None,
        role: Role::Feed,
        follows: None,
        past: None,
        data: None,
    }
}

fn head_of(store: &mut Store, run: &Run, domain: i64) -> Vec<Queued> {
    store.queue_heads(run.id, &[(queued(domain, i64::MIN).key, 100)]).unwrap()
}

#[test]
fn heads_are_read_by_cursor_and_domains_in_order() {
    on_both(|_, mut leadership, run| {
        let enqueued =
            [7, -3, 5].into_iter().flat_map(|domain| (1..=40).map(move |sequence| queued(domain, sequence))).collect();
        leadership.commit([(&run, &Changes { enqueued, ..Changes::default() })]).unwrap();
        let store = &mut leadership.store;
        let heads = store.queue_heads(run.id, &[(queued(-3, 38).key, 5), (queued(7, 0).key, 1)]).unwrap();
        assert_eq!(heads, [queued(-3, 39), queued(-3, 40), queued(7, 1)]);
        assert_eq!(store.queued_domains(run.id, DomainKey(i64::MIN), 2).unwrap(), [DomainKey(-3), DomainKey(5)]);
        assert_eq!(store.queued_domains(run.id, DomainKey(6), 2).unwrap(), [DomainKey(7)]);
    });
}

#[test]
fn a_url_that_is_not_queued_gets_no_record() {
    on_both(|_, mut leadership, run| {
        leadership.commit([(&run, &Changes { enqueued: vec![queued(1, 1)], ..Changes::default() })]).unwrap();
        let finish = |position, link| Changes {
            dequeued: vec![(queued(1, 1).key, None)],
            enqueued: vec![queued(1, link)],
            records: vec![(position, Fingerprint::default(), Record::default())],
            ..Changes::default()
        };
        leadership.commit([(&run, &finish(0, 2))]).unwrap();
        assert!(matches!(leadership.commit([(&run, &finish(1, 3))]), Err(StoreError::Damaged(_))));
        assert_eq!(leadership.store.records(run.id, 0, WHOLE).unwrap().0.len(), 1);
        assert_eq!(head_of(&mut leadership.store, &run, 1), [queued(1, 2)]);
    });
}

#[test]
fn records_come_back_whole_in_bounded_pages() {
    on_both(|database, mut leadership, run| {
        let record = |n: u64| Record {
            url: format!("http://a.test/{n}"),
            status: Some(200),
            size: Some(u64::MAX),
            title: Some("'; DROP TABLE runs; -- é".into()),
            links: Bytes::from_static(b"\0\xff"),
            body: vec![n as u8; 300_000].into(),
            ..Record::default()
        };
        let records: Vec<_> = (0..20).map(|n| (n * 300_000, Fingerprint::default(), record(n))).collect();
        leadership.commit([(&run, &Changes { records, ..Changes::default() })]).unwrap();
        let (mut reader, mut cursor, mut read) = (database.connect().unwrap(), 0, Vec::new());
        while read.len() < 20 {
            let page;
            (page, cursor) = reader.records(run.id, cursor, WHOLE).unwrap();
            assert!((1..10).contains(&page.len()));
            read.extend(page);
        }
        assert!(read == Vec::from_iter((0..20).map(record)));
        assert_eq!(reader.records(run.id, cursor, WHOLE).unwrap(), (vec![], cursor));
    });
}

#[test]
fn later_commits_replace_what_earlier_ones_said() {
    on_both(|_, mut leadership, run| {
        let (key, domain) = (Fingerprint::of("http://a.test/"), DomainKey(1));
        let first = Changes {
            seen: vec![(key, Rank(5))],
            enqueued: vec![queued(1, 1)],
            skips: vec![(key, Skip::default())],
            jars: [(domain, "old".into())].into_iter().collect(),
            ..Changes::default()
        };
        let retried = Queued { history: Some(History { attempts: 1, ..History::default() }.into()), ..queued(1, 1) };
        let second = Changes {
            shortcuts: [(key, Shortcut { rank: Rank(2), parent: None })].into_iter().collect(),
            requeued: vec![retried.clone()],
            unskipped: vec![key],
            jars: [(domain, "new".into())].into_iter().collect(),
            ..Changes::default()
        };
        leadership.commit([(&run, &first), (&run, &second)]).unwrap();
        let store = &mut leadership.store;
        assert_eq!(store.ranks(run.id, &[Fingerprint::default(), key]).unwrap(), [(key, Rank(2))]);
        assert_eq!(store.shortcuts_after(run.id, Fingerprint::default(), 9).unwrap().len(), 1);
        assert_eq!(store.skips_of(run.id, &[key]).unwrap(), []);
        assert_eq!(store.jars(run.id, &[domain]).unwrap(), [(domain, "new".into())]);
        assert_eq!(head_of(store, &run, 1), [retried]);
    });
}

#[test]
fn there_is_one_leader_and_a_deposed_one_writes_nothing() {
    on_both(|database, mut leadership, run| {
        assert!(matches!(database.lead(), Err(StoreError::InUse)));
        database.connect().unwrap().sql.script("UPDATE leader SET epoch = epoch + 1, until = 0").unwrap();
        let late = Changes { enqueued: vec![queued(1, 1)], ..Changes::default() };
        assert!(matches!(leadership.commit([(&run, &late)]), Err(StoreError::Deposed)));
        drop(leadership);
        assert_eq!(head_of(&mut database.lead().unwrap().store, &run, 1), []);
    });
}
