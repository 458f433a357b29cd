//! The `trawlnet` binary against servers on loopback, on SQLite and on PostgreSQL.

mod access;
mod bad_input;
mod benchmarks;
mod broad;
mod broken_links;
mod bucket;
mod chaos;
mod cluster;
mod downloads;
mod faults;
mod field_reports;
mod inspect;
mod limits;
mod logins;
mod manners;
mod operators;
mod output;
mod project;
mod proxies;
mod resume;
mod rules;
mod security;
mod seeds;
mod sources;
mod support;
mod wire;
