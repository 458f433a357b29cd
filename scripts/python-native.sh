# shellcheck shell=bash
# Sourced: builds the Python package's native half for tests, and puts it beside the rest.

cargo build --workspace --locked --lib --bins --examples
install "${CARGO_TARGET_DIR:-target}/debug/lib_native.so" python/trawlnet/_native.abi3.so
