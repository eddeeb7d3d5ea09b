# shellcheck shell=sh
# TAP for shell tests. Source this file, make checks, and end with `plan`.
#
#   . "$top_srcdir/tests/support/tap.sh"
#   expect "a missing file is named" 1 "none.vdb" "$VOXSPAN" info "$scratch/none.vdb"
#   plan
#
# $scratch is an empty folder, removed on exit. `capture` and `expect` leave the command's exit
# status in $status, and its standard output and error in the files $out and $err.

tap_count=0
tap_folder=$(mktemp -d) || exit 99
trap 'rm -rf "$tap_folder"' EXIT
trap 'exit 99' HUP INT TERM
scratch=$tap_folder/scratch
out=$tap_folder/out
err=$tap_folder/err
mkdir "$scratch" || exit 99

# ok NAME
ok() {
    tap_count=$((tap_count + 1))
    printf 'ok %d - %s\n' "$tap_count" "$1"
}

# not_ok NAME [DETAIL...]
not_ok() {
    tap_count=$((tap_count + 1))
    printf 'not ok %d - %s\n' "$tap_count" "$1"
    shift
    [ $# -eq 0 ] || printf '%s\n' "$@" | sed 's/^/# /'
}

# skip NAME REASON
skip() {
    ok "$1 # SKIP $2"
}

# skip_all REASON: in place of every check.
skip_all() {
    printf '1..0 # SKIP %s\n' "$1"
    exit 0
}

# plan: comes last, so that a script that dies early fails.
plan() {
    printf '1..%d\n' "$tap_count"
}

# capture COMMAND...
capture() {
    status=0
    "$@" >"$out" 2>"$err" || status=$?
}

# check NAME COMMAND...: the command succeeds. $out and $err stay as they are.
check() {
    tap_name=$1
    shift
    if "$@" >"$tap_folder/log" 2>&1; then
        ok "$tap_name"
    else
        not_ok "$tap_name" "failed: $*" "$(cat "$tap_folder/log")"
    fi
}

# is NAME ACTUAL EXPECTED
is() {
    if [ "$2" = "$3" ]; then
        ok "$1"
    else
        not_ok "$1" "got:      $2" "expected: $3"
    fi
}

# expect NAME STATUS TEXT COMMAND...: the command exits with STATUS, and its standard output or
# error holds TEXT, a fixed string on one line. An empty TEXT checks the status alone.
expect() {
    tap_name=$1 tap_status=$2 tap_text=$3
    shift 3
    capture "$@"
    if [ "$status" -eq "$tap_status" ] &&
        { [ -z "$tap_text" ] || grep -qF -e "$tap_text" "$out" "$err"; }; then
        ok "$tap_name"
    else
        not_ok "$tap_name" "ran: $*" "expected status $tap_status and: $tap_text" \
            "got status $status and:" "$(cat "$out" "$err")"
    fi
}
