# shellcheck shell=bash
# Sourced: gets Debian's or Ubuntu's packages without root, without changing the system, and without starting a service.

# Unpacks a package, and what it needs that the system lacks, into a temporary folder. Sets `unpacked` to their root.
unpack_package() {
    local package=$1
    # Outside the checkout, because under root a server may run as nobody.
    local folder=${TMPDIR:-/tmp}/trawlnet-$package-$UID
    local apt=(apt-get -qq -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder/cache" -o Debug::NoLocking=1)
    command -v apt-get >/dev/null || { echo "The tests need $package; $2." >&2; exit 1; }
    (umask 022 && mkdir -p "$folder")
    [[ -O $folder ]] || { echo "$folder belongs to another user; set TMPDIR." >&2; exit 1; }
    if [[ ! -e $folder/complete ]]; then
        echo "Fetching $package into $folder" >&2
        mkdir -p "$folder/lists/partial" "$folder/cache/archives/partial"
        "${apt[@]}" update
        "${apt[@]}" install --yes --download-only --no-install-recommends "$package"
        for file in "$folder"/cache/archives/*.deb; do
            dpkg-deb --extract "$file" "$folder/root"
        done
        rm -r "$folder/lists" "$folder/cache"
        touch "$folder/complete"
    fi
    unpacked=$folder/root
    export LD_LIBRARY_PATH=$unpacked/usr/lib/$(uname -m)-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
