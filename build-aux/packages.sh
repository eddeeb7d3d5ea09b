# shellcheck shell=sh
# Installing Debian and Ubuntu packages, for bootstrap and .ci/run.

# missing_packages PACKAGE...: prints those that are not installed. Other systems are left alone.
missing_packages() {
    command -v apt-get >/dev/null || return 0
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            printf '%s ' "$package"
    done
}

apt_get() {
    if [ "$(id -u)" -eq 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
    else
        sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
    fi
}

# install_packages PACKAGE...: installs the missing ones, and leaves their names in $missing.
install_packages() {
    missing=$(missing_packages "$@")
    [ -n "$missing" ] || return 0
    echo "Installing with apt-get: $missing"
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update || true
    # shellcheck disable=SC2086 # a list of words
    apt_get install -y --no-install-recommends $missing || {
        echo "Could not install these. As root, run: apt-get install $missing" >&2
        return 1
    }
}
