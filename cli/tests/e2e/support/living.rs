//! A site that changes between runs, and answers conditional requests.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::{Reply, Site, sorted};

const LONG_AGO: &str = "Sun, 06 Nov 1994 08:49:37 GMT";

#[derive(Default)]
struct State {
    /// Each with its ETag, if it has one.
    pages: BTreeMap<String, (Reply, Option<String>)>,
    edits: u32,
    answers: Vec<(String, u16)>,
}

pub struct Living {
    pub site: Site,
    state: Arc<Mutex<State>>,
}

impl Living {
    pub fn of<'p>(pages: impl IntoIterator<Item = (&'p str, Reply)>) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let site = Site::serve(move |hit| {
            let mut state = shared.lock().unwrap();
            let conditions = (hit.header("if-none-match"), hit.header("if-modified-since"));
            let reply = match state.pages.get(&hit.path) {
                Some((_, Some(tag))) if conditions == (Some(tag), Some(LONG_AGO)) => Reply::status(304),
                Some((reply, Some(tag))) => reply.clone().header("ETag", tag).header("Last-Modified", LONG_AGO),
                Some((reply, None)) => reply.clone(),
                None => Reply::status(404),
            };
            state.answers.push((hit.path.clone(), reply.status));
            reply
        });
        let living = Self { site, state };
        pages.into_iter().for_each(|(path, reply)| living.put(path, reply));
        living
    }

    pub fn url(&self, path: &str) -> String {
        self.site.url(path)
    }

    pub fn put(&self, path: &str, reply: Reply) {
        let mut state = self.state.lock().unwrap();
        state.edits += 1;
        let tag = (reply.status == 200).then(|| format!("\"{}\"", state.edits));
        state.pages.insert(path.into(), (reply, tag));
    }

    /// It is then sent in full each time.
    pub fn put_untagged(&self, path: &str, reply: Reply) {
        self.state.lock().unwrap().pages.insert(path.into(), (reply, None));
    }

    pub fn remove(&self, path: &str) {
        self.state.lock().unwrap().pages.remove(path);
    }

    /// Since the last call, sorted, as `PATH STATUS`. The files that a crawler asks any site for are left out.
    pub fn answers(&self) -> Vec<String> {
        let answers = std::mem::take(&mut self.state.lock().unwrap().answers).into_iter();
        let of_pages = answers.filter(|(path, _)| !["/robots.txt", "/sitemap.xml"].contains(&path.as_str()));
        sorted(of_pages.map(|(path, status)| format!("{path} {status}")))
    }
}
