use std::{path::PathBuf, sync::Arc};

use clap::Args;
use trawlnet_proto::{Extraction, Run, Spec, Tally};

use crate::{
    broken_links,
    error::{Error, Result},
    history::{History, RunOptions},
    options::{BodyOptions, KeepOptions, OutputOptions},
    outputs::Claim,
    place::PlaceOptions,
    records::Records,
    reextraction::Reextraction,
    summary::{self, counted},
    terminal::say,
};

/// Extract new fields from a run's stored pages, with no request. The store is not changed
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet extract shop --field price=.price --field sku=.sku -o items.csv
  trawlnet extract books --project books.toml -o books.csv
  trawlnet extract docs -o docs.md/")]
pub struct Extract {
    #[command(flatten)]
    run: RunOptions,
    /// A TOML or JSON file, as for `crawl`, whose fields and rules are used
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    #[command(flatten)]
    pub keep: KeepOptions,
    /// The project file's downloads, for their column.
    #[arg(skip)]
    pub bodies: BodyOptions,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Extract {
    pub async fn run(self) -> Result<()> {
        let wanted =
            self.keep.extraction(&self.bodies, self.output.needs()?, self.output.chunks).map_err(Error::Usage)?;
        let mut claim = Claim::of(&self.output, true)?;
        let history = History::open(self.run, self.place).await?;
        let (client, run) = (&history.client, history.run());
        let spec = with_extraction(run, wanted)?;
        let table = claim.table_of_stored(&run.name, &spec)?;
        if let Some(target) = claim.broken_links.take() {
            broken_links::write(client, run, target).await?;
        }
        let (outputs, filter) = claim.begin(&table)?;
        let mut reading = Reextraction::new(&spec, outputs.needs().links)?;
        reading.gather_carried(client, run).await?;
        let reading = Arc::new(reading);
        let mut records = Records::new(client, run, outputs.needs(), filter, false).read_again(reading.clone());
        let outputs = records.copy_all(outputs, run).await?;
        let Tally { fills, fields, .. } = reading.tally();
        let result =
            Run { spec: Some(spec), tally: Some(Tally { fills, fields, ..run.tally().clone() }), ..run.clone() };
        records.amend(outputs, &result).await?.finish(true).await?;
        records.filtered().into_iter().for_each(say);
        let (written, fills) = (counted(records.written, "record"), String::from_iter(summary::fill_rates(&result)));
        say(format_args!(
            "Extracted {written} of {}, run {}{}.{fills}",
            run.name,
            run.number,
            summary::if_unfinished(run)
        ));
        Ok(())
    }
}

/// What the run kept stays as it was.
fn with_extraction(run: &Run, wanted: Extraction) -> Result<Spec> {
    let stored = run.spec().extraction();
    if !(stored.keep_bodies || stored.with_html) {
        return Err(Error::Failed(format!(
            "run {} of {} kept no bodies; crawl without --no-bodies",
            run.number, run.name
        )));
    }
    let (seed_columns, keep_headers) = (stored.seed_columns.clone(), stored.keep_headers && wanted.keep_headers);
    let extraction =
        Extraction { seed_columns, keep_headers, keep_bodies: true, rendering: stored.rendering.clone(), ..wanted };
    Ok(Spec { extraction: Some(extraction), ..run.spec().clone() })
}
