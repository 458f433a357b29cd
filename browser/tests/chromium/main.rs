//! Tests in real Chromium.

mod content;
mod failures;
mod fixture;
mod network;
mod state;
