//! A run's life as `crawl` drives it. The outer error is the store's; the inner one is the caller's.

use tonic::Status;
use trawlnet_proto::{
    AddSeedsRequest, Extraction, FinishRequest, Run, RunState, Spec, StartRequest, SteerRequest, Tally,
};
use trawlnet_shared::{scope::MAX_ROOTS, spec};

use super::{Answer, Duty, Reply, term::Term};
use crate::{
    clock,
    run::LiveRun,
    service::no_such_run,
    store::{Result, RunId},
};

impl Term {
    pub fn start(&mut self, mut request: StartRequest) -> Result<Answer> {
        // From here on the store has the whole truth about the last run.
        self.commit()?;
        let last = self.leadership.store.latest_run(&request.name)?;
        let cookies = std::mem::take(&mut request.cookies);
        let answer = match last {
            Some(run) if request.resumes(&run) => self.resume(run, request)?,
            last => Ok(self.start_after(last, request)?),
        };
        if let Some(live) = answer.as_ref().ok().and_then(|run| self.runs.get_mut(&run.id)) {
            live.import_cookies(&cookies, &mut self.leadership.store)?;
            self.commit()?;
        }
        Ok(answer)
    }

    fn resume(&mut self, mut run: Run, request: StartRequest) -> Result<Answer> {
        run.tally.get_or_insert_default().serve(&request);
        let spec = request.spec.unwrap_or_default();
        let changed = spec::fixed_changes(run.spec(), &spec);
        if !changed.is_empty() {
            return Ok(Err(Status::failed_precondition(spec::refusal_to_resume(&run.name, &changed))));
        }
        let Extraction { keep_media, keep_headers, .. } = *run.spec().extraction();
        let extraction = Some(Extraction { keep_media, keep_headers, ..spec.extraction().clone() });
        run.spec = Some(Spec { bucket: run.spec().bucket.clone(), extraction, ..spec });
        run.tally.get_or_insert_default().detached &= request.detached;
        self.leadership.update_run(&run)?;
        if run.is_open() {
            let frontier = &mut self.take_on(run.clone())?.frontier;
            (frontier.run.spec, frontier.run.tally) = (run.spec, run.tally);
            frontier.set_state(RunState::Running);
            frontier.refresh_memory();
            run = frontier.run.clone();
            self.scheduler.set_spec(run.id, run.spec());
            self.announce(&run);
            self.commit()?;
        }
        Ok(Ok(run))
    }

    fn start_after(&mut self, mut last: Option<Run>, request: StartRequest) -> Result<Run> {
        if let Some(last) = last.as_mut().filter(|last| last.is_open()) {
            last.set_state(RunState::Cancelled);
            last.ended_at = Some(clock::unix_ms());
            self.deactivate(last.id);
        }
        let number = last.as_ref().map_or(1, |last| last.number + 1);
        // Two stores may share a bucket, and a name.
        let folder = |bucket: &String| {
            format!("{}/{}/{number}-{:016x}", bucket.trim_end_matches('/'), request.name, fastrand::u64(..))
        };
        let bucket = self.office.bucket.as_ref().map(folder).unwrap_or_default();
        let mut tally = Tally { detached: request.detached, ..Tally::default() };
        tally.serve(&request);
        let mut run = Run {
            name: request.name,
            number,
            started_at: clock::unix_ms(),
            tally: Some(tally),
            spec: request.spec.map(|spec| Spec { bucket, ..spec }),
            ..Run::default()
        };
        self.leadership.create_run(&mut run, last.as_ref())?;
        self.take_on(run.clone())?;
        Ok(run)
    }

    fn take_on(&mut self, run: Run) -> Result<&mut LiveRun> {
        if let Duty::Own(own) = &mut self.office.duty {
            own.insert(run.id);
        }
        self.activate(run)
    }

    pub fn add_seeds(&mut self, request: AddSeedsRequest, reply: Reply) -> Result<()> {
        let answer = match self.current(request.run)? {
            None => Err(no_such_run()),
            // The last call was repeated, or another client has sent the same list.
            Some(run) if !run.is_open() || run.tally().seeding_closed => self.commit().map(|()| Ok(run))?,
            Some(run) => {
                let (id, frontier) = (run.id, &mut self.activate(run)?.frontier);
                if frontier.has_room_for_seeds() {
                    frontier.add_seeds(request);
                    self.waiters.push((id, reply));
                    return Ok(());
                }
                Err(Status::resource_exhausted(format!(
                    "the seeds name more than {MAX_ROOTS} folders or hosts; split the list, or use --follow none or --scope all"
                )))
            }
        };
        reply.send(answer).ok();
        Ok(())
    }

    pub fn steer(&mut self, request: SteerRequest, reply: Reply) -> Result<()> {
        match self.current(request.run)? {
            Some(run) if run.is_open() => {
                self.waiters.push((run.id, reply));
                self.activate(run)?.frontier.steer(request);
            }
            ended => _ = reply.send(ended.ok_or_else(no_such_run)),
        }
        Ok(())
    }

    fn current(&mut self, run: RunId) -> Result<Option<Run>> {
        self.runs.get(&run).map_or_else(|| self.leadership.store.run(run), |live| Ok(Some(live.run().clone())))
    }

    pub fn finish(&mut self, request: FinishRequest) -> Result<Answer> {
        self.commit()?;
        let Some(mut run) = self.leadership.store.run(request.run)? else { return Ok(Err(no_such_run())) };
        if run.state() == RunState::Crawled {
            run.set_state(RunState::Finished);
            self.leadership.update_run(&run)?;
        }
        Ok(Ok(run))
    }
}
