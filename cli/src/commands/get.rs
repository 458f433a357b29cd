use std::io::IsTerminal;

use clap::Args;
use trawlnet_extract::Media;
use trawlnet_shared::{packed, urls::MAX_REDIRECTS};

use crate::{
    error::{Error, Result},
    history::{Copy, History, RunOptions},
    place::PlaceOptions,
    terminal::{printable, say, write_out},
};

/// Print a stored body, with no request
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet get docs https://docs.example/guide/install
  trawlnet get docs https://docs.example/manual.pdf --run 3 > manual.pdf")]
pub struct Get {
    #[command(flatten)]
    run: RunOptions,
    /// Without --run, its last successful fetch is printed, from whichever run
    url: String,
    /// Print its screenshot instead, as PNG
    #[arg(long)]
    screenshot: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Get {
    pub async fn run(self) -> Result<()> {
        let is_any_run = self.run.run.is_none();
        let history = History::open(self.run, self.place).await?;
        let Copy { record, run } = find(&history, self.url, is_any_run).await?;
        let (url, name) = (&record.url, &history.run().name);
        if let Some(error) = &record.error {
            return Err(Error::Failed(format!("{url} has no body in run {run}, because it failed: {error}")));
        } else if is_any_run && !record.is_page() {
            return Err(Error::Failed(format!(
                "{url} answered {} in run {run}; --run {run} prints that",
                record.status()
            )));
        } else if record.lacks_body() && !self.screenshot {
            let fix = match (record.version().is_unkept_file, record.version().digest) {
                (true, _) => "; a crawl with --download files would",
                (false, Some(_)) => "; a crawl without --no-bodies would",
                (false, None) => "",
            };
            return Err(Error::Failed(format!("run {run} of {name} did not keep the body of {url}{fix}")));
        } else if run != history.run().number || !record.is_page() {
            say(format_args!("This is from run {run}, in which it answered {}.", record.status()));
        }
        let body = if self.screenshot {
            packed::extras(&record).map(|extras| extras.screenshot.into())
        } else {
            packed::unpack(&record.body)
        };
        let body = body.map_err(|error| Error::Failed(error.to_string()))?;
        if self.screenshot && body.is_empty() {
            return Err(Error::Failed(format!(
                "run {run} of {name} has no screenshot of {url}; a crawl with --screenshot would"
            )));
        }
        let content_type = if self.screenshot { Some("image/png") } else { record.content_type.as_deref() };
        match (std::io::stdout().is_terminal(), Media::of(content_type, &body)) {
            (false, _) => write_out(&body),
            (true, Media::Other) => Err(Error::Usage(format!("{url} is not text; send it to a file with > FILE"))),
            (true, _) => write_out(printable(&trawlnet_extract::decode(&body, content_type)).as_bytes()),
        }
    }
}

/// Stored redirects are followed.
async fn find(history: &History, mut url: String, is_any_run: bool) -> Result<Copy> {
    let run = history.run();
    for _ in 0..=MAX_REDIRECTS {
        let found = history.explain(run, &url, true).await?;
        let own = found.record.map(|record| Copy { record, run: run.number });
        let is_answered = own.as_ref().is_some_and(|own| own.record.is_page() || own.record.redirect.is_some());
        let earlier = found.earlier.map(|record| Copy { record, run: found.earlier_run });
        let copy = match earlier {
            _ if is_answered || !is_any_run => own,
            None => history.last_success(history.earlier(), &url).await?.or(own),
            earlier => earlier,
        };
        let name = &run.name;
        let copy =
            copy.ok_or_else(|| Error::Failed(format!("{name} has no record of {url}; `trawlnet why` says why")))?;
        if is_any_run && copy.record.is_page() && copy.record.lacks_body() {
            return Ok(history.last_with_body(&url).await?.unwrap_or(copy));
        }
        let Some(target) = &copy.record.redirect else { return Ok(copy) };
        say(format_args!("{url} redirects to {target}."));
        url = target.clone();
    }
    Err(Error::Failed(format!("the redirects from {url} lead to no page")))
}
