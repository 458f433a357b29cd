//! One session with a coordinator. Dropping it abandons every request in flight.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::StreamExt;
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
    time::{sleep, sleep_until, timeout},
};
use tonic::{Code, Status};
use trawlnet_proto::{Hello, Orders, PROTOCOL_VERSION, Report};
use trawlnet_shared::{cookies::Jar, identity::DomainKey};

use crate::{
    Connection, Link, Mode, Options,
    http::{Fetched, Fetcher, OnSent},
    outbox::Outbox,
    pacer::{Pacer, Start},
};

const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);
/// For a coordinator to answer at all. One that is frozen accepts connections and says nothing.
const PATIENCE: Duration = Duration::from_secs(2);

type RunId = i64;

pub struct Session<'a> {
    options: &'a Options,
    connection: Connection,
    /// No request may be in flight after this. The sender goes when the session is over.
    valid_until: watch::Receiver<Instant>,
    _heartbeats: JoinSet<()>,
    fetchers: HashMap<RunId, Arc<Fetcher>>,
    jars: HashMap<DomainKey, HashMap<RunId, Jar>>,
    pacer: Pacer,
    requests: JoinSet<(DomainKey, RunId, Fetched)>,
    outbox: Outbox,
    requests_made: u64,
}

impl<'a> Session<'a> {
    pub async fn open(link: &Arc<impl Link>, options: &'a Options) -> Result<Self, Status> {
        let greeting = async {
            let mut connection =
                link.open(Hello { protocol_version: PROTOCOL_VERSION, concurrency: options.concurrency }).await?;
            let orders = connection.orders.next().await.ok_or_else(|| Status::unavailable("it does not lead"))??;
            let valid_until = heartbeat(&**link, orders.session()).await?;
            Ok::<_, Status>((connection, orders, valid_until))
        };
        let (connection, orders, valid_until) =
            timeout(PATIENCE, greeting).await.map_err(|_| Status::unavailable("it does not answer"))??;
        let (extend, valid_until) = watch::channel(valid_until);
        let mut heartbeats = JoinSet::new();
        heartbeats.spawn(keep_alive(link.clone(), orders.session(), extend));
        let mut session = Self {
            options,
            connection,
            valid_until,
            _heartbeats: heartbeats,
            fetchers: HashMap::default(),
            jars: HashMap::default(),
            pacer: Pacer::new(options.concurrency),
            requests: JoinSet::new(),
            outbox: Outbox::default(),
            requests_made: 0,
        };
        session.obey(orders);
        Ok(session)
    }

    /// Returns `Ok` once it has left as the mode asked.
    pub async fn run(mut self, mut mode: watch::Receiver<Mode>) -> Result<(), Status> {
        let (sent, mut sent_events) = mpsc::unbounded_channel();
        let (mut extensions, mut mode_changes) = (self.valid_until.clone(), mode.clone());
        let mut has_ended = pin!(async move { while extensions.changed().await.is_ok() {} });
        let mut is_told_to_leave =
            pin!(async move { mode_changes.wait_for(|&mode| mode != Mode::Work).await.map(drop) });
        let (mut alarm, mut is_draining) = (pin!(sleep(Duration::ZERO)), false);
        let mut starved = Vec::new();
        loop {
            let (now, valid_until) = (Instant::now(), *self.valid_until.borrow());
            if now >= valid_until {
                return Err(Status::unavailable("heartbeats went unanswered"));
            }
            if is_draining && (self.requests.is_empty() || *mode.borrow_and_update() == Mode::Quit) {
                return self.leave().await;
            }
            while !is_draining
                && self.outbox.has_room()
                && let Some(start) = self.pacer.next(now)
            {
                self.start(start, &sent, now);
            }
            if starved.drain(..).any(|domain| self.pacer.is_starved(domain)) {
                self.outbox.hurry();
            }
            if let Some(report) = self.outbox.take_if_due(now) {
                (self.connection.report)(Report { draining: is_draining, ..report });
            }
            let timer = self.pacer.next_timer().filter(|&due| due > now);
            let wake_at = [timer, self.outbox.due()].into_iter().flatten().fold(valid_until, Instant::min);
            if alarm.deadline() != wake_at.into() {
                alarm.set(sleep_until(wake_at.into()));
            }
            tokio::select! {
                biased;
                orders = self.connection.orders.next() => {
                    self.obey(orders.ok_or_else(|| Status::unavailable("it closed the session"))??);
                    if is_draining {
                        self.hand_back_all();
                    }
                }
                _ = &mut is_told_to_leave, if !is_draining => {
                    is_draining = true;
                    self.hand_back_all();
                    self.outbox.hand_back(std::iter::empty(), now);
                }
                Some(first) = self.requests.join_next() => {
                    // A request is written before it is answered, and the pacer must hear it so.
                    while let Ok((domain, task, at)) = sent_events.try_recv() {
                        self.pacer.sent(domain, task, at);
                    }
                    let mut next = Some(first);
                    while let Some(joined) = next {
                        let (domain, run, fetched) = joined.map_err(|error| Status::internal(error.to_string()))?;
                        self.finish(domain, run, fetched);
                        starved.push(domain);
                        next = self.requests.try_join_next();
                    }
                }
                Some((domain, task, at)) = sent_events.recv() => self.pacer.sent(domain, task, at),
                () = &mut has_ended => return Err(Status::unavailable("it ended the session")),
                Ok(()) = mode.changed(), if is_draining => {}
                () = &mut alarm => {}
            }
        }
    }

    fn obey(&mut self, orders: Orders) {
        let now = Instant::now();
        for run in orders.runs {
            self.fetchers.insert(run.id, Arc::new(Fetcher::new(&run.spec.unwrap_or_default(), self.options)));
        }
        orders.ended_runs.iter().for_each(|run| _ = self.fetchers.remove(run));
        for domain in orders.releases.into_iter().map(DomainKey) {
            self.pacer.release(domain);
            self.jars.remove(&domain);
        }
        for domain in orders.recalls.into_iter().map(DomainKey) {
            self.outbox.hand_back(self.pacer.recall(domain), now);
        }
        for grant in orders.grants {
            for jar in &grant.jars {
                self.jars.entry(DomainKey(grant.domain)).or_default().insert(jar.run, Jar::decode(&jar.cookies));
            }
            self.pacer.grant(grant, now);
        }
        self.outbox.acknowledged(orders.acked_reports);
    }

    fn start(
        &mut self,
        Start { domain, task, is_paced }: Start,
        sent: &mpsc::UnboundedSender<(DomainKey, u64, Instant)>,
        now: Instant,
    ) {
        let (id, run) = (task.id, task.run);
        let Some(fetcher) = self.fetchers.get(&run) else {
            self.pacer.finished(domain, id, Duration::ZERO, now);
            return self.outbox.hand_back(std::iter::once(id), now);
        };
        let on_sent =
            is_paced.then(|| sent.clone()).map(|sent| OnSent::new(move || _ = sent.send((domain, id, Instant::now()))));
        let fetch = fetcher.clone().fetch(task, self.jars.get(&domain).and_then(|jars| jars.get(&run)), on_sent);
        self.requests_made += 1;
        self.requests.spawn(async move { (domain, run, fetch.await) });
    }

    fn finish(&mut self, domain: DomainKey, run: RunId, Fetched { mut outcome, cookies_from }: Fetched) {
        if let Some(url) = cookies_from {
            let jar = self.jars.entry(domain).or_default().entry(run).or_default();
            outcome.set_cookies.retain(|header| jar.set(header, &url));
        }
        let now = Instant::now();
        let sent_at = self.pacer.finished(domain, outcome.task, Duration::from_millis(outcome.pause_ms), now);
        self.outbox.push(outcome, sent_at, now);
    }

    fn hand_back_all(&mut self) {
        let mut tasks = self.pacer.recall_all().peekable();
        if tasks.peek().is_some() {
            self.outbox.hand_back(tasks, Instant::now());
        }
    }

    async fn leave(mut self) -> Result<(), Status> {
        tracing::info!("leaving after {} requests", self.requests_made);
        self.requests.shutdown().await;
        (self.connection.report)(Report { goodbye: true, ..self.outbox.take(Instant::now()) });
        // The coordinator closes the orders once it has read that.
        timeout(PATIENCE, async { while let Some(Ok(_)) = self.connection.orders.next().await {} }).await.ok();
        Ok(())
    }
}

async fn heartbeat(link: &impl Link, session: u64) -> Result<Instant, Status> {
    let sent = Instant::now();
    Ok(sent + link.heartbeat(session).await?)
}

async fn keep_alive(link: Arc<impl Link>, session: u64, valid_until: watch::Sender<Instant>) {
    loop {
        sleep(HEARTBEAT_EVERY).await;
        match timeout(PATIENCE, heartbeat(&*link, session)).await {
            Ok(Ok(until)) => _ = valid_until.send_replace(until),
            Ok(Err(status)) if status.code() == Code::NotFound => return,
            _ => {}
        }
    }
}
