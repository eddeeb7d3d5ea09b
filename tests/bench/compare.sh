#!/bin/bash
# `voxspan bench` on files, and the tables of `make bench`, at sizes too small to mean anything.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

cube_obj 0 0.5 >cube.obj
ones_nrrd 12 >ones.nrrd
given run --sphere radius=2 voxel=0.25 -o ball.vdb
given run ball.vdb --gradient -o slopes.vdb
given run ball.vdb --calc 'v / 0' -o infinite.vdb
given run ball.vdb --keep 0 -o empty.vdb

names='(named := {case["name"]: case for case in doc["cases"]})'
holds "a volume takes the cases for any grid" "$names"' and "blur" in named and "offset" not in named
    and named["dilate"]["result"]["active_voxels"] == 14**3 and named["read"]["result"]["rms"] == 1' \
    bench --json input=ones.nrrd
holds "a level set is scaled to voxels of side 1" \
    'abs(doc["cases"][0]["result"]["volume"] / (4 / 3 * math.pi * 13**3) - 1) < 0.01' \
    bench --json offset input=ball.vdb
holds "a mesh is scaled to the resolution" "$names"' and named["sdf"]["triangles"] == 12
    and abs(named["mesh"]["result"]["volume"] / 20**3 - 1) < 0.02 and named["rays"]["result"]["hits"] > 0
    and {"weno5", "curvature", "offset", "union"} < named.keys()' bench --json input=cube.obj resolution=20
holds "triangles= sets the sphere's" 'doc["cases"][0]["triangles"] == 4 * 10 * 9' \
    bench --json sdf radius=8 triangles=400

expect "a case says what it needs" 1 "sdf runs only on a mesh" voxspan bench sdf input=ball.vdb
expect "  such as a level set" 1 "only on a level set" voxspan bench offset input=ones.nrrd
expect "  or the sphere" 1 "only on the sphere" voxspan bench enright input=ball.vdb
expect "vectors are refused" 1 "vec3s, not float" voxspan bench input=slopes.vdb
expect "  and infinities" 1 "not finite" voxspan bench input=infinite.vdb
expect "  and an empty grid" 1 "no leaves" voxspan bench input=empty.vdb
misuse "input= replaces" bench input=ball.vdb radius=8

compare() {
    "$python" -B "$top_srcdir/tests/bench/compare.py" --voxspan "$VOXSPAN" --scale 0.04 "$@"
}

# peer EXPRESSION: a stand-in that takes 1,000 s over each case, and changes Voxspan's figures.
peer() {
    cat >peer <<EOF
#!$python
import json, subprocess, sys
cases = [word for word in sys.argv[1:] if "=" not in word]
print(json.dumps({"version": "Stand-in"}))
ours = subprocess.check_output(["$VOXSPAN", "--devices", "cpu", "bench", "--json", *cases, "radius=16"])
for case in json.loads(ours)["cases"]:
    print(json.dumps({"name": case["name"], **{key: $1 for key, x in case["result"].items()}}))
    print(json.dumps({"name": case["name"], "ms": 1e6}))
EOF
    chmod +x peer
}

peer x
expect "a peer that agrees is timed" 0 "Stand-in: 1,000,000" compare --threads 2 --openvdb peer cpu
is "  in every row" "$(grep -c Stand-in "$out")" 7
peer 'x * 1.01'
expect "a peer that differs is a failure" 1 "curvature: Stand-in has volume" compare --threads 2 --openvdb peer cpu
check "  and its time is not shown" bash -c "! grep Stand-in '$out'"
peer '-x if key == "checksum" else x'
expect "a blur's values must agree, not just their size" 1 "blur: Stand-in has checksum" \
    compare --threads 2 --openvdb peer cpu
expect "an unknown table is bad usage" 2 "no table 'fast'" compare fast
if want_heavy "every table runs without peers"; then
    expect "every table runs without peers" 0 "## growth" compare
fi

plan
