# shellcheck shell=bash
# Sourced. `python_with PACKAGE...` takes pip's arguments, and prints the bin folder of a cached environment that has them.

python_with() {
    local folder
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/trawlnet/python-$({ python3 --version; echo "$@"; } | cksum | cut -d' ' -f1)
    if [[ ! -e $folder/complete ]]; then
        { python3 -m venv --clear "$folder" && "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"; } >&2 || return
        touch "$folder/complete"
    fi
    echo "$folder/bin"
}
