#!/bin/bash
# An error on one rank ends the job with one message, and leaves no file.
# shellcheck source=tests/cluster/common.sh
. "${top_srcdir:?}/tests/cluster/common.sh"

export VOXSPAN_DEVICES=cpu
given run --sphere radius=40 voxel=1 -o ball.vdb codec=zip
mkdir out
echo older >out/kept.vdb

# fails NAME STATUS TEXT COMMAND...
fails() {
    expect "$@"
    is "  once, and writes nothing" "$(grep -c voxspan: "$err") $(ls -A out) $(cat out/kept.vdb)" "1 kept.vdb older"
}

# last_differs "WORD..." "WORD...": the first two ranks' command line, and the third's.
last_differs() {
    # shellcheck disable=SC2086 # lists of words
    launch -n 2 "$VOXSPAN" --mpi $1 : -n 1 "$VOXSPAN" --mpi $2
}

cp ball.vdb damaged.vdb
printf 'a stretch of damage, in what the last rank decodes' |
    dd of=damaged.vdb bs=1 seek=$(($(stat -c %s ball.vdb) - 60)) conv=notrunc status=none
fails "damage in one rank's share" 1 "rank 2: -i: damaged.vdb" ranks 3 run damaged.vdb -o out/kept.vdb

job="run ball.vdb --offset 3 -o out/kept.vdb"
fails "a file that one rank lacks" 1 "rank 2: -i: none.vdb" last_differs "$job" "${job/ball/none}"
fails "one rank out of memory" 1 "rank 2: --offset: grid 'sphere': out of memory" last_differs "$job" "--max-memory 1500K $job"
fails "bad usage on one rank" 2 "rank 2: --offset" last_differs "$job" "${job/3/three}"
fails "ranks with different work" 1 "different work" last_differs "$job" "${job/offset 3/dilate 3}"
fails "a folder that the first rank cannot write" 1 "rank 0: -o: out/no/new.vdb" ranks 3 run ball.vdb -o out/no/new.vdb
fails "a value that only one rank cannot encode" 1 "rank 2: -o" \
    ranks 3 --quiet run ball.vdb --calc 'i > 30 && j > 9 && k > 9 ? 1e9 : v' -o out/kept.vdb half=yes
fails "an error on all ranks names none" 1 "voxspan: --blur" ranks 2 run ball.vdb --cast int32 --blur sigma=1 --info

fails "a pipe is refused before any work" 2 "pipes are not files" \
    ranks 2 run ball.vdb -o out/early.vdb -o - format=vdb
if have_png; then
    fails "a picture that the first rank cannot write" 1 "rank 0: --slice: out/no/a.png" \
        ranks 2 run ball.vdb --slice out/no/a.png size=16
fi
mkdir folder1
expect "a later frame's folder is missing" 1 "rank 0: -o: folder2/a.vdb" \
    ranks 2 run ball.vdb -o 'folder#/a.vdb' --frames 1-3
check "  and the earlier frame is whole" voxspan diff ball.vdb folder1/a.vdb
fails "a bad global option" 2 "unknown option" ranks 3 --bogus run ball.vdb
fails "other commands are refused" 2 "only run, convert and devices" ranks 2 validate ball.vdb

expect "the library, on half of a communicator" 0 "" launch -n 4 "$top_builddir/tests/cluster/library"

plan
