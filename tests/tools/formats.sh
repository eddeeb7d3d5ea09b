#!/bin/bash
# The keys of .nvdb and the dense formats, --cast, and diff from one format to another.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# ramp.npy is 2 x 3 x 4, and has 12 i + 4 j + k at [i, j, k]. flat.npy has 5 throughout.
"$python" -S - <<'PYTHON'
import struct

def save(name, shape, values):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    with open(name, "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        file.write(struct.pack(f"<{len(values)}f", *values))

save("ramp.npy", (2, 3, 4), range(24))
save("large.npy", (1, 1, 2), [1e5, 3e10])
save("signed.npy", (2, 3, 4), [-1, 4] + [0] * 22)
save("flat.npy", (2, 3, 4), [5] * 24)
save("vectors.npy", (2, 2, 2, 3), [0.5 + n for n in range(24)])
PYTHON
given run "${ball[@]}" -o ball.vdb -i ball.vdb --fog --rename fog --merge -o two.vdb

for key in background=0 tolerance=0 voxel=1 origin=0,0,0 axes=xyz; do
    misuse "${key%=*}= is for dense files" convert ball.vdb out.vdb "$key"
done
misuse "is for dense files" run none.nvdb axes=zyx --info
misuse "is for dense files" run none.obj background=0 --info
misuse "no checksum" convert ball.vdb out.nvdb checksum=ignore
misuse "cannot be quantised" convert ball.vdb out.vdb quantize=8
misuse "needs a positive largest error (max-error=)" convert ball.vdb out.nvdb quantize=auto
misuse "only with automatic quantising" convert ball.vdb out.nvdb quantize=8 max-error=0.1
misuse "above 0" convert ball.vdb out.vdb max-error=0
misuse "has no box" convert ramp.npy out.nvdb box=active
misuse "no limits that strict=no" convert ball.vdb out.nvdb strict=no
misuse "no half storage" convert ball.vdb out.nvdb half=yes
misuse "no codec blosc" run ball.vdb -o out.vdb -o out.nrrd codec=blosc
misuse "did you mean 'quantize'?" convert ball.vdb out.nvdb quantise=8
misuse "did you mean 'background'?" convert ramp.npy out.vdb backgruond=1
misuse "dcm2niix" convert ball.vdb out.dcm
is "  and none of those wrote anything" "$(echo out.*)" "out.*"
printf '%128sDICM' '' | tee scan.dcm >IM0001
for input in scan.dcm IM0001 .; do
    expect "DICOM in $input is refused with the name of a converter" 1 "dcm2niix" voxspan convert "$input" out.vdb
done

holds "a dense file" '[g[key] for key in ("type", "active_voxels", "bbox", "mean")]
    == ["float", 23, box([0, 0, 0], [1, 2, 3]), 12]' info --json ramp.npy
holds "background= and tolerance=" '(g["background"], g["active_voxels"], g["max"]) == (23, 21, 20)' \
    run ramp.npy background=23 tolerance=2 --info
holds "axes=" 'g["bbox"] == box([0, 0, 0], [3, 2, 1])' run ramp.npy axes=zyx --info
holds "voxel= and origin=" 'g["transform"]["matrix"] == [[1, 0, 0, 7], [0, 2, 0, 8], [0, 0, 4, -9]]' \
    run ramp.npy voxel=1,2,4 origin=7,8,-9 --info

given convert ramp.npy ramp.vdb
given convert ramp.vdb reversed.npy axes=zyx
holds "convert gives axes= to the output if only that is dense" 'g["bbox"] == box([0, 0, 0], [3, 2, 1])' \
    info --json reversed.npy
if grep -q 'define HAVE_PNG' "${top_builddir:?}/config.h"; then
    printf '\1\2\3\4\5\6' >bytes.raw
    expect "render tells a raw file's size from the picture's" 0 "" \
        voxspan render bytes.raw bytes.png size=1,2,3 type=uint8 size=8x8
fi

formats=(vdb nvdb npy nrrd nhdr vol mha mhd mrc map.gz)
if voxspan convert ramp.npy probe.nii 2>/dev/null; then
    formats+=(nii NII.GZ)
else
    skip "NIfTI" "built without nifticlib"
fi
if voxspan convert ramp.npy probe.tif 2>/dev/null; then
    formats+=(tif ome.tiff)
else
    expect "TIFF names the library that it needs" 2 "needs libtiff" voxspan convert ramp.npy probe.tif
fi
for format in "${formats[@]}"; do
    given convert ramp.npy "copy.$format"
    expect "diff against .$format" 0 "" voxspan diff ramp.npy "copy.$format"
    expect "  info" 0 ": float, " voxspan info "copy.$format"
    holds "  info --json" '(g["type"], g["active_voxels"], g["max"]) == ("float", 23, 23)' \
        info --json "copy.$format"
    expect "  validate" 0 "copy.$format: valid" voxspan validate "copy.$format"
done
expect "diff sees values across formats" 1 "values differ by up to 18" voxspan diff flat.npy copy.nvdb
given convert ramp.npy wide.nrrd voxel=2 codec=none
expect "  and transforms" 1 "transform differs" voxspan diff wide.nrrd copy.vdb
given run ramp.npy class=fog --rename smoke -o named.vdb
expect "  but not labels that a dense file has no place for" 0 "" voxspan diff named.vdb ramp.npy

given convert ramp.npy kept.npy background=5 tolerance=6
given convert ramp.npy tight.npy background=5 tolerance=6 box=active
holds "dense output covers the recorded box, or with box=active the active one" '
    [[high - low for low, high in zip(g["metadata"]["dense_box_min"], g["metadata"]["dense_box_max"])]
     for g in firsts] == [[1, 2, 3], [0, 2, 3]]' run kept.npy --info -i tight.npy --info
expect "several grids do not fit a dense file" 1 "select one with grid=" voxspan convert two.vdb out.npy
expect "  and one does" 0 "" voxspan convert two.vdb out.npy grid=fog

holds "edge=nearest keeps a flat scan flat, inside its box" '
    g["bbox"] == box([0, 0, 0], [1, 2, 3]) and near(g["min"], 5) and near(g["max"], 5)' \
    run flat.npy --blur sigma=1 edge=nearest --info
holds "edge=background spreads it" 'g["bbox"] == box([-3, -3, -3], [4, 5, 6]) and g["max"] < 4' \
    run flat.npy --blur sigma=1 edge=background --info

for type in float double half int32 int64 bool mask; do
    given run ramp.npy --cast "$type" -o cast.vdb
    holds "--cast $type" "(g['type'], g['active_voxels']) == ('${type/half/float}', 23)
        and g['max'] == (1 if g['type'] in ('bool', 'mask') else 23)" info --json cast.vdb
done
given run ramp.npy --cast bool -o bool.vdb
expect "diff tells a mask from a bool" 1 "type differs: mask against bool" voxspan diff cast.vdb bool.vdb
holds "--cast to the vector types" '[(g["type"], g["max"]) for g in firsts] == [
    ("vec3d", [21.5, 22.5, 23.5]), ("vec3i", [21, 22, 23]), ("vec3s", [21, 22, 23]), ("mask", 1)]' \
    run vectors.npy --cast vec3d --info --cast vec3i --info --cast vec3s --info --cast mask --info

# error_of NAME: what the last command reported of that grid.
error_of() {
    sed -n "s/.*'$1': largest error //p" "$err"
}

given run two.vdb -i ramp.npy --cast int32 --rename counts --merge -o three.vdb
for keys in quantize={4,8,16} 'quantize=auto max-error=0.02'; do
    # shellcheck disable=SC2086 # one key or two
    expect "$keys" 0 "'counts' has type int32, and is not quantised" voxspan convert three.vdb q.nvdb $keys
    errors=("$(error_of sphere)" "$(error_of fog)")
    given convert q.nvdb q.vdb grid=sphere
    capture voxspan diff ball.vdb q.vdb
    check "  reports an error for each float grid, within what diff finds" awk \
        -v found="$(sed -n 's/.*values differ by up to //p' "$out")" -v a="${errors[0]}" -v b="${errors[1]}" \
        'BEGIN { exit !(a > 0 && b > 0 && b < 0.07 && a <= found * 1.0001) }'
done
check "  and keeps to max-error" awk -v a="${errors[0]}" -v b="${errors[1]}" 'BEGIN { exit !(a <= 0.02 && b <= 0.02) }'
is "--quiet hides the errors" "$(voxspan --quiet convert ball.vdb q.nvdb quantize=8 2>&1)" ""

given run ball.vdb -o usual.nvdb -o plain.nvdb codec=none
check "a .nvdb is not compressed unless asked, so every build of NanoVDB loads it" cmp usual.nvdb plain.nvdb

# The checksum is the second word of a grid, whose magic number is the file's second.
given convert ball.vdb bad.nvdb codec=none
"$python" -S - <<'PYTHON'
data = bytearray(open("bad.nvdb", "rb").read())
data[data.index(b"NanoVDB", 8) + 8] ^= 1
open("bad.nvdb", "wb").write(data)
PYTHON
expect "validate finds a bad checksum" 1 'grid 0 "sphere": damaged at byte' voxspan validate bad.nvdb
expect "convert names the key for it" 1 "checksum=ignore" voxspan convert bad.nvdb mended.vdb
given convert bad.nvdb mended.vdb checksum=ignore
expect "  which works" 0 "" voxspan diff ball.vdb mended.vdb
expect "so does diff" 2 "checksum=ignore" voxspan diff ball.vdb bad.nvdb
expect "  which works" 0 "" voxspan diff ball.vdb bad.nvdb checksum=ignore
misuse "too many arguments" diff ball.vdb bad.nvdb mended.vdb
holds "info lists the grid" 'g["active_voxels"] == len(ball(10))' info --json bad.nvdb
check "  with a warning" grep -q "warning: .*checksum" "$err"

expect "a cast warns of overflow" 0 "become infinite" voxspan run large.npy --cast half -o cast.vdb
expect "  and of underflow" 0 "become 0" voxspan run ball.vdb --calc 'v * 1e-9' --cast half -o cast.vdb
expect "  and of saturation" 0 "become its largest" voxspan run large.npy --cast int32 -o cast.vdb
is "  and of nothing else" "$(voxspan run large.npy --cast int64 -o cast.vdb 2>&1)" ""
holds "integers are no level set" 'g["class"] != "level set"' run "${ball[@]}" --cast int32 --info
given convert signed.npy signed.nvdb quantize=4
expect "quantising leaves empty space empty" 0 "" voxspan diff --tolerance 1e-5 signed.npy signed.nvdb
cat ball.vdb ball.vdb >twice.vdb
expect "bytes after a .vdb file draw a warning" 0 "after the last grid" voxspan validate twice.vdb
is "  and a whole file none" "$(voxspan convert two.vdb copy.vdb 2>&1)" ""

plan
