# shellcheck shell=bash
# Sourced: makes PostgreSQL's server programs available.

source scripts/debian.sh

if ! command -v initdb >/dev/null && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    unpack_package postgresql "install the server, and put its initdb on PATH"
    PATH=$(echo "$unpacked"/usr/lib/postgresql/*/bin):$PATH
fi
