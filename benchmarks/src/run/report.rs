//! The figures, laid out for a terminal.

use std::fmt::{self, Display, Formatter};

use super::{Figures, Usage};

impl Display for Figures {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let plural = if self.domains == 1 { "" } else { "s" };
        writeln!(out, "{}: {} URLs on {} domain{plural}", self.name, self.urls, self.domains)?;
        let percent = |share: Option<f64>| share.map(|share| share * 100.0);
        let rows = [
            ("seeding", self.seconds_to_seed, 2, "s"),
            ("takeover to first request", self.seconds_to_first_request, 2, "s"),
            ("wall time", Some(self.seconds), 2, "s"),
            ("rate", Some(self.pages_per_second), 0, "pages/s"),
            ("bare reqwest loop", self.bare_pages_per_second, 0, "pages/s"),
            ("against the bare loop", percent(self.share_of_bare), 1, "%"),
            ("against one worker", self.times_one_worker, 2, "times"),
            ("steady rate", self.steady_pages_per_second, 0, "pages/s"),
            ("against the allowed rate", percent(self.share_of_allowed), 1, "%"),
            ("smallest gap on a domain", self.smallest_gap_ms, 1, "ms"),
            ("most in flight on a domain", self.peak_in_flight.map(f64::from), 0, "at once"),
            ("coordinator plus PostgreSQL", self.coordinator_and_postgres_us_per_url, 1, "µs of CPU per URL"),
        ];
        for (label, figure, decimals, unit) in rows {
            if let Some(figure) = figure {
                writeln!(out, "  {label:<28}{figure:>10.decimals$} {unit}")?;
            }
        }
        if !self.processes.is_empty() {
            writeln!(out, "\n  {:<28}{:>10}{:>12}{:>10}", "process", "CPU s", "µs per URL", "peak MiB")?;
        }
        for Usage { name, cpu_seconds, peak_mib } in &self.processes {
            let per_url = cpu_seconds * 1e6 / f64::from(self.urls);
            writeln!(out, "  {name:<28}{cpu_seconds:>10.2}{per_url:>12.1}{peak_mib:>10.0}")?;
        }
        writeln!(out)?;
        if self.faults.is_empty() && self.seconds_to_first_request.is_none() {
            let manner = if self.peak_in_flight.is_some() { ", politely," } else { "" };
            writeln!(out, "  audit passed: every URL was fetched exactly once{manner} and has a record")?;
        }
        self.faults.iter().try_for_each(|fault| writeln!(out, "  AUDIT FAILED: {fault}"))
    }
}
