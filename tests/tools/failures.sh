#!/bin/bash
# Bad input, full disks and signals: a named cause, and the older output untouched.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run --sphere radius=30 voxel=1 -o ball.vdb
head -c 20000 ball.vdb >cut.vdb
echo "This is a page of text, and not a volume at all." >text.vdb
: >empty.vdb
mkdir folder.vdb kept
echo older >kept/out.vdb

untouched() {
    is "  and the older output is all there is" "$(ls -A kept) $(cat kept/out.vdb)" "out.vdb older"
}

# refused NAME TEXT COMMAND...
refused() {
    expect "$1" 1 "$2" "${@:3}"
    untouched
}

to_full_disk() {
    voxspan "$@" >/dev/full
}

with_output_closed() {
    voxspan "$@" >&-
}

refused "a missing file" "No such file" voxspan convert none.vdb kept/out.vdb
refused "a truncated file" "truncated" voxspan convert cut.vdb kept/out.vdb
refused "a foreign file" "not a .vdb" voxspan convert text.vdb kept/out.vdb
for file in none.vdb cut.vdb text.vdb empty.vdb folder.vdb; do
    expect "info names $file" 1 "$file" voxspan info --json "$file"
    is "  and prints no JSON" "$(cat "$out")" ""
    expect "validate names $file" 1 "$file" voxspan validate "$file"
done
for voxel in 0 nan; do
    expect "a voxel size of $voxel" 2 "voxel size" \
        voxspan run --sphere radius=1 "voxel=$voxel" -o kept/out.vdb
    untouched
done
refused "a shape past the 32-bit range" "32-bit" \
    voxspan run "${ball[@]}" center=1e12,0,0 -o kept/out.vdb
refused "half overflow" "overflows half" voxspan run --sphere radius=1e6 voxel=1e5 -o kept/out.vdb half=yes
refused "a full disk" "File too large" with_small_disk convert ball.vdb kept/out.vdb
refused "too little memory" "memory" \
    voxspan --max-memory 1M run --sphere radius=200 voxel=1 -o kept/out.vdb
refused "a missing folder" "nowhere/out.vdb" voxspan run ball.vdb -o kept/out.vdb -o nowhere/out.vdb
refused "a report that cannot be written" "standard output: No space left" \
    to_full_disk run ball.vdb --info -o kept/out.vdb
expect "  nor can help" 1 "standard output" to_full_disk help
given run "${ball[@]}" -o small.vdb
expect "  which is trouble for diff" 2 "standard output" to_full_disk diff ball.vdb small.vdb
expect "a closed standard output" 1 "standard output" with_output_closed info ball.vdb

# The job does little but write, over and over, so the signal most likely comes during a write.
job=(run ball.vdb)
for ((i = 0; i < 3000; i++)); do
    job+=(-o busy/out.vdb codec=zip)
done
for signal in INT TERM; do
    rm -rf busy
    mkdir busy
    env --default-signal=INT "$VOXSPAN" "${job[@]}" 2>"$err" &
    until [[ -e busy/out.vdb ]] || ! kill -0 $!; do
        sleep 0.05
    done
    kill -s "$signal" $!
    wait $! 2>/dev/null
    is "SIG$signal ends the job" "$(kill -l $?)" "$signal"
    check "  which says so" grep -q cancelled "$err"
    is "  and leaves no temporary file" "$(ls -A busy)" out.vdb
    expect "  nor a partial one" 0 "" voxspan diff ball.vdb busy/out.vdb
done

plan
