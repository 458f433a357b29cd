//! How long a finished local crawl takes to export, and to explain one of its URLs.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Figures, Usage, cases::Trial, process::Trawlnet, usage::Stat};

const PATIENCE: Duration = Duration::from_secs(600);

pub async fn measure(trawlnet: &Trawlnet, trial: &Trial) -> Result<Vec<Figures>> {
    let (mut all, name) = (Vec::new(), format!("bench-{}", trial.name));
    let cpu_so_far = || Stat::read(std::process::id()).map(|stat| stat.reaped_seconds);
    let seeds = std::fs::read_to_string(trawlnet.folder().join("seeds.txt"))?;
    let url = seeds.lines().nth(trial.web.pages as usize / 2).unwrap_or_default();
    let exports =
        ["export.jsonl", "export.csv", "export.parquet"].map(|file| (file, vec!["export", &name, "-o", file]));
    for (label, arguments) in exports.into_iter().chain([("why", vec!["why", &name, url])]) {
        let (began, cpu_before) = (Instant::now(), cpu_so_far()?);
        let command = trawlnet.spawn(arguments[0], &[&arguments[..], &["--db", "crawl.db"]].concat())?;
        let peak_mib = command.finish(PATIENCE).await?.peak_mib;
        let seconds = began.elapsed().as_secs_f64();
        all.push(Figures {
            name: label.to_owned(),
            urls: trial.web.pages,
            domains: trial.web.domains,
            seconds,
            pages_per_second: f64::from(trial.web.pages) / seconds,
            processes: vec![Usage { name: arguments[0].to_owned(), cpu_seconds: cpu_so_far()? - cpu_before, peak_mib }],
            ..Figures::default()
        });
    }
    Ok(all)
}
