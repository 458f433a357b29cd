//! All that the store has on one URL, for `why`, `get` and `diff`.

use std::time::Duration;

use trawlnet_proto::{Explanation, Record, Run, Skip, Waiting};
use trawlnet_shared::{
    address::is_localhost,
    identity::Fingerprint,
    robots::{self, PRODUCT_TOKEN, Rules},
    scope::Boundary,
    spec::{as_crawled, delay_for},
    urls::Parts,
};

use crate::{
    clock, memory,
    store::{Directory, Queued, RecordParts, Result, Store},
};

const MAX_PATH: usize = 100;

/// The URL may move on meanwhile, so each place is looked in before those that it can move to.
pub fn explain(run: &Run, url: &str, with_bodies: bool, store: &mut Store) -> Result<Explanation> {
    let url = as_crawled(url, run.spec()).into_owned();
    let (key, parts) = (Fingerprint::of(&url), if with_bodies { RecordParts::ALL } else { RecordParts::default() });
    let (mut directory, mut found) = (Directory::of(run.id, store)?, Explanation::default());
    found.record = directory.find(&url, parts, store)?;
    if found.record.is_none()
        && let Some((queued, ahead)) = store.find_queued(run.id, &url)?
    {
        found.path = path_from(queued.parent.as_deref(), &mut directory, store)?;
        found.waiting = Some(waiting(run, queued, ahead, store)?);
    } else {
        found.record = found.record.map_or_else(|| directory.find(&url, parts, store), |record| Ok(Some(record)))?;
        found.skip = store.skips_of(run.id, &[key])?.pop().map(|(_, skip)| skip);
        let parent =
            found.record.as_ref().map_or(found.skip.as_ref().map(|skip| &skip.parent), |record| Some(&record.parent));
        found.path = path_from(parent.and_then(Option::as_deref), &mut directory, store)?;
    }
    if found.waiting.is_some() || found.skip.as_ref().is_some_and(|skip| skip.reason == Skip::ROBOTS) {
        found.robots_line =
            robots_file(run, &url, store)?.and_then(|file| robots::forbidding_text(&file, Parts::of(&url).target));
    } else if found.record.is_none() && found.skip.is_none() {
        let is_latest = store.latest_run(&run.name)?.is_some_and(|latest| latest.id == run.id);
        found.is_held = is_latest && run.tally().held > 0 && store.has_seen(run.id, &key)?;
        let refusal = Boundary::new(run.spec(), store.roots(run.id)?).judge(&url).err();
        found.refusal = refusal.filter(|_| run.spec().frontier().follows_anything()).map(|reason| Skip {
            reason: reason.name().into(),
            detail: reason.detail(),
            ..Skip::default()
        });
    }
    memory::attach_notes(run.id, found.record.as_mut_slice(), store)?;
    let known = store.crawl(&run.name)?.map(|crawl| store.known(&crawl, &[key])).transpose()?;
    if let Some(page) = known.and_then(|known| known.get(&key)?.page).filter(|page| page.run < run.id) {
        found.earlier = store.record_at(*page.place(), parts)?.map(|record| Record { fetched_at: page.at, ..record });
        found.earlier_run = store.run(page.run)?.unwrap_or_default().number;
    }
    Ok(Explanation { url, ..found })
}

fn path_from(parent: Option<&str>, directory: &mut Directory, store: &mut Store) -> Result<Vec<Record>> {
    let (mut path, mut next) = (Vec::<Record>::new(), parent.map(str::to_owned));
    while let Some(url) = next.filter(|url| path.len() < MAX_PATH && path.iter().all(|step| step.url != *url)) {
        let step = directory.find(&url, RecordParts::default(), store)?.unwrap_or(Record { url, ..Record::default() });
        next = step.parent.clone();
        path.push(Record { fields: None, ..step });
    }
    Ok(path)
}

fn robots_file(run: &Run, url: &str, store: &mut Store) -> Result<Option<bytes::Bytes>> {
    Ok(store.robots_files(run.id, &[Parts::of(url).origin.into()])?.pop().map(|robots| robots.file))
}

fn waiting(run: &Run, queued: Queued, ahead: u64, store: &mut Store) -> Result<Waiting> {
    let rules = robots_file(run, &queued.url, store)?.map(|file| Rules::parse(&file, PRODUCT_TOKEN));
    let crawl_delay = rules.as_ref().and_then(|rules| rules.crawl_delay).unwrap_or(Duration::ZERO);
    let hold =
        store.holds()?.into_iter().find(|&(domain, until)| domain == queued.key.domain && until > clock::unix_ms());
    Ok(Waiting {
        depth: queued.rank.depth(),
        ahead,
        held_until: hold.map(|(_, until)| until),
        lacks_robots: rules.is_none() && !run.spec().frontier().ignores_robots,
        delay_us: delay_for(run.spec().pace(), is_localhost(Parts::of(&queued.url).host)).max(crawl_delay).as_micros()
            as u64,
        attempts: queued.history.map(|history| history.failures).unwrap_or_default(),
    })
}
