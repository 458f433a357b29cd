//! What a crawl would make of one URL. It is fetched as a worker would, and judged by the crawl's own rules,
//! with no store and no queue.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use trawlnet_proto::{Answer, Change, Failure, Purpose, Record, Seed, Spec, Task, Withheld, outcome};
use trawlnet_shared::{
    cookies::Jar,
    identity::DomainKey,
    packed,
    robots::{self, PRODUCT_TOKEN, Rules},
    scope::{Boundary, Pass, Reason},
    traps,
    urls::{MAX_REDIRECTS, Parts},
};
use trawlnet_worker::{Fetcher, Machine, Options};
use url::Url;

pub struct Inspector {
    spec: Spec,
    fetcher: Arc<Fetcher>,
    boundary: Boundary,
    jar: Jar,
    /// By origin, or why they cannot be known.
    robots: HashMap<String, Result<Rules, String>>,
}

pub struct Inspection {
    /// Each URL that led to another, with its status or the name of the step that changed it.
    pub redirects: Vec<(String, serde_json::Value)>,
    pub url: String,
    pub robots: String,
    /// Why a link to it would not be followed from the seeds.
    pub skipped: Option<Reason>,
    pub rule: Option<usize>,
    /// Absent if it may not be fetched.
    pub record: Option<Record>,
    pub links: Vec<Link>,
}

pub struct Link {
    pub url: String,
    /// `next`, `link`, `download`, `feed`, `entry`, `added` or `check`.
    pub kind: &'static str,
    /// The reason, and any detail.
    pub skipped: Option<(&'static str, Option<String>)>,
}

impl Inspector {
    /// `page` is trusted as a seed is, since the user has typed it. It makes the scope only if there are no `seeds`.
    pub fn new(spec: Spec, worker: Options, page: &Seed, seeds: &[Seed]) -> Self {
        let mut boundary = Boundary::new(&spec, []);
        seeds.iter().for_each(|seed| _ = (boundary.add_seed(&seed.url), boundary.trust_seed(&seed.url, &spec)));
        // Headers that name no host are for the seeds' sites alone.
        if seeds.is_empty() || spec.access().headers.iter().all(|header| !header.host.is_empty()) {
            boundary.trust_seed(&page.url, &spec);
        }
        let fetcher = Arc::new(Fetcher::new(&spec, &Arc::new(Machine::new(worker))));
        Self { spec, fetcher, boundary, jar: Jar::default(), robots: HashMap::default() }
    }

    pub async fn inspect(mut self, mut url: String, is_seed: bool) -> Inspection {
        let (mut redirects, mut is_rewritten, mut withheld) = (Vec::new(), false, None);
        let (robots, record) = loop {
            if is_seed {
                self.boundary.add_seed(&url);
            }
            let robots = match self.permission(&url).await {
                Ok(verdict) => verdict,
                Err(refusal) => break (refusal, None),
            };
            let task =
                Task { url: url.clone(), purpose: Purpose::PageOrListing.into(), is_rewritten, ..Task::default() };
            let mut record = match self.run(task).await {
                outcome::Result::Withheld(Withheld { step, instead: None }) => {
                    withheld = Some(Reason::Step { what: format!("{step} drops the request") });
                    break (robots, None);
                }
                outcome::Result::Withheld(Withheld { step, instead: Some(instead) }) => {
                    redirects.push((std::mem::replace(&mut url, instead), step.into()));
                    is_rewritten = true;
                    continue;
                }
                result => Record::of(answer_of(result)),
            };
            is_rewritten = false;
            match record.redirect.take_if(|_| redirects.len() < MAX_REDIRECTS as usize) {
                Some(target) => redirects.push((std::mem::replace(&mut url, target), record.status().into())),
                None => {
                    record.set_change(if record.succeeded() { Change::New } else { Change::None });
                    break (robots, Some(Record { url: url.clone(), fetched_at: trawlnet_proto::unix_ms(), ..record }));
                }
            }
        };
        let (skipped, rule) =
            (withheld.or(self.boundary.judge(&url).err().filter(|_| !is_seed)), self.fetcher.rule_for(&url));
        let links = record.as_ref().map(|page| self.links_of(page, is_seed)).unwrap_or_default();
        Inspection { redirects, url, robots, skipped, rule, record, links }
    }

    async fn run(&mut self, mut task: Task) -> outcome::Result {
        task.set_trust(self.boundary.trust(Parts::of(&task.url).origin));
        let fetched = self.fetcher.clone().fetch(task, Some(&self.jar), None).await;
        for from in fetched.cookies_from.iter() {
            fetched.outcome.set_cookies.iter().for_each(|cookie| _ = self.jar.set(cookie, from));
        }
        fetched.outcome.result.expect("every task has a result")
    }

    /// In words, either way.
    async fn permission(&mut self, url: &str) -> Result<String, String> {
        self.boundary.judge_seed(url).map_err(|_| "not read: the domain is blocked")?;
        if self.spec.frontier().ignores_robots {
            return Ok("ignored".into());
        }
        let Parts { origin, target, .. } = Parts::of(url);
        if !self.robots.contains_key(origin) {
            let rules = self.read_robots(origin).await;
            self.robots.insert(origin.into(), rules);
        }
        let rules =
            self.robots[origin].as_ref().map_err(|cause| format!("unreadable, so no page may be fetched: {cause}"))?;
        match (rules.forbidding_line(target), rules.crawl_delay) {
            (Some(line), _) => Err(format!("forbidden by line {line}")),
            (None, Some(delay)) => Ok(format!("allowed, with a Crawl-delay of {}", humantime::format_duration(delay))),
            (None, None) => Ok("allowed".into()),
        }
    }

    async fn read_robots(&mut self, origin: &str) -> Result<Rules, String> {
        let mut url = [origin, robots::PATH].concat();
        for _ in 0..=robots::MAX_REDIRECTS {
            let task = Task { url, purpose: Purpose::Robots.into(), ..Task::default() };
            match answer_of(self.run(task).await).map_err(|failure| failure.to_string())? {
                answer if answer.is_transient() => return Err(format!("it answered {}", answer.status)),
                Answer { redirect: Some(target), .. } if self.boundary.judge_seed(&target).is_ok() => url = target,
                answer => return Ok(Rules::parse(&answer.body, PRODUCT_TOKEN)),
            }
        }
        Ok(Rules::default())
    }

    /// Each URL once, as the first thing that it is.
    fn links_of(&mut self, page: &Record, is_seed: bool) -> Vec<Link> {
        let leads = page.leads();
        let [all, followed, entries] = [&page.links[..], page.followed_links(), &leads.entries]
            .map(|lines| packed::unpack_links(lines).unwrap_or_default());
        let found = (leads.downloads.iter().map(|file| (&*file.url, "download")))
            .chain(leads.feeds.iter().map(|feed| (&**feed, "feed")))
            .chain(packed::entries(&entries).map(|entry| (entry.url, "entry")))
            .chain(leads.added.iter().map(|added| (&*added.url, "added")))
            .chain(leads.next.iter().map(|next| (&**next, "next")))
            .chain(followed.lines().chain(all.lines()).map(|link| (link, "link")));
        let in_words = |reason: Reason| (reason.name(), reason.detail());
        let (followed, mut seen, mut links) = (HashSet::from_iter(followed.lines()), HashSet::default(), Vec::new());
        for (written, kind) in found {
            let url = traps::without_parameters(written, &self.spec.frontier().dropped_parameters).into_owned();
            if !seen.insert(url.clone()) {
                continue;
            }
            let pass = match kind {
                "download" => Some(Pass::Download),
                "feed" => (DomainKey::of(&url) == DomainKey::of(&page.url)).then_some(Pass::Feed),
                "entry" => is_seed.then_some(Pass::Entry),
                "added" => (Parts::of(&url).host == Parts::of(&page.url).host).then_some(Pass::Entry),
                _ => None,
            };
            pass.map(|pass| self.boundary.give_pass(&url, pass));
            let skipped = match kind {
                "link" | "next" if !self.spec.frontier().follow_links => {
                    Some(("follow", Some("links are not followed".into())))
                }
                "link" if !followed.contains(written) => {
                    Some(("rule", Some("its `follow` or a step leaves it out".into())))
                }
                _ => self.judge(&url, kind, page.nofollow, is_seed).err().map(in_words),
            };
            let is_checked = self.spec.frontier().checks_external && skipped == Some((Reason::Scope.name(), None));
            links.push(match is_checked {
                true => Link { skipped: self.boundary.judge_anywhere(&url).err().map(in_words), url, kind: "check" },
                false => Link { url, kind, skipped },
            });
        }
        links
    }

    fn judge(&self, url: &str, kind: &str, nofollow: bool, is_seed: bool) -> Result<(), Reason> {
        if nofollow && !["download", "added"].contains(&kind) {
            return Err(Reason::Nofollow);
        }
        self.boundary.judge(url)?;
        if is_seed && self.spec.frontier().max_depth == Some(0) && !["download", "next"].contains(&kind) {
            return Err(Reason::MaxDepth);
        }
        let rules = self.robots.get(Parts::of(url).origin).and_then(|rules| rules.as_ref().ok());
        rules
            .and_then(|rules| rules.forbidding_line(Parts::of(url).target))
            .map_or(Ok(()), |line| Err(Reason::Robots { line }))
    }

    pub fn import(&mut self, cookies: &[trawlnet_proto::Cookie]) {
        for cookie in cookies {
            Url::parse(&cookie.url).map(|from| self.jar.set(&cookie.set_cookie, &from)).ok();
        }
    }
}

fn answer_of(result: outcome::Result) -> Result<Answer, Failure> {
    match result {
        outcome::Result::Answer(answer) => Ok(answer),
        outcome::Result::Failure(failure) => Err(failure),
        _ => Err(Failure::default()),
    }
}
