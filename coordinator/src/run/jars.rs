//! A run's cookies on the domains that it has in memory, and which workers' copies are current.

use bytes::Bytes;
use foldhash::HashMap;
use trawlnet_proto::Cookie;
use trawlnet_shared::{cookies::Jar, identity::DomainKey};
use url::Url;

use super::heads::Supply;
use crate::{
    scheduler::WorkerId,
    store::{Result, RunId, Store},
};

#[derive(Default)]
struct Shared {
    jar: Jar,
    holders: Vec<WorkerId>,
    is_unsaved: bool,
}

#[derive(Default)]
pub struct Jars {
    jars: HashMap<DomainKey, Shared>,
    unsaved: Vec<DomainKey>,
}

impl Jars {
    /// Keeps in step with the queue heads.
    pub fn follow(&mut self, supply: &Supply, run: RunId, store: &mut Store) -> Result<()> {
        for (domain, cookies) in store.jars(run, &supply.opened)? {
            self.jars.insert(domain, Shared { jar: Jar::decode(&cookies), ..Shared::default() });
        }
        supply.closed.iter().for_each(|domain| _ = self.jars.remove(domain));
        Ok(())
    }

    /// The worker has applied these to its own copy, and may since have applied newer ones, so its
    /// copy is not replaced on their account.
    pub fn set(&mut self, domain: DomainKey, url: &str, headers: &[String], worker: WorkerId) {
        let Ok(url) = Url::parse(url) else { return };
        let shared = self.jars.entry(domain).or_insert_with(|| Shared { holders: vec![worker], ..Shared::default() });
        headers.iter().for_each(|header| _ = shared.jar.set(header, &url));
        shared.holders.retain(|&holder| holder == worker);
        if !std::mem::replace(&mut shared.is_unsaved, true) {
            self.unsaved.push(domain);
        }
    }

    /// Adds cookies that the user gave, on top of those that sites have set. Returns the jars to
    /// store. Call it between batches.
    pub fn import(&mut self, cookies: &[Cookie], run: RunId, store: &mut Store) -> Result<Vec<(DomainKey, Bytes)>> {
        let mut jars: HashMap<_, _> =
            cookies.iter().map(|cookie| (DomainKey::of(&cookie.url), Jar::default())).collect();
        let stored = store.jars(run, &Vec::from_iter(jars.keys().copied()))?;
        jars.extend(stored.into_iter().map(|(domain, cookies)| (domain, Jar::decode(&cookies))));
        for Cookie { url, set_cookie } in cookies {
            jars.get_mut(&DomainKey::of(url)).zip(Url::parse(url).ok()).map(|(jar, url)| jar.set(set_cookie, &url));
        }
        let encoded = jars.iter().map(|(&domain, jar)| (domain, jar.encode())).collect();
        self.jars.extend(jars.into_iter().map(|(domain, jar)| (domain, Shared { jar, ..Shared::default() })));
        Ok(encoded)
    }

    pub fn has_cookies_for(&self, domain: DomainKey, url: &str) -> bool {
        self.jars.get(&domain).zip(Url::parse(url).ok()).is_some_and(|(shared, url)| shared.jar.header(&url).is_some())
    }

    pub fn take_unsaved(&mut self) -> Vec<(DomainKey, Bytes)> {
        let save = |domain| {
            let shared = self.jars.get_mut(&domain)?;
            shared.is_unsaved = false;
            Some((domain, shared.jar.encode()))
        };
        self.unsaved.drain(..).filter_map(save).collect()
    }

    /// The cookies to send with a grant, unless the worker has them.
    pub fn lend(&mut self, domain: DomainKey, worker: WorkerId) -> Option<Bytes> {
        let shared = self.jars.get_mut(&domain).filter(|shared| !shared.holders.contains(&worker))?;
        shared.holders.push(worker);
        Some(shared.jar.encode())
    }

    /// The worker's lease is over, and its copy with it.
    pub fn released(&mut self, domain: DomainKey, worker: WorkerId) {
        if let Some(shared) = self.jars.get_mut(&domain) {
            shared.holders.retain(|&holder| holder != worker);
        }
    }
}
