//! Real leaders on a real store and real workers' agendas, in simulated time, over a network that
//! loses and delays messages. The guarantees are checked after every step.
//!
//! `SIMULATIONS=1000` runs more seeds.

mod judge;
mod leader;
mod web;
mod worker;

use std::time::{Duration, Instant};

use fastrand::Rng;
use trawlnet_proto::{Action, Frontier, Pace, Scope, Spec};

use crate::{
    Database, Location,
    clock::{self, SIMULATED},
};
use judge::Judge;
use leader::Seat;
use web::Web;
use worker::Worker;

const STEP: Duration = Duration::from_millis(10);
const TIME_OF_TROUBLES: Duration = Duration::from_secs(90);
const PATIENCE: Duration = Duration::from_secs(900);
const CRAWLS: [&str; 2] = ["deep", "limited"];

fn specs(rng: &mut Rng) -> [Spec; 2] {
    let pace = Pace {
        delay_us: Some(*rng.choice(&[0, 400_000, 400_000]).unwrap()),
        per_domain: rng.u32(1..4),
        retries: 9,
        max_wait_ms: 60_000,
        ..Pace::default()
    };
    let everywhere = Frontier { scope: Scope::All.into(), follow_links: true, ..Frontier::default() };
    let deep = (Frontier { max_depth: Some(4), ..everywhere.clone() }, pace);
    let limited =
        (Frontier { max_pages: Some(30), ..everywhere }, Pace { max_in_flight: rng.bool().then_some(2), ..pace });
    [deep, limited].map(|(frontier, pace)| Spec { frontier: Some(frontier), pace: Some(pace), ..Spec::default() })
}

fn simulate(seed: u64) {
    let (mut rng, folder, zero) = (Rng::with_seed(seed), tempfile::tempdir().unwrap(), Instant::now());
    let set_clock =
        |elapsed: Duration| SIMULATED.set(Some((zero + elapsed, 1_800_000_000_000 + elapsed.as_millis() as i64)));
    set_clock(Duration::ZERO);
    let (database, specs) = (Database::create(&Location::Sqlite(folder.path().join("a.db"))).unwrap(), specs(&mut rng));
    let mut web = Web::new(*specs[0].pace(), &mut rng);
    let mut seats = [(); 2].map(|()| Seat::new(database.clone()));
    let mut workers = [2, 4, 8].map(Worker::new);
    seats[0].step();
    CRAWLS.into_iter().zip(specs).for_each(|(name, spec)| seats[0].submit(name, spec, web.seed()));
    let mut judge = Judge::new(&database, &web);

    for elapsed in (1..).map(|steps| STEP * steps) {
        assert!(elapsed < PATIENCE, "the crawls do not end");
        set_clock(elapsed);
        let is_calm = elapsed > TIME_OF_TROUBLES;
        if !is_calm && rng.u32(..250) == 0 {
            inflict(&mut seats, &mut workers, &mut rng);
        } else if is_calm && elapsed.subsec_nanos() == 0 {
            seats.iter_mut().for_each(|seat| CRAWLS.into_iter().for_each(|name| seat.order(name, Action::Resume)));
        }
        workers.iter_mut().for_each(|worker| worker.step(&mut seats, &mut web, &mut rng));
        // The store changes only at a commit.
        if seats.each_mut().map(Seat::step).contains(&true) && judge.check(&mut web) {
            return;
        }
    }
}

fn inflict(seats: &mut [Seat], workers: &mut [Worker], rng: &mut Rng) {
    let until = clock::now() + Duration::from_millis(rng.u64(200..9000));
    let (seat, at) = (&mut seats[rng.usize(..2)], rng.usize(..workers.len()));
    match rng.u8(..12) {
        0 => seat.crash(),
        1 => seat.lose_database(),
        2 => seat.frozen_until = until,
        3 => seat
            .order(rng.choice(CRAWLS).unwrap(), rng.choice([Action::Pause, Action::Resume, Action::Resume]).unwrap()),
        4 => workers[at].crash(),
        5 => workers[at].drain(),
        6 => workers[at].frozen_until = until,
        7 => workers[0].offline_until = until + Duration::from_secs(10),
        _ => workers[at].lose_messages(rng),
    }
}

#[test]
fn the_guarantees_hold_at_every_step() {
    for seed in 0..std::env::var("SIMULATIONS").map_or(24, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        simulate(seed);
    }
}
