//! CPU time and memory, from /proc.

use std::fs;

use anyhow::{Context, Result};
use serde::Serialize;

/// USER_HZ, which is the same on every architecture we run on.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    pub name: String,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

impl Usage {
    pub(super) fn of_process(name: &str, id: u32) -> Result<Self> {
        Ok(Self { name: name.to_owned(), cpu_seconds: Stat::read(id)?.own_seconds, peak_mib: peak_mib(id)? })
    }

    /// A process with its children, live and reaped. Their peaks would count shared memory once
    /// each, so memory is their present proportional shares, which shared buffers only add to.
    pub(super) fn of_family(name: &str, parent: u32) -> Result<Self> {
        let mut usage = Self { name: name.to_owned(), cpu_seconds: 0.0, peak_mib: 0.0 };
        for id in fs::read_dir("/proc")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            if let Ok(stat) = Stat::read(id)
                && (id == parent || stat.parent == parent)
            {
                usage.cpu_seconds += stat.own_seconds + stat.reaped_seconds;
                usage.peak_mib += mib(id, "smaps_rollup", "Pss:").unwrap_or(0.0);
            }
        }
        Ok(usage)
    }
}

pub struct Stat {
    parent: u32,
    own_seconds: f64,
    /// Of the children that it has waited for.
    pub reaped_seconds: f64,
}

impl Stat {
    pub fn read(id: u32) -> Result<Self> {
        let line = fs::read_to_string(format!("/proc/{id}/stat"))?;
        // The second field is a name in brackets, which may hold anything.
        let rest: Vec<_> = line.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| anyhow::Ok(rest.get(number - 3).context("stat is cut short")?.parse::<u32>()?);
        let seconds = |user, system| anyhow::Ok(f64::from(field(user)? + field(system)?) / TICKS_PER_SECOND);
        Ok(Self { parent: field(4)?, own_seconds: seconds(14, 15)?, reaped_seconds: seconds(16, 17)? })
    }
}

pub fn peak_mib(id: u32) -> Result<f64> {
    mib(id, "status", "VmHWM:")
}

fn mib(id: u32, file: &str, label: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{id}/{file}"))?;
    let kib = text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next());
    Ok(kib.with_context(|| format!("process {id} has no {label}"))?.parse::<f64>()? / 1024.0)
}
