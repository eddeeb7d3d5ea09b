#!/bin/bash
# Bash completion, called as bash calls it.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ -z ${VOXSPAN_TEST_SKIP_HEAVY:-} ]] || skip_all "VOXSPAN_TEST_SKIP_HEAVY is set"
# shellcheck source=tools/completions/voxspan
. "$top_srcdir/tools/completions/voxspan"
export LC_ALL=C
set -u

# offered LINE [REPLACED]: the completions, with commas between them. Bash replaces the text after
# the last space, = or :, unless told otherwise. The cursor is at the end, or at a |.
offered() {
    local before="'$VOXSPAN' ${1%|*}" IFS=$' \t\n'
    local COMP_LINE="'$VOXSPAN' ${1/|/}" COMP_POINT=${#before} COMPREPLY
    _voxspan voxspan "${2-${before##*[ =:]}}"
    IFS=,
    echo "${COMPREPLY[*]}"
}

# completes LINE EXPECTED [REPLACED]
completes() {
    is "voxspan $1" "$(offered "$1" "${@:3}")" "$2"
}

mkdir parts
touch smoke.vdb 'my part.stl' "it's [1].vdb" parts/gear.stl .hidden
files="it's [1].vdb,my part.stl,parts/,smoke.vdb"

completes "" info,convert,run,diff,validate,render,devices,bench,help
completes "r" run,render
completes "--dev" --devices,--device-memory
completes "--devices " auto,cpu,cuda
completes "--devices=c" cpu,cuda
completes "--devices cuda:0 --memory=peer --no-p2p --split 2 va" validate
completes "--memory m" managed
completes "--split " ""
completes "xyzzy " ""

completes "info " "$files"
completes "info -" --json
completes "info --json s" smoke.vdb
completes "info smoke.vdb smoke.vdb s" smoke.vdb
completes "devices " ""
completes "diff --tolerance 1 smoke.vdb s" smoke.vdb
completes "diff smoke.vdb smoke.vdb " checksum=,format=
completes "convert smoke.vdb --frames 1-9 p" parts/
completes "convert smoke.vdb out.nvdb g" grid=
completes "convert smoke.vdb out.nvdb quantize=" 4,8,16,auto
completes "render smoke.vdb out.png su" sun=,sun-strength=
completes "bench ste" stencil7
completes "help ben" bench
completes "help --bl" --blur

completes "run " "$files"
completes "run --sm" --smooth
completes "run smoke.vdb class=" level-set,fog,staggered,unknown
completes "run smoke.vdb --blur " sigma=,edge=,mask=,mask-grid=,grid=
completes "run smoke.vdb --blur sigma=" ""
completes "run smoke.vdb --blur ed| --mesh" edge=
completes "run smoke.vdb --blur edge=n" nearest
completes "run smoke.vdb --blur edge=n" edge=nearest edge=n
completes "run smoke.vdb --blur mask=s" smoke.vdb
completes "run smoke.vdb --blur mask=s" mask=smoke.vdb mask=s
completes "run smoke.vdb --advect field=" "enright,$files"
completes "run smoke.vdb --mesh sharp=" yes,no
completes "run smoke.vdb --cast vec" vec3s,vec3d,vec3i
completes "run smoke.vdb --offset " ""
completes "run smoke.vdb --offset -2 " mask=,mask-grid=,grid=
completes "run smoke.vdb --calc 'v --blur > 1' " into=,edge=,grid=
completes "run smoke.vdb -o parts/" parts/gear.stl
completes "run smoke.vdb --info > s" smoke.vdb

completes 'info my\ p' "my part.stl" 'my\ p'
completes 'info "my p' "my part.stl" 'my p'
completes "info \"it's [" "it's [1].vdb" "it's ["
completes 'run my\ part.stl --smooth mask=my\ ' "my part.stl" 'my\ '
# shellcheck disable=SC2088 # the completion expands it
HOME=$scratch completes "info ~/sm" "~/smoke.vdb"
# shellcheck disable=SC2016 # nothing may expand it
completes 'info $(touch${IFS}ran)' ""
check "  and runs nothing that was typed" test ! -e ran

IFS=, read -ra steps < <(offered "run smoke.vdb --swap ")
is "every step is offered" "${#steps[@]}" "$(voxspan help run | grep -c '^  -')"
wrong=
for step in "${steps[@]}"; do
    usage=$(voxspan help "$step")
    value=
    [[ $usage != "Usage: $step "[A-Z]* ]] || value='x '
    keys=$(offered "run $step $value")
    [[ $keys == -* ]] && keys=
    [[ $keys == "$(grep -oE '^  [a-z0-9-]+=' <<<"$usage" | xargs | tr ' ' ,)" ]] || wrong+=$step
done
is "  with its keys" "$wrong" ""

plan
