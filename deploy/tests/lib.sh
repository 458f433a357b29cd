# shellcheck shell=bash
# Sourced by the tests that run the deployment for real.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/trawlnet

step() {
    printf '[%4d s] %s\n' "$SECONDS" "$*"
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

require() {
    ((EUID == 0)) || fail "this needs root"
    for program; do
        command -v "$program" >/dev/null || fail "this needs $program on PATH"
    done
}

# eventually SECONDS COMMAND...
eventually() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "still not true after $1 s: ${*:2}"
        sleep 0.5
    done
}

# debian_root SUITE FOLDER: a minimal Debian system, which starts no service when a package is added.
debian_root() {
    local pristine=$cache/debian-$1
    if [[ ! -d $pristine ]]; then
        rm -rf "$pristine.partial"
        mkdir -p "$pristine.partial"
        debootstrap --variant=minbase "$1" "$pristine.partial" >/dev/null
        chroot "$pristine.partial" apt-get clean
        mv "$pristine.partial" "$pristine"
    fi
    cp -a "$pristine" "$2"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$2/usr/sbin/policy-rc.d"
}

# apt_install ROOT ARGUMENT...
apt_install() {
    local apt=(env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$1" apt-get -qq)
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "${@:2}" >"$1/var/log/install.log" 2>&1 ||
        fail "$(tail "$1/var/log/install.log")"
}
