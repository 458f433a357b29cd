# shellcheck shell=bash
# Sourced: Debian hosts with systemd and SSH, as containers on a network with no way out.
#
# The caller sets $work to a folder of its own, and calls remove_hosts when it exits.

: "${work:?}" "${cache:?}"
suite=${SUITE:-trixie}
network=trawlnet-$$
subnet=10.77.0
declare -A nspawn_ids

# Runs a command on the hosts' network, where the operator's address ends in .1.
on_network() {
    ip netns exec "$network" "$@"
}

make_network() {
    ip netns add "$network"
    on_network ip link set lo up
    on_network ip link add switch up type bridge
    on_network ip address add "$subnet.1/24" dev switch
    ssh-keygen -q -t ed25519 -N '' -f "$work/ssh-key"
}

# Like a cloud's image. What the playbooks install waits in apt's cache, because there is no mirror.
make_image() {
    image=$cache/host-with-chromium-$suite
    if [[ ! -d $image ]]; then
        rm -rf "$image.partial"
        debian_root "$suite" "$image.partial"
        apt_install "$image.partial" systemd systemd-sysv dbus openssh-server python3 python3-apt sudo
        apt_install "$image.partial" --download-only postgresql ca-certificates curl gcc libc6-dev chromium fonts-liberation
        rm "$image.partial/usr/sbin/policy-rc.d"
        mv "$image.partial" "$image"
    fi
}

# The cgroups in which systemd keeps track of this process.
tracking_cgroups() {
    findmnt --noheadings --output TARGET --types cgroup2 |
        sed "s|\$|$(sed -n 's/^0:://p' /proc/$$/cgroup)|"
    findmnt --noheadings --output TARGET --types cgroup --options name=systemd |
        sed "s|\$|$(sed -n 's/^[0-9]*:name=systemd://p' /proc/$$/cgroup)|"
}

# boot_host NAME ADDRESS
boot_host() {
    local name=$1 namespace=$network-$1 root=$work/hosts/$1
    ip netns add "$namespace"
    on_network ip link add "$name" up master switch type veth peer eth0 netns "$namespace"
    ip -netns "$namespace" address add "$2/24" dev eth0
    ip -netns "$namespace" link set eth0 up
    ip -netns "$namespace" link set lo up

    mkdir -p "$work/hosts"
    cp -a --reflink=auto "$image" "$root"
    touch "$root/var/lib/apt/lists" # Fresh enough that the playbook does not ask a mirror.
    : >"$root/etc/machine-id"
    : >"$root/etc/resolv.conf"
    echo "$name" >"$root/etc/hostname"
    echo "127.0.0.1 localhost $name" >"$root/etc/hosts"
    # One key opens root, as on a droplet, and admin, who has sudo.
    useradd --root "$root" --create-home admin
    echo 'admin ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"
    install -m 644 "$work/ssh-key.pub" "$root/etc/ssh/authorized_keys"
    echo 'AuthorizedKeysFile /etc/ssh/authorized_keys' >"$root/etc/ssh/sshd_config.d/test.conf"
    (
        # In one cgroup, the hosts would take each other's services for their own.
        for cgroup in $(tracking_cgroups); do
            mkdir "$cgroup/$namespace"
            echo "$BASHPID" >"$cgroup/$namespace/cgroup.procs"
        done
        SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec systemd-nspawn --boot --directory="$root" --machine="$namespace" \
            --network-namespace-path="/run/netns/$namespace" --register=no --keep-unit \
            --resolv-conf=off --link-journal=no --console=read-only
    ) >"$work/$name.console" 2>&1 &
    nspawn_ids[$name]=$!
}

# on_host ADDRESS COMMAND...
on_host() {
    on_network ssh -n -F none -i "$work/ssh-key" -o UserKnownHostsFile="$work/known_hosts" \
        -o StrictHostKeyChecking=accept-new -o LogLevel=error "root@$1" "${@:2}"
}

remove_hosts() {
    # SIGTERM shuts a host down in good order.
    kill "${nspawn_ids[@]}" 2>/dev/null || true
    for name in "${!nspawn_ids[@]}"; do
        wait "${nspawn_ids[$name]}" || true
        ip netns delete "$network-$name"
        for cgroup in $(tracking_cgroups); do
            find "$cgroup/$network-$name" -depth -type d -delete || true
        done
    done
    ip netns delete "$network"
}
