#!/bin/bash
# Standard input and output, and pipes: the bytes of a file, and nothing else.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

set -o pipefail
mkdir spools
export TMPDIR=$PWD/spools
given run --sphere radius=40 voxel=1 -o ball.vdb --mesh -o ball.ply
given run "${ball[@]}" --fog -o fog.vdb
printf '%s\n' '1 2 3' '4 5 6' >points.xyz

# piped FILE ARGUMENT...: runs the command with the file coming through a pipe.
piped() {
    # shellcheck disable=SC2002 # a redirection would not be a pipe
    cat "$1" | voxspan "${@:2}"
}

for format in vdb nvdb npy nrrd vol nii nii.gz mha mrc tif obj ply stl off 3mf glb gltf xyz csv tsv pts; do
    case $format in
    obj | ply | stl | off | 3mf | glb | gltf) source=ball.ply ;;
    xyz | csv | tsv | pts) source=points.xyz ;;
    *) source=fog.vdb ;;
    esac
    if ! voxspan convert "$source" "file.$format" 2>"$err"; then
        check "only a missing library keeps out .$format" grep -q "built without" "$err"
        continue
    fi
    voxspan --quiet convert "$source" - "format=$format" | cat >sent
    check "standard output has the bytes of a .$format file" cmp sent "file.$format"
    expect "  and standard input reads as one" 0 "" piped sent diff - "file.$format" "format=$format"
done
expect "keys describe a raw stream" 0 '"mean": 98' piped <(printf abc) run - format=raw size=3,1,1 type=uint8 --info

piped ball.ply convert - - format=ply format=stl >sent
check "convert takes a format for each side" cmp sent file.stl
piped ball.vdb convert - - format=.VDB >sent
check "  or one for both" cmp sent ball.vdb
expect "info names the stream" 0 "standard input as .vdb: 1 grid" piped ball.vdb info - format=vdb
expect "validate takes it among files" 0 "ball.ply: valid" piped ball.vdb validate - ball.ply format=vdb
expect "/dev/stdin" 0 "valid" piped ball.vdb validate /dev/stdin format=vdb
expect "a redirected file" 0 "valid" voxspan validate - format=vdb <ball.vdb
cat <(echo a line) ball.vdb >headed
after_a_line() {
    read -r && voxspan "$@"
}
expect "  from where the shell left it" 0 "" after_a_line diff - ball.vdb format=vdb <headed
expect "two pipes" 0 "" voxspan diff <(cat ball.vdb) <(cat ball.vdb) format=vdb
expect "every frame and step sees all of standard input" 0 '"frame": 3' \
    piped ball.vdb run -i - format=vdb -i - format=vdb --union --frames 1-3 --measure
expect "choosing the devices loses none of it" 0 "valid" \
    voxspan --devices auto validate <(cat ball.vdb) format=vdb

mkfifo in.vdb out.vdb
cat ball.vdb >in.vdb &
cat out.vdb >sent &
expect "named pipes go by their extensions" 0 "" voxspan convert in.vdb out.vdb
wait
check "  and carry the file" cmp sent ball.vdb

given convert ball.ply plain.dat format=stl
check "format= also stands for a file's extension" cmp plain.dat file.stl
expect "  in reading too" 0 "plain.dat as .stl: valid" voxspan validate plain.dat format=stl

for name in - /dev/stdout; do
    capture voxspan run ball.vdb --info -o "$name" format=vdb --measure
    check "reports do not mix with the data of $name" cmp "$out" ball.vdb
    is "  and go to standard error" "$(grep -c '^{"grids"' "$err")" 2
done
if have_png; then
    given render ball.vdb view.png size=32
    voxspan render ball.vdb - size=32 | cat >sent
    check "a picture goes to standard output" cmp sent view.png
fi

expect "binary data is kept from a terminal" 0 "is a terminal" on_terminal convert ball.ply - format=stl
expect "  but text is not" 0 "4 5 6" on_terminal convert points.xyz - format=xyz
expect "a terminal is not read" 0 "standard input is a terminal" on_terminal info - format=vdb
to_closed_pipe() {
    voxspan "$@" | true
}
expect "a closed pipe" 1 "standard output as .stl: cannot write: Broken pipe" \
    to_closed_pipe convert ball.ply - format=stl
expect "an empty stream" 1 "standard input as .vdb: the file is empty" piped /dev/null info - format=vdb
expect "a cut one" 1 "truncated" piped <(head -c 20000 ball.vdb) info - format=vdb
expect "no room to spool the input" 1 "temporary file in $TMPDIR: File too large" \
    with_small_disk info <(cat ball.vdb) format=vdb
expect "  or the output" 1 "temporary file in $TMPDIR" with_small_disk convert ball.vdb - format=vdb
is "  of which nothing is sent" "$(wc -c <"$out")" 0
is "no spool is left" "$(ls -A spools)" ""

misuse "standard input needs format=" info -
misuse "standard input needs format=" run -i - --info
misuse "standard output needs format=" convert ball.vdb -
misuse "unknown file extension" convert ball.vdb - format=jpeg
misuse "is two files" convert ball.vdb - format=nhdr
misuse "only one file" run ball.vdb -o - format=vdb -o - format=nvdb
misuse "has no #" run ball.vdb --frames 1-2 -o - format=vdb

# Opening the pipe to write shows that the command has opened it, and nothing is ever written.
env --default-signal=INT "$VOXSPAN" info in.vdb 2>"$err" &
exec 3>in.vdb
kill -s INT $!
wait $! 2>/dev/null
is "SIGINT ends the wait for a pipe" "$(kill -l $?) $(grep -c cancelled "$err")" "INT 1"
exec 3>&-

# Nothing reads the second output, and opening it cannot be cancelled.
env --default-signal=INT "$VOXSPAN" run ball.vdb -o in.vdb -o out.vdb 2>"$err" &
cat in.vdb >/dev/null
sleep 0.3
kill -s INT $!
wait $! 2>/dev/null
is "  and for a reader" "$(kill -l $?) $(grep -c cancelled "$err")" "INT 1"

plan
