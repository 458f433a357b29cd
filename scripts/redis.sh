# shellcheck shell=bash
# Sourced: puts redis-server on PATH.

source scripts/debian.sh

if ! command -v redis-server >/dev/null; then
    unpack_package redis-server "put it on PATH"
    PATH=$unpacked/usr/bin:$PATH
fi
