//! A crawl that has not started.

use std::{ffi::OsString, path::Path};

use serde_json::{Map, Value, json};

use super::{Crawler, Reader, Running};
use crate::{
    commands,
    error::{Error, Result},
    options::CrawlFlags,
    project::Project,
    seeds,
};

/// What to crawl, and how.
///
/// Every flag of `trawlnet crawl`, apart from those for the dashboard, logs and traces, is an [`option`](Self::option),
/// written as in a project file. The commonest have methods of their own. Without `db` or `coordinator` the store is temporary.
///
/// ```
/// use trawlnet::{Crawl, Error};
///
/// let crawl = Crawl::new("https://shop.example/").option("include", ["/item/*"]).option("delay", "500ms");
/// assert!(crawl.check().is_ok());
///
/// let Err(Error::Usage(problem)) = crawl.option("max_dept", 2).check() else { panic!() };
/// assert_eq!(problem, "unknown option `max_dept`; did you mean `max_depth`?");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Crawl {
    urls: Vec<String>,
    project: Option<OsString>,
    options: Map<String, Value>,
    wants_sitemaps: bool,
    follows_by_hand: bool,
}

impl Crawl {
    /// From one seed. A bare host name gets `https://`. [`Crawl::default`] has none.
    pub fn new(url: impl Into<String>) -> Self {
        Self::default().seeds([url])
    }

    /// Adds seeds. For a file of them, set the option `seeds` to its path.
    pub fn seeds(mut self, urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.urls.extend(urls.into_iter().map(Into::into));
        self
    }

    /// Takes the options, fields and rules of a project file, where it has none of its own.
    pub fn project(mut self, path: impl AsRef<Path>) -> Self {
        self.project = Some(path.as_ref().into());
        self
    }

    /// Sets any key of a project file: `max_depth` for `--max-depth`. A wrong one is refused when the crawl starts.
    pub fn option(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.options.insert(key.into(), value.into());
        self
    }

    /// Adds a field: `CSS`, `CSS@attr` or `xpath:EXPR`.
    pub fn field(mut self, name: &str, selector: &str) -> Self {
        if let Value::Object(fields) = self.options.entry("fields").or_insert_with(|| json!({})) {
            fields.insert(name.into(), selector.into());
        }
        self
    }

    /// Links from a seed, by the shortest path.
    pub fn max_depth(self, depth: u32) -> Self {
        self.option("max_depth", depth)
    }

    /// Stops at exactly this many records.
    pub fn max_pages(self, pages: u64) -> Self {
        self.option("max_pages", pages)
    }

    /// Keeps the crawl in a SQLite file or at a `postgres://` URL, so that it can be resumed and run again.
    pub fn db(self, location: &str) -> Self {
        self.option("db", location)
    }

    /// Runs the crawl on a cluster.
    pub fn coordinator(self, urls: &str) -> Self {
        self.option("coordinator", urls)
    }

    /// Also gives an [`Event::Page`](crate::Event::Page) for each sitemap that is found, although it has no record.
    pub fn with_sitemaps(self, is_wanted: bool) -> Self {
        Self { wants_sitemaps: is_wanted, ..self }
    }

    /// Follows no link or entry but those that are given to [`Handle::follow`](crate::Handle::follow). Sitemaps and
    /// feeds are still found and read.
    pub fn follow_by_hand(self, is_by_hand: bool) -> Self {
        Self { follows_by_hand: is_by_hand, ..self }
    }

    /// Finds what would be refused as [`Error::Usage`] when it starts, as far as that needs no store.
    pub fn check(&self) -> Result<()> {
        let flags = self.clone().into_flags().map_err(naming_options)?.0;
        seeds::parse_typed(&flags.urls).and_then(|_| flags.spec().map(drop)).map_err(naming_options)
    }

    /// Starts it by itself. To have several crawls keep their politeness together, use one [`Crawler`].
    pub async fn start(self) -> Result<Running> {
        Crawler::new().start(self).await
    }

    pub(super) fn into_flags(self) -> Result<(CrawlFlags, Reader)> {
        let mut own = Project::of_options(&self.options, &commands::options_definition())?;
        let urls = [self.urls, std::mem::take(&mut own.urls)].concat();
        let project = self.project.into_iter().flat_map(|path| ["--project".into(), path]);
        // The rest go in afterwards, since they may be millions.
        let first = urls.first().into_iter().flat_map(|url| ["--".into(), url.into()]);
        let arguments =
            Vec::from_iter(["trawlnet", "crawl"].map(OsString::from).into_iter().chain(project).chain(own.flags()));
        if urls.is_empty() && !self.options.contains_key("seeds") && !arguments.contains(&"--project".into()) {
            return Err(Error::Usage("there is nothing to crawl; give a URL, `seeds` or `project`".into()));
        }
        let mut flags = commands::crawl_flags(arguments.into_iter().chain(first).collect())?;
        own.overrule(&mut flags.options);
        if !urls.is_empty() {
            flags.urls = urls;
        }
        Ok((flags, Reader::Program { wants_sitemaps: self.wants_sitemaps, follows_by_hand: self.follows_by_hand }))
    }
}

/// A program's author has written `max_depth`, not `--max-depth`.
pub(super) fn naming_options(error: Error) -> Error {
    let Error::Usage(message) = error else { return error };
    let (definition, mut pieces) = (commands::options_definition(), message.split("--"));
    let start = pieces.next().unwrap_or_default().to_owned();
    Error::Usage(pieces.fold(start, |text, piece| {
        let (flag, rest) =
            piece.split_at(piece.find(|c: char| !c.is_ascii_lowercase() && c != '-').unwrap_or(piece.len()));
        match definition.get_arguments().any(|known| known.get_long() == Some(flag)) {
            true => format!("{text}`{}`{rest}", flag.replace('-', "_")),
            false => format!("{text}--{piece}"),
        }
    }))
}
