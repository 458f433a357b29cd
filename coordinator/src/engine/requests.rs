//! What operators ask of the engine. The outer error is the store's; the inner one is the caller's.

use tonic::Status;
use trawlnet_proto::{AddSeedsRequest, FinishRequest, Run, RunState, StartRequest, Tally, unix_ms};
use trawlnet_shared::{scope::MAX_ROOTS, spec};

use super::{Reply, term::Term};
use crate::{service::no_such_run, store::Result};

type Answer = std::result::Result<Run, Status>;

impl Term<'_> {
    pub fn start(&mut self, request: StartRequest) -> Result<Answer> {
        // From here on the store has the whole truth about the last run.
        self.commit()?;
        let last = self.leadership.store.latest_run(&request.name)?;
        match last {
            Some(run) if request.resumes(&run) => self.resume(run, request),
            last => self.start_after(last, request).map(Ok),
        }
    }

    fn resume(&mut self, mut run: Run, request: StartRequest) -> Result<Answer> {
        let spec = request.spec.unwrap_or_default();
        let changed = spec::fixed_changes(run.spec(), &spec);
        if !changed.is_empty() {
            return Ok(Err(Status::failed_precondition(spec::refusal_to_resume(&run.name, &changed))));
        }
        run.spec = Some(spec);
        run.tally.get_or_insert_default().detached &= request.detached;
        self.leadership.update_run(&run)?;
        if let Some(live) = self.runs.get_mut(&run.id) {
            live.frontier.run = run.clone();
            self.scheduler.set_pace(run.id, *run.spec().pace());
            self.announce(&run);
        } else if run.state() == RunState::Running {
            self.activate(run.clone())?;
        }
        Ok(Ok(run))
    }

    fn start_after(&mut self, mut last: Option<Run>, request: StartRequest) -> Result<Run> {
        if let Some(last) = last.as_mut().filter(|last| last.state() == RunState::Running) {
            last.set_state(RunState::Cancelled);
            last.ended_at = Some(unix_ms());
            self.deactivate(last.id);
        }
        let mut run = Run {
            name: request.name,
            number: last.as_ref().map_or(1, |last| last.number + 1),
            started_at: unix_ms(),
            tally: Some(Tally { detached: request.detached, ..Tally::default() }),
            spec: request.spec,
            ..Run::default()
        };
        self.leadership.create_run(&mut run, last.as_ref())?;
        self.activate(run.clone())?;
        Ok(run)
    }

    pub fn add_seeds(&mut self, request: AddSeedsRequest, reply: Reply) -> Result<()> {
        let open = self.runs.get_mut(&request.run).filter(|live| !live.run().tally().seeding_closed);
        let answer = match open {
            Some(live) if live.frontier.has_room_for_seeds() => {
                self.seeders.push((request.run, reply));
                live.frontier.add_seeds(request);
                return Ok(());
            }
            Some(_) => Err(Status::resource_exhausted(format!(
                "the seeds name more than {MAX_ROOTS} folders or hosts; split the list, or use --follow none or --scope all"
            ))),
            // The last call was repeated, or another client has sent the same list.
            None => {
                self.commit()?;
                self.leadership.store.run(request.run)?.ok_or_else(no_such_run)
            }
        };
        reply.send(answer).ok();
        Ok(())
    }

    pub fn finish(&mut self, request: FinishRequest) -> Result<Answer> {
        let Some(mut run) = self.leadership.store.run(request.run)? else { return Ok(Err(no_such_run())) };
        if run.state() == RunState::Crawled {
            run.set_state(RunState::Finished);
            self.leadership.update_run(&run)?;
        }
        Ok(Ok(run))
    }
}
