# shellcheck shell=bash
# Sourced: puts promtool on PATH.

source scripts/debian.sh

if ! command -v promtool >/dev/null; then
    unpack_package prometheus "put its promtool on PATH"
    PATH=$PATH:$unpacked/usr/bin
fi
