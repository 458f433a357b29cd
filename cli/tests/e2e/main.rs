//! The `trawlnet` binary against servers on loopback, on SQLite and on PostgreSQL.

mod access;
mod bad_input;
mod benchmarks;
mod bucket;
mod chaos;
mod cluster;
mod faults;
mod field_reports;
mod limits;
mod manners;
mod operators;
mod output;
mod resume;
mod security;
mod seeds;
mod support;
