# shellcheck shell=bash
# Sourced: puts Chromium on PATH, from Debian's package where it is missing.

source scripts/debian.sh

if [[ -z ${TRAWLNET_CHROMIUM:-} ]] &&
    ! command -v chromium chromium-browser google-chrome-stable google-chrome >/dev/null; then
    unpack_package chromium "install Chromium or Chrome, and put it on PATH"
    # The launcher in usr/bin works only where the package is installed.
    PATH=$unpacked/usr/lib/chromium:$PATH
    # Libraries that others find by an absolute path.
    LD_LIBRARY_PATH+=:$unpacked/usr/lib/$(uname -m)-linux-gnu/pulseaudio:$unpacked/lib/$(uname -m)-linux-gnu
    # Chromium crashes on text when it finds no font.
    if [[ ! -e /etc/fonts/fonts.conf ]]; then
        export FONTCONFIG_FILE=$unpacked/fonts.conf
        echo "<fontconfig><dir>$unpacked/usr/share/fonts</dir><dir>/usr/share/fonts</dir></fontconfig>" >"$FONTCONFIG_FILE"
    fi
fi
