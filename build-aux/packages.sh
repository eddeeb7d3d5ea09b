# shellcheck shell=sh
# Installing packages, for bootstrap, python/make-wheel and .ci/run.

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

# pip_into FOLDER ARGUMENT...: runs pip install in a virtual environment, which it makes if need be.
pip_into() {
    environment=$1
    shift
    [ -x "$environment/bin/python" ] || /usr/bin/python3 -m venv --without-pip "$environment"
    PYTHONPATH='' /usr/bin/python3 -m pip --python "$environment/bin/python" install --quiet \
        --no-compile --no-warn-script-location "$@"
}

# use_python_tools: puts those of python/tools.txt on the PATH. Call it in the top folder.
use_python_tools() {
    if ! cmp -s python/tools.txt build/python-tools/tools.txt; then
        install_packages python3-pip python3-venv
        echo "Installing the tools of python/tools.txt under build/python-tools"
        pip_into build/python-tools -r python/tools.txt
        cp python/tools.txt build/python-tools
    fi
    PATH=$PWD/build/python-tools/bin:$PATH
}
