use clap::{Args, Subcommand};
use trawlnet_coordinator::Database;
use trawlnet_proto::{Action, ChangeRequest, Run, RunState, Skip, StatusRequest};

use crate::{
    error::{Error, Result},
    machine::blocking,
    place::{Place, PlaceOptions, default_path},
    seeds::parse_added,
    summary::counted,
    terminal::say,
};

#[derive(Subcommand)]
pub enum Change {
    /// Start no more requests for a crawl. Those in flight finish
    #[command(after_help = "Example:\n  trawlnet pause docs")]
    Pause(Subject),
    /// Let a paused crawl go on
    #[command(after_help = "Example:\n  trawlnet resume docs")]
    Resume(Subject),
    /// End a crawl's run for good. Its records stay
    #[command(after_help = "Example:\n  trawlnet cancel docs")]
    Cancel(Subject),
    /// Queue a run's failed URLs again. Their new records replace the old
    #[command(after_help = "Example:\n  trawlnet retry docs")]
    Retry(Subject),
    /// Give more seeds to a run that has not ended
    #[command(after_help = "Example:\n  trawlnet add docs https://docs.example/x")]
    Add {
        #[command(flatten)]
        subject: Subject,
        /// The new seeds. A bare host name gets https://
        #[arg(value_name = "URL", required = true, help_heading = None)]
        urls: Vec<String>,
    },
    /// Delete every run of a crawl, with its records and bodies
    #[command(after_help = "Example:\n  trawlnet delete docs")]
    Delete(Subject),
}

#[derive(Args)]
pub struct Subject {
    /// The crawl, as `trawlnet status` lists it
    name: String,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Change {
    pub async fn run(self) -> Result<()> {
        let (action, Subject { name, place }, seeds) = match self {
            Self::Pause(subject) => (Action::Pause, subject, Vec::new()),
            Self::Resume(subject) => (Action::Resume, subject, Vec::new()),
            Self::Cancel(subject) => (Action::Cancel, subject, Vec::new()),
            Self::Retry(subject) => (Action::Retry, subject, Vec::new()),
            Self::Add { subject, urls } => (Action::Add, subject, parse_added(&urls)?),
            Self::Delete(subject) => (Action::Delete, subject, Vec::new()),
        };
        let place = place.resolve()?;
        let has_own_file = matches!(place, Place::Folder);
        let client = place.client(&name).await?;
        let before = client.existing_run(&name).await?;
        let after = client.change(ChangeRequest { name: name.clone(), action: action.into(), seeds }).await?;
        let store = client.status(StatusRequest::default()).await?;
        let is_waiting = action != Action::Delete && after.state() == RunState::Running && !store.is_led;
        say(format_args!(
            "{}{}",
            outcome(action, &before, &after),
            if is_waiting { " Repeat its `crawl` command to go on." } else { "" }
        ));
        if has_own_file && store.runs.is_empty() {
            drop(client);
            let removal = blocking(move || Database::remove_file(&default_path(&name))).await;
            removal.map_err(|error| Error::Failed(format!("its empty file could not be removed: {error}")))?;
        }
        Ok(())
    }
}

fn outcome(action: Action, before: &Run, after: &Run) -> String {
    let (name, old, new) = (&after.name, before.tally(), after.tally());
    match action {
        Action::Retry => {
            let sitemaps = old.skipped(Skip::UNREAD_SITEMAP).saturating_sub(new.skipped(Skip::UNREAD_SITEMAP));
            let urls = new.withdrawn.saturating_sub(old.withdrawn) + sitemaps;
            format!("Queued {} of {name} again.", counted(urls, "failed URL"))
        }
        Action::Add => format!("Added {} to {name}.", counted(new.seeds.saturating_sub(old.seeds), "new seed")),
        Action::Delete => format!("Deleted {name}."),
        _ => format!("{name} is {}.", after.state().name()),
    }
}
