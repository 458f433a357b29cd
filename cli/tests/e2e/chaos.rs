//! PostgreSQL, two coordinators, four workers and a following `crawl`, under random faults, judged
//! by the site's own log. `scripts/chaos` runs it at full size.

use std::{
    collections::BTreeSet,
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use nix::sys::signal::{SIGCONT, SIGSTOP};
use trawlnet_bench::web::{Resource, Settings, Visit, Web};
use trawlnet_testkit::{Postgres, free_port};

use crate::support::{Process, Relay, User, http_get, wait_until};

const DELAY: Duration = Duration::from_millis(100);
const WORKERS: usize = 4;
/// A thawed worker's requests that were under way are written within this.
const THAW: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillWorker,
    FreezeWorker,
    KillLeader,
    FreezeLeader,
    RestartDatabase,
    CutWorkers,
    StallWorkers,
    CutDatabase,
}

const FAULTS: [Fault; 8] = {
    use Fault::*;
    [KillWorker, FreezeWorker, KillLeader, FreezeLeader, RestartDatabase, CutWorkers, StallWorkers, CutDatabase]
};

struct Node {
    command: String,
    process: Process,
    frozen_until: Option<Instant>,
}

struct Rig {
    user: User,
    postgres: Postgres,
    to_database: Relay,
    /// Of the coordinators, and the relays by which the workers reach them.
    ports: [u16; 2],
    to_coordinators: [Relay; 2],
    /// The workers, and then the coordinators.
    nodes: Vec<Node>,
    workers_thawed: Vec<SystemTime>,
}

impl Rig {
    fn start() -> Self {
        let (user, postgres, ports) =
            (User::new(), Postgres::start(&[]).unwrap(), [(); 2].map(|()| free_port().unwrap()));
        let (to_database, to_coordinators) = (Relay::to(postgres.port), ports.map(Relay::to));
        let db = postgres.create_database().unwrap().replace(&postgres.port.to_string(), &to_database.port.to_string());
        let worker = format!(
            "worker --allow-private 127.0.0.1 --coordinator {}",
            addresses(to_coordinators.each_ref().map(|relay| relay.port))
        );
        let coordinators = ports.map(|port| format!("coordinator --db {db} --listen 127.0.0.1:{port}"));
        let commands = std::iter::repeat_n(worker, WORKERS).chain(coordinators);
        let nodes: Vec<_> =
            commands.map(|command| Node { process: user.start(&command), command, frozen_until: None }).collect();
        nodes[..WORKERS].iter().for_each(|node| node.process.wait_for_log("working for"));
        Self { user, postgres, to_database, ports, to_coordinators, nodes, workers_thawed: Vec::new() }
    }

    fn inflict(&mut self, fault: Fault, rng: &mut fastrand::Rng) {
        let leads = |&at: &usize| {
            let is_ready = || {
                http_get(&format!("127.0.0.1:{}", self.ports[at]), "/readyz")
                    .is_ok_and(|answer| answer.contains(" 200 "))
            };
            self.nodes[WORKERS + at].frozen_until.is_none() && is_ready()
        };
        let (leader, worker) = ((0..2).find(leads).unwrap_or(rng.usize(..2)), rng.usize(..WORKERS));
        // Some end before a lease does, and some after.
        let span = Duration::from_millis(rng.u64(500..9000));
        match fault {
            Fault::KillWorker => self.replace(worker),
            Fault::KillLeader => self.replace(WORKERS + leader),
            Fault::FreezeWorker => self.freeze(worker, span),
            Fault::FreezeLeader => self.freeze(WORKERS + leader, span),
            Fault::RestartDatabase => self.postgres.crash().and_then(|()| self.postgres.start_again()).unwrap(),
            Fault::CutWorkers => self.to_coordinators[leader].cut(),
            Fault::StallWorkers => self.to_coordinators[leader].stall(span),
            Fault::CutDatabase => self.to_database.cut(),
        }
    }

    fn replace(&mut self, at: usize) {
        let node = &mut self.nodes[at];
        assert!(!node.process.log().contains("panicked"));
        node.process.kill();
        (node.process, node.frozen_until) = (self.user.start(&node.command), None);
    }

    fn freeze(&mut self, at: usize, span: Duration) {
        self.nodes[at].process.signal(SIGSTOP);
        self.nodes[at].frozen_until = Some(Instant::now() + span);
    }

    /// Thaws what is due, and restarts a coordinator that found no database, as systemd would.
    fn tend(&mut self) {
        for at in 0..self.nodes.len() {
            if self.nodes[at].process.has_ended() {
                assert!(self.nodes[at].process.log().contains("cannot use the database"));
                self.replace(at);
            } else if self.nodes[at].frozen_until.take_if(|until| *until < Instant::now()).is_some() {
                self.workers_thawed.extend((at < WORKERS).then(SystemTime::now));
                self.nodes[at].process.signal(SIGCONT);
            }
        }
        sleep(Duration::from_millis(20));
    }
}

fn addresses(ports: [u16; 2]) -> String {
    ports.map(|port| format!("127.0.0.1:{port}")).join(",")
}

#[test]
fn nothing_is_lost_doubled_or_rushed() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (pages, domains, faults) =
        (setting("CHAOS_URLS", 3000), setting("CHAOS_DOMAINS", 20), setting("CHAOS_FAULTS", 8));
    let mut rng = fastrand::Rng::with_seed(setting("CHAOS_SEED", 1).into());
    let mut plan = Vec::from_iter(FAULTS.into_iter().cycle().take(faults as usize));
    rng.shuffle(&mut plan);

    let web = Web::start(Settings { pages, domains, latency_ms: 20, timed: true, ..Settings::default() }).unwrap();
    let (mut rig, fetched) =
        (Rig::start(), || web.requests_by_page().iter().filter(|&&requests| requests > 0).count() as u32);
    let flags = format!(
        "--scope all --resolve *.test=127.0.0.1 --delay {}ms --coordinator {}",
        DELAY.as_millis(),
        addresses(rig.ports)
    );
    let mut crawl = rig.user.start(&format!("crawl {} {flags}", web.pages().url(0)));
    wait_until("it is under way", || fetched() > domains);
    for fault in plan {
        // The next fault comes with progress, or else in the middle of the recovery from this one.
        let (enough, impatience) =
            (fetched() + pages / (faults + 1) * 9 / 10, Instant::now() + Duration::from_millis(rng.u64(1000..9000)));
        assert!(!crawl.has_ended(), "it ended before the faults did");
        rig.inflict(fault, &mut rng);
        while fetched() < enough && Instant::now() < impatience {
            rig.tend();
        }
    }
    let (under_faults, give_up) = (fetched(), Instant::now() + Duration::from_secs(120) + DELAY * 2 * pages / domains);
    while !crawl.has_ended() {
        assert!(Instant::now() < give_up, "it is stuck at {} pages", fetched());
        rig.tend();
    }

    let records = crawl.wait().expect(0, "").records();
    let succeeded = BTreeSet::from_iter(
        records.iter().filter(|record| record["status"] == 200).map(|record| record["url"].as_str().unwrap()),
    );
    let lost = (0..pages).filter(|&page| !succeeded.contains(&*web.pages().url(page))).count();
    let doubled = records.len() - BTreeSet::from_iter(records.iter().map(|record| record["url"].as_str())).len();
    let visits = web.visits();
    let refetched =
        visits.iter().filter(|visit| matches!(visit.resource, Resource::Page(_))).count() - fetched() as usize;
    let (excused, rushed) = short_gaps(visits, &rig.workers_thawed);
    println!(
        "{faults} faults, during {under_faults} of {pages} URLs on {domains} domains: {lost} lost, {doubled} duplicate records, \
        {rushed} gaps under the delay, {excused} more excused after a thaw, {refetched} refetches"
    );
    assert_eq!((lost, doubled, rushed), (0, 0, 0));
}

/// How many involve a request just after a worker's thaw, and how many do not.
fn short_gaps(mut visits: Vec<Visit>, thaws: &[SystemTime]) -> (usize, usize) {
    visits.sort_by_key(|visit| (visit.domain, visit.arrived));
    let is_short =
        |pair: &&[Visit]| pair[0].domain == pair[1].domain && pair[1].arrived < pair[0].arrived + DELAY.mul_f32(0.975);
    let follows_thaw = |visit: &Visit| thaws.iter().any(|&thaw| (thaw..thaw + THAW).contains(&visit.arrived));
    let (excused, rushed): (Vec<_>, Vec<_>) =
        visits.windows(2).filter(is_short).partition(|pair| pair.iter().any(follows_thaw));
    (excused.len(), rushed.len())
}
