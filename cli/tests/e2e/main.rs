//! The `trawlnet` binary against servers on loopback, on SQLite and on PostgreSQL.

mod access;
mod bad_input;
mod benchmarks;
mod broad;
mod bucket;
mod chaos;
mod cluster;
mod faults;
mod field_reports;
mod limits;
mod logins;
mod manners;
mod operators;
mod output;
mod proxies;
mod resume;
mod security;
mod seeds;
mod sources;
mod support;
mod wire;
