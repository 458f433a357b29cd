//! The `trawlnet` binary against servers on loopback, on SQLite and on PostgreSQL.

mod access;
mod bad_input;
mod cluster;
mod field_reports;
mod limits;
mod manners;
mod output;
mod resume;
mod seeds;
mod support;
