//! Pause, resume, cancel, retry, add and delete.

use tonic::Status;
use trawlnet_proto::{Action, AddSeedsRequest, ChangeRequest, Run, RunState, Seed, Skip, Trust};
use trawlnet_shared::{spec::unaddressed_credential, urls::Parts};

use super::{Duty, Reply, term::Term};
use crate::{
    run::LiveRun,
    store::{Result, StoreError},
};

impl Term {
    pub fn change(&mut self, request: ChangeRequest, reply: Reply) -> Result<()> {
        // From here on the store has the whole truth about the run.
        self.commit()?;
        let Some(run) = self.leadership.store.latest_run(&request.name)? else {
            reply.send(Err(Status::not_found(format!("there is no crawl named {}", request.name)))).ok();
            return Ok(());
        };
        let is_settled = match request.action() {
            Action::Delete => match self.delete(&run) {
                Err(locked @ StoreError::Locked) => return Ok(_ = reply.send(Err(locked.into()))),
                result => result.map(|()| true)?,
            },
            Action::Cancel => run.state() == RunState::Cancelled,
            Action::Retry => run.tally().failed() + run.tally().skipped(Skip::UNREAD_SITEMAP) == 0,
            _ => false,
        };
        let can_reopen = request.action() == Action::Retry && run.state() != RunState::Cancelled;
        if is_settled {
            reply.send(Ok(run)).ok();
        } else if run.is_open() || can_reopen {
            let (id, is_cluster) = (run.id, matches!(self.office.duty, Duty::All));
            match apply(request, self.activate(run)?, is_cluster) {
                Ok(()) => self.waiters.push((id, reply)),
                Err(refusal) => _ = reply.send(Err(refusal)),
            }
        } else {
            let message = format!(
                "run {} of {} is {} already; `trawlnet crawl` starts the next",
                run.number,
                run.name,
                run.state().name()
            );
            reply.send(Err(Status::aborted(message))).ok();
        }
        Ok(())
    }

    fn delete(&mut self, latest: &Run) -> Result<()> {
        self.leadership.delete_crawl(&latest.name)?;
        self.deactivate(latest.id);
        self.runs.values_mut().for_each(|live| live.frontier.refresh_memory());
        self.office.commits.send_replace(());
        Ok(())
    }
}

fn apply(request: ChangeRequest, live: &mut LiveRun, is_cluster: bool) -> std::result::Result<(), Status> {
    match request.action() {
        Action::Pause => live.frontier.set_state(RunState::Paused),
        Action::Resume => live.frontier.set_state(RunState::Running),
        Action::Cancel => live.frontier.set_state(RunState::Cancelled),
        Action::Retry => {
            if !live.run().is_open() {
                // Whoever wrote its output has gone, and a cluster finishes it without them.
                live.frontier.run.tally.get_or_insert_default().detached |= is_cluster;
                live.frontier.set_state(RunState::Running);
            }
            live.retry_failures();
        }
        Action::Add => {
            let is_stranger = |seed: &&Seed| live.frontier.trust(Parts::of(&seed.url).origin) == Trust::None;
            if let Some(header) = unaddressed_credential(&live.run().spec().access().headers)
                && let Some(Seed { url, .. }) = request.seeds.iter().find(is_stranger)
            {
                return Err(Status::failed_precondition(format!(
                    "{url} would get the crawl's {header} header; resume the crawl with that header's host named, like --header 'HOST={header}: …'"
                )));
            }
            live.frontier.add_seeds(AddSeedsRequest { seeds: request.seeds, ..AddSeedsRequest::default() });
        }
        Action::Delete | Action::Unspecified => {
            return Err(Status::invalid_argument("the coordinator knows no such action"));
        }
    }
    Ok(())
}
