//! One session with a coordinator: it carries out the agenda. Dropping it abandons every request.

use std::{
    collections::VecDeque,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use futures_util::{FutureExt, StreamExt, stream::BoxStream};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
    time::{sleep, sleep_until, timeout},
};
use tonic::Status;
use trawlnet_bodies::Bucket;
use trawlnet_proto::{Hello, Orders, PROTOCOL_VERSION, Report, RunSpec, outcome};
use trawlnet_shared::{cookies::Jar, identity::DomainKey};

use crate::{
    Agenda, Link, Mode, Start,
    courier::{self, Parcel},
    heartbeat::{self, PATIENCE},
    http::{Callback, Fetched, Fetcher, Loan, Machine},
    metrics::{self, METRICS, Witness},
    strain::Strain,
};

/// For the last report's upload and commit.
const FAREWELL_PATIENCE: Duration = Duration::from_secs(5);

type RunId = i64;
type Sent = (DomainKey, u64, Instant);

/// Why a session is over, if not because the worker was told to leave.
pub enum Ending {
    Lost(Status),
    BucketFails(Arc<Bucket>),
}

pub struct Session {
    pub id: u64,
    machine: Arc<Machine>,
    orders: BoxStream<'static, Result<Orders, Status>>,
    send: Arc<dyn Fn(Report) + Send + Sync>,
    /// No request may be in flight after this. The sender goes when the session is over.
    valid_until: watch::Receiver<Instant>,
    _heartbeats: JoinSet<()>,
    courier: JoinSet<Option<Arc<Bucket>>>,
    parcels: mpsc::UnboundedSender<Parcel>,
    /// For the next parcel.
    buckets_by_task: HashMap<u64, Arc<Bucket>>,
    /// The memory of the bodies in each report that awaits its commit, and lastly in the next.
    loans: VecDeque<Vec<Loan>>,
    runs: HashMap<RunId, (Arc<Fetcher>, Option<Arc<Bucket>>)>,
    jars: HashMap<DomainKey, HashMap<RunId, Jar>>,
    agenda: Agenda,
    requests: JoinSet<(DomainKey, RunId, Fetched)>,
    requests_made: u64,
    strain: Strain,
}

impl Session {
    /// `replaces` is this worker's last session, all of whose requests have stopped.
    pub async fn open(link: &Arc<impl Link>, machine: &Arc<Machine>, replaces: Option<u64>) -> Result<Self, Status> {
        let (concurrency, has_browser) = (machine.options.concurrency, machine.options.browser.is_some());
        let host = gethostname::gethostname().to_string_lossy().into();
        let greeting = async {
            let mut connection = link
                .open(Hello { protocol_version: PROTOCOL_VERSION, concurrency, replaces, has_browser, host })
                .await?;
            let orders = connection.orders.next().await.ok_or_else(|| Status::unavailable("it does not lead"))??;
            let valid_until = heartbeat::beat(&**link, orders.session()).await?;
            Ok::<_, Status>((connection, orders, valid_until))
        };
        let (connection, orders, valid_until) =
            timeout(PATIENCE, greeting).await.map_err(|_| Status::unavailable("it does not answer"))??;
        let ((extend, valid_until), (parcels, to_deliver)) = (watch::channel(valid_until), mpsc::unbounded_channel());
        let mut session = Self {
            id: orders.session(),
            machine: machine.clone(),
            orders: connection.orders,
            send: connection.report.clone(),
            valid_until,
            _heartbeats: JoinSet::from_iter([heartbeat::keep_alive(link.clone(), orders.session(), extend)]),
            courier: JoinSet::from_iter([courier::deliver(to_deliver, connection.report)]),
            parcels,
            buckets_by_task: HashMap::default(),
            loans: VecDeque::from([Vec::new()]),
            runs: HashMap::default(),
            jars: HashMap::default(),
            agenda: Agenda::new(concurrency),
            requests: JoinSet::new(),
            requests_made: 0,
            strain: Strain::new(),
        };
        session.obey(orders)?;
        Ok(session)
    }

    /// Returns `Ok` once it has left as the mode asked. Either way no request is in flight.
    pub async fn run(mut self, mode: watch::Receiver<Mode>) -> Result<(), Ending> {
        METRICS.connected.set(1);
        let result = self.work(mode).await;
        self.requests.shutdown().await;
        METRICS.connected.set(0);
        METRICS.in_flight.set(0);
        match &result {
            Ok(()) => self.leave().await,
            // What waits for its upload is dropped, and the coordinator gives it out again.
            Err(Ending::BucketFails(_)) => (self.send)(Report { goodbye: true, ..Report::default() }),
            Err(Ending::Lost(_)) => {}
        }
        result
    }

    async fn work(&mut self, mut mode: watch::Receiver<Mode>) -> Result<(), Ending> {
        let lost = |cause: &str| Ending::Lost(Status::unavailable(cause));
        let (sent, mut sent_events) = mpsc::unbounded_channel();
        let (mut extensions, mut mode_changes) = (self.valid_until.clone(), mode.clone());
        let mut has_ended = pin!(async move { while extensions.changed().await.is_ok() {} });
        let mut is_told_to_leave =
            pin!(async move { mode_changes.wait_for(|&mode| mode != Mode::Work).await.map(drop) });
        let mut alarm = pin!(sleep(Duration::ZERO));
        loop {
            let (now, valid_until) = (Instant::now(), *self.valid_until.borrow());
            if now >= valid_until {
                return Err(lost("heartbeats went unanswered"));
            }
            if self.agenda.is_draining() && (self.requests.is_empty() || *mode.borrow_and_update() == Mode::Quit) {
                return Ok(());
            }
            while let Some(start) = self.agenda.next_start(now, valid_until) {
                self.start(start, &sent, now);
            }
            METRICS.in_flight.set(self.requests.len() as i64);
            if let Some(report) = self.agenda.next_report(now) {
                self.dispatch(report);
            }
            let wake_at = self.agenda.wake_at(now).map_or(valid_until, |due| due.min(valid_until));
            if alarm.deadline() != wake_at.into() {
                alarm.set(sleep_until(wake_at.into()));
            }
            tokio::select! {
                biased;
                orders = self.orders.next() => {
                    let orders = orders.ok_or_else(|| lost("it closed the session"))?;
                    orders.and_then(|orders| self.obey(orders)).map_err(Ending::Lost)?;
                }
                _ = &mut is_told_to_leave, if !self.agenda.is_draining() => self.agenda.drain(now),
                Some(first) = self.requests.join_next() => {
                    // A request is written before it is answered, and the pacer must hear it so.
                    while let Ok((domain, task, at)) = sent_events.try_recv() {
                        self.agenda.sent(domain, task, at);
                    }
                    let mut next = Some(first);
                    while let Some(joined) = next {
                        let (domain, run, fetched) = joined.map_err(|error| lost(&error.to_string()))?;
                        self.finish(domain, run, fetched);
                        next = self.requests.try_join_next();
                    }
                }
                Some((domain, task, at)) = sent_events.recv() => self.agenda.sent(domain, task, at),
                () = &mut has_ended => return Err(lost("it ended the session")),
                Some(Ok(Some(bucket))) = self.courier.join_next() => return Err(Ending::BucketFails(bucket)),
                Ok(()) = mode.changed(), if self.agenda.is_draining() => {}
                () = &mut alarm => {}
            }
        }
    }

    fn obey(&mut self, mut orders: Orders) -> Result<(), Status> {
        for RunSpec { id, spec } in orders.runs.drain(..) {
            let spec = spec.unwrap_or_default();
            let bucket = (!spec.bucket.is_empty()).then(|| Bucket::open(&spec.bucket).map(Arc::new)).transpose();
            let bucket = bucket.map_err(|error| Status::failed_precondition(error.to_string()))?;
            self.runs.insert(id, (Arc::new(Fetcher::new(&spec, &self.machine)), bucket));
        }
        orders.ended_runs.iter().for_each(|run| _ = self.runs.remove(run));
        orders.releases.iter().for_each(|&domain| _ = self.jars.remove(&DomainKey(domain)));
        for grant in &orders.grants {
            for jar in &grant.jars {
                self.jars.entry(DomainKey(grant.domain)).or_default().insert(jar.run, Jar::decode(&jar.cookies));
            }
        }
        self.loans.drain(..(orders.acked_reports as usize).min(self.loans.len() - 1));
        self.agenda.obey(orders, Instant::now());
        Ok(())
    }

    fn start(&mut self, Start { domain, mut task, is_paced }: Start, sent: &mpsc::UnboundedSender<Sent>, now: Instant) {
        let (id, run) = (task.id, task.run);
        let Some((fetcher, _)) = self.runs.get(&run) else { return self.agenda.abandon(domain, id, now) };
        let on_sent = is_paced
            .then(|| sent.clone())
            .map(|sent| Box::new(move || _ = sent.send((domain, id, Instant::now()))) as Callback);
        let witness = Witness::of(&mut task);
        let is_for_second = task.url.starts_with("https:") && domain.0 % 2 != 0;
        let fetch = fetcher.clone().fetch(task, self.jars.get(&domain).and_then(|jars| jars.get(&run)), on_sent);
        self.requests_made += 1;
        let request = fetch.map(move |fetched| {
            metrics::count(&fetched.outcome, witness);
            (domain, run, fetched)
        });
        match self.machine.options.second_runtime.as_ref().filter(|_| is_for_second) {
            Some(runtime) => self.requests.spawn_on(request, runtime),
            None => self.requests.spawn(request),
        };
    }

    fn finish(
        &mut self,
        domain: DomainKey,
        run: RunId,
        Fetched { mut outcome, cookies_from, is_robots, loan }: Fetched,
    ) {
        if let Some(loans) = self.loans.back_mut().filter(|_| !loan.is_empty()) {
            loans.push(loan);
        }
        if let Some(url) = cookies_from {
            let jar = self.jars.entry(domain).or_default().entry(run).or_default();
            outcome.set_cookies.retain(|header| jar.set(header, &url));
        }
        if let Some((_, Some(bucket))) = self.runs.get(&run)
            && matches!(&outcome.result, Some(outcome::Result::Answer(answer)) if !is_robots && !answer.body.is_empty())
        {
            self.buckets_by_task.insert(outcome.task, bucket.clone());
        }
        self.agenda.finished(domain, outcome, Instant::now());
    }

    fn dispatch(&mut self, mut report: Report) {
        report.is_strained = self.strain.is_high()
            || self.requests.len() >= self.machine.options.concurrency as usize
            || self.machine.options.browser.as_ref().is_some_and(|browser| browser.is_full());
        self.loans.push_back(Vec::new());
        self.parcels.send(Parcel { report, buckets: std::mem::take(&mut self.buckets_by_task) }).ok();
    }

    async fn leave(&mut self) {
        tracing::info!("leaving after {} requests", self.requests_made);
        let goodbye = self.agenda.goodbye(Instant::now());
        self.dispatch(goodbye);
        // The coordinator closes the orders once it has read that.
        timeout(FAREWELL_PATIENCE, async { while let Some(Ok(_)) = self.orders.next().await {} }).await.ok();
    }
}
