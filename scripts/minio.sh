# shellcheck shell=bash
# Sourced: puts MinIO on PATH, from conda-forge where it is missing.

if ! command -v minio >/dev/null; then
    minio_prefix=$(realpath -m "${CARGO_TARGET_DIR:-target}/minio")
    if [[ ! -x $minio_prefix/bin/minio ]]; then
        if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
            echo "The test of bodies in a bucket needs minio on PATH, or micromamba or conda to fetch it with." >&2
        else
            "$conda" create --quiet --yes --prefix "$minio_prefix" --override-channels --channel conda-forge minio-server >&2
        fi
    fi
    PATH=$PATH:$minio_prefix/bin
fi
