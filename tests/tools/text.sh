#!/bin/bash
# Names and metadata stay text, whatever bytes they hold.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# Quotes, C0 and C1 controls, bad UTF-8, bidi controls, a line separator, and a cut character.
odd=$'q"\\\e[2J\n\x7f\xc2\x9b\xff\xed\xa0\x80\xf4\x90\x80\x80'
odd+=$'\xe2\x80\xae\xe2\x81\xa6\xe2\x80\x8f\xd8\x9c\xe2\x80\xa8\xc3\xa9\xc3'
decoded='"q\"\\\x1b[2J\n\x7f\x9b" + "\ufffd" * 8 + "\u202e\u2066\u200f\u061c\u2028\xe9\ufffd"'

# is_text NAME STATUS ARGUMENT...: the odd text shows, on one line, and only its letter is not ASCII.
is_text() {
    capture env LC_ALL=C "$VOXSPAN" "${@:3}"
    local shown others broken
    shown=$(cat "$out" "$err" | grep -acF '[2J')
    others=$(cat "$out" "$err" | LC_ALL=C tr -d '\n -~' | LC_ALL=C sed $'s/\xc3\xa9//g' | od -An -tx1)
    broken=$(cat "$out" "$err" | grep -ac '\[2J$')
    is "$1" "$status $((shown > 0)) $broken$others" "$2 1 0"
}

given run "${ball[@]}" -o ball.vdb --rename "$odd" -o odd.vdb -o odd.nvdb
for file in odd.vdb odd.nvdb; do
    holds "JSON holds any name, from $file" "g['name'] == $decoded" info --json "$file"
    is_text "  escaped" 0 info --json "$file"
    is_text "  and so does text" 0 info "$file"
done
check "  as \\xNN" grep -qF 'q"\\x1b[2J\x0a\x7f\xc2\x9b\xff' "$out"
is_text "reports" 0 run odd.vdb --info --measure --placement
is_text "diff" 1 diff odd.vdb ball.vdb
is_text "a step's error" 1 run odd.vdb --cast double --offset 1 --info
is_text "a selector" 1 run odd.vdb --select "${odd//\\/}" --info
is_text "a warning" 0 run odd.vdb -i ball.vdb --merge -i odd.vdb --fog --merge --mesh --info
is_text "quantising" 0 convert odd.vdb small.nvdb quantize=8
is_text "a file's name" 1 info "$odd.vdb"
is_text "a frame's" 1 run "$odd#.vdb" --frames 1-2 missing=skip --info
is_text "bad usage" 2 run ball.vdb "--$odd"
head -c -100 odd.vdb >cut.vdb
is_text "the library's message" 1 validate cut.vdb

# The file's metadata follows a header of 57 bytes; a grid's type comes before its own.
"$python" -S - "$odd" <<'PYTHON'
import os, struct, sys

odd = os.fsencode(sys.argv[1])
data = open("ball.vdb", "rb").read()

def sized(*texts):
    return b"".join(struct.pack("<I", len(text)) + text for text in texts)

entries = sized(odd, b"string", b"a\0b" + odd) + sized(b"unknown", odd, b"\0\1")
with open("noted.vdb", "wb") as file:
    file.write(data[:57] + struct.pack("<I", 2) + entries + struct.pack("<I", 0))
with open("typed.vdb", "wb") as file:
    file.write(data.replace(b"Tree_float_5_4_3", b"Tree_\x1b[2J\x9b_5_4_3"))
PYTHON
holds "metadata names, types and values, with NUL" "
    doc['metadata'] == {$decoded: 'a\0b' + $decoded, 'unknown': {'type': $decoded, 'bytes': 2}}" \
    info --json noted.vdb
is_text "  escaped" 0 info --json noted.vdb
is_text "  as text" 0 info noted.vdb
check "  which goes on past the NUL" grep -qF '"a\u0000bq' "$out"
is_text "  in diff" 1 diff noted.vdb ball.vdb
given convert noted.vdb copy.vdb
expect "  and they convert unchanged" 0 "" voxspan diff noted.vdb copy.vdb
is_text "a grid's type" 0 info typed.vdb
is_text "  in a refusal" 1 convert typed.vdb copy.vdb

plan
