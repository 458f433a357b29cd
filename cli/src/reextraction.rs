//! A run's records as other fields and rules would have made them, on all cores.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::prelude::*;
use trawlnet_export::Needs;
use trawlnet_proto::{Record, Run, Spec, Tally};
use trawlnet_shared::{carried, identity::Fingerprint, traps, urls::MAX_REDIRECTS};
use trawlnet_worker::Rereader;

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
    pager::Pager,
};

pub struct Reextraction {
    reader: Arc<Rereader>,
    fields: usize,
    carries: bool,
    /// What listings give to each page, as a JSON object.
    carried: HashMap<Fingerprint, String>,
    fills: Mutex<Tally>,
}

impl Reextraction {
    /// Links are sought only if an output has them, or a rule needs them.
    pub fn new(spec: &Spec, with_links: bool) -> Result<Self> {
        let (mut spec, fields, carries) = (spec.clone(), spec.extraction().fields.len(), spec.extraction().carries);
        spec.extraction.get_or_insert_default().with_links |= with_links || carries;
        let frontier = spec.frontier.get_or_insert_default();
        (frontier.follow_links, frontier.follow_feeds, frontier.follow_sitemaps) = Default::default();
        let reader = Rereader::new(&spec).map_err(Error::Usage)?.into();
        Ok(Self { reader, fields, carries, carried: HashMap::default(), fills: Mutex::default() })
    }

    /// A page's record may come before its listing's, so this reads the run once beforehand.
    pub async fn gather_carried(&mut self, client: &Client, run: &Run) -> Result<()> {
        let mut pages = Pager::needing(client, run, Needs { bodies: true, ..Needs::default() });
        let mut redirects = HashMap::<Fingerprint, Fingerprint>::default();
        while self.carries
            && let Some(records) = pages.next().await?
        {
            let moved = records.iter().filter_map(|record| Some((&record.url, record.redirect.as_ref()?)));
            redirects.extend(moved.map(|(from, to)| (Fingerprint::of(from), Fingerprint::of(to))));
            let reader = self.reader.clone();
            let read = move |record: Record| reader.reread(&record).ok()?.leads.map(|leads| leads.carried);
            let given = blocking(move || records.into_par_iter().filter_map(read).flatten().collect::<Vec<_>>()).await;
            for to in given {
                self.give(
                    Fingerprint::of(&traps::without_parameters(&to.url, &run.spec().frontier().dropped_parameters)),
                    to.fields,
                );
            }
        }
        for (from, fields) in self.carried.clone().into_iter().filter(|(key, _)| redirects.contains_key(key)) {
            let targets = std::iter::successors(Some(from), |from| redirects.get(from).copied());
            targets.skip(1).take(MAX_REDIRECTS as usize).for_each(|target| self.give(target, fields.clone()));
        }
        Ok(())
    }

    fn give(&mut self, page: Fingerprint, fields: String) {
        let merged = self.carried.remove(&page).into_iter().fold(fields, carried::merge);
        self.carried.insert(page, merged);
    }

    /// To those that are wanted. It blocks.
    pub fn apply(&self, records: &mut [Record], wanted: &[bool]) {
        records.par_iter_mut().zip(wanted).filter(|&(_, &is_wanted)| is_wanted).for_each(|(record, _)| {
            let is_readable = record.status.is_some() && (record.redirect.is_some() || !record.lacks_body());
            let new = is_readable.then(|| Record::of(self.reader.reread(record)));
            self.renew(record, new.unwrap_or_default());
        });
        let mut tally = self.fills.lock().expect("no panic holds it");
        let read = records.iter().zip(wanted).filter(|&(_, &is_wanted)| is_wanted);
        read.for_each(|(record, _)| tally.count_fields(record.version(), self.fields, u64::saturating_add));
    }

    /// A page that is too complex for the new rules fails, as it would in a crawl.
    fn renew(&self, record: &mut Record, new: Record) {
        if new.error.is_some() {
            (record.status, record.error) = (None, new.error);
        } else if new.status.is_some() {
            (record.title, record.links) = (new.title, new.links);
        }
        record.is_dropped = new.is_dropped;
        (record.fields, record.extras, record.leads, record.version) = (new.fields, new.extras, new.leads, new.version);
        let carried = self.carries.then(|| self.carried.get(&Fingerprint::of(&record.url)).cloned()).flatten();
        if carried.is_some() || record.note.is_some() {
            record.note.get_or_insert_default().carried = carried;
        }
    }

    /// With nothing but its fields and their fills.
    pub fn tally(&self) -> Tally {
        self.fills.lock().expect("no panic holds it").clone()
    }
}
