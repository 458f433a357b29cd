//! How long a finished local crawl takes to export.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Figures, Usage, cases::Trial, process::Trawlnet, usage::Stat};

const PATIENCE: Duration = Duration::from_secs(600);

pub async fn measure(trawlnet: &Trawlnet, trial: &Trial) -> Result<Vec<Figures>> {
    let (mut all, name) = (Vec::new(), format!("bench-{}", trial.name));
    let cpu_so_far = || Stat::read(std::process::id()).map(|stat| stat.reaped_seconds);
    for file in ["export.jsonl", "export.csv", "export.parquet"] {
        let (began, cpu_before) = (Instant::now(), cpu_so_far()?);
        let export = trawlnet.spawn("export", &["export", &name, "--db", "crawl.db", "-o", file])?;
        let peak_mib = export.finish(PATIENCE).await?.peak_mib;
        let seconds = began.elapsed().as_secs_f64();
        all.push(Figures {
            name: file.to_owned(),
            urls: trial.web.pages,
            domains: trial.web.domains,
            seconds,
            pages_per_second: f64::from(trial.web.pages) / seconds,
            processes: vec![Usage { name: "export".to_owned(), cpu_seconds: cpu_so_far()? - cpu_before, peak_mib }],
            ..Figures::default()
        });
    }
    Ok(all)
}
