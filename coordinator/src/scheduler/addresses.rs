//! Many domains may live on one server, so only so many of them are leased at once on each public
//! address. A worker reports a domain's address before the first request to it.

use std::{collections::VecDeque, net::IpAddr};

use trawlnet_shared::identity::DomainKey;

use super::Scheduler;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Whereabouts {
    #[default]
    Unknown,
    /// On a private address, or behind a proxy.
    Uncounted,
    At(IpAddr, Standing),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Outside,
    Waiting,
    Seated,
}

/// The domains on one address.
#[derive(Default)]
pub struct Crowd {
    seated: u32,
    /// As the last domain to ask had it.
    seats: u32,
    waiting: VecDeque<DomainKey>,
}

impl Scheduler {
    /// Whether the domain may have leases. If not, it is served again when it may.
    pub(super) fn take_seat(&mut self, key: DomainKey) -> bool {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let Whereabouts::At(address, standing @ (Standing::Outside | Standing::Waiting)) = &mut domain.whereabouts
        else {
            return true;
        };
        let (crowd, limits) = (
            self.crowds.entry(*address).or_default(),
            domain.lanes.iter().map(|lane| self.runs[&lane.run].pace.per_address),
        );
        crowd.seats = limits.filter(|&limit| limit > 0).min().unwrap_or(u32::MAX);
        if *standing == Standing::Outside && crowd.seated < crowd.seats {
            (*standing, crowd.seated) = (Standing::Seated, crowd.seated + 1);
        } else if std::mem::replace(standing, Standing::Waiting) == Standing::Outside {
            crowd.waiting.push_back(key);
        }
        *standing == Standing::Seated
    }

    /// A domain without leases leaves its seat to the next in line.
    pub(super) fn leave_seat(&mut self, key: DomainKey) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let Whereabouts::At(address, standing @ Standing::Seated) = &mut domain.whereabouts else { return };
        let (address, crowd) = (*address, self.crowds.get_mut(address).expect("it has a seat there"));
        if !domain.leases.is_empty() {
            return;
        }
        (*standing, crowd.seated) = (Standing::Outside, crowd.seated - 1);
        let mut called = Vec::new();
        while crowd.seated < crowd.seats
            && let Some(next) = crowd.waiting.pop_front()
        {
            let whereabouts = self.domains.get_mut(&next).map(|domain| &mut domain.whereabouts);
            if let Some(whereabouts) =
                whereabouts.filter(|found| **found == Whereabouts::At(address, Standing::Waiting))
            {
                (*whereabouts, crowd.seated) = (Whereabouts::At(address, Standing::Seated), crowd.seated + 1);
                called.push(next);
            }
        }
        if crowd.seated == 0 {
            self.crowds.remove(&address);
        }
        called.into_iter().for_each(|next| _ = self.touch(next));
    }

    pub(super) fn is_seat_wanted(&self, key: DomainKey) -> bool {
        matches!(self.domains[&key].whereabouts, Whereabouts::At(address, Standing::Seated) if !self.crowds[&address].waiting.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use trawlnet_proto::{Answer, Outcome, Pace, Spec, Trust, outcome};

    use super::*;
    use crate::scheduler::{Errand, RobotsRequest, Ticket};

    #[test]
    fn domains_on_one_address_take_turns_over_all_workers() {
        let (mut scheduler, now, mut rng) = (Scheduler::new(None), Instant::now(), fastrand::Rng::with_seed(6));
        let pace = Pace { per_domain: 1, per_address: 3, ..Pace::default() };
        scheduler.add_run(1, &Spec { pace: Some(pace), ..Spec::default() }, None);
        (1..=2).for_each(|worker| scheduler.join(worker, 100, false));
        for number in 0..40 {
            let url = format!("http://d{number}.test/");
            let request = RobotsRequest { origin: url.clone(), url, redirects: 0, attempts: 0 };
            scheduler.push(Ticket::new(1, Errand::Robots(request), Trust::None, Duration::ZERO), None);
        }
        let (mut out, mut answered, mut busiest) = (Vec::new(), 0, 0);
        while answered < 40 {
            scheduler.plan(now);
            for worker in 1..=2 {
                out.extend(
                    scheduler
                        .take_orders(worker)
                        .grants
                        .into_iter()
                        .flat_map(|grant| grant.tasks)
                        .map(|task| (worker, task)),
                );
            }
            busiest = busiest.max(out.iter().filter(|(_, task)| !task.locate).count());
            let (worker, task) = out.swap_remove(rng.usize(..out.len()));
            let result = if task.locate {
                outcome::Result::Located("192.0.2.1".into())
            } else {
                outcome::Result::Answer(Answer::default())
            };
            let outcome = Outcome { task: task.id, result: Some(result), ..Outcome::default() };
            answered += scheduler.finish(worker, &outcome, now).iter().count();
        }
        scheduler.plan(now);
        assert_eq!((busiest, scheduler.crowds.len()), (3, 0));
    }
}
