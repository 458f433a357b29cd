# shellcheck shell=bash
# Sourced: makes PostgreSQL's server programs available, without changing the system.
#
# Where they are missing on Debian or Ubuntu, their packages are unpacked into a temporary folder.
# That needs no root, and starts no service.

unpack_postgres() {
    local folder=$1
    local apt=(apt-get -qq -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder/cache" -o Debug::NoLocking=1)
    echo "Fetching PostgreSQL into $folder" >&2
    mkdir -p "$folder/lists/partial" "$folder/cache/archives/partial"
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends postgresql
    for package in "$folder"/cache/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder/root"
    done
    rm -r "$folder/lists" "$folder/cache"
    touch "$folder/complete"
}

if ! command -v initdb >/dev/null && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    if ! command -v apt-get >/dev/null; then
        echo "Install the PostgreSQL server, and put its initdb on PATH." >&2
        exit 1
    fi
    # Outside the checkout, because under root the server runs as nobody.
    unpacked=${TMPDIR:-/tmp}/trawlnet-postgresql-$UID
    (umask 022 && mkdir -p "$unpacked")
    [[ -O $unpacked ]] || { echo "$unpacked belongs to another user; set TMPDIR." >&2; exit 1; }
    [[ -e $unpacked/complete ]] || unpack_postgres "$unpacked"
    PATH=$(echo "$unpacked"/root/usr/lib/postgresql/*/bin):$PATH
    export LD_LIBRARY_PATH=$unpacked/root/usr/lib/$(uname -m)-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
