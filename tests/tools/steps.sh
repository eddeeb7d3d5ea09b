#!/bin/bash
# Each step of `run`, against exact answers.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

holds "--sphere" '
    (exact := list(ball(10).values())) and g["active_voxels"] == len(exact)
    and g["leaves"] == len({(x >> 3, y >> 3, z >> 3) for x, y, z in ball(10)})
    and (g["name"], g["type"], g["class"]) == ("sphere", "float", "level set")
    and g["bbox"] == cube(12) and g["background"] == 3 and g["active_tiles"] == 0
    and near(g["min"], min(exact)) and near(g["max"], max(exact))
    and near(g["mean"], sum(exact) / len(exact))' run "${ball[@]}" --info
holds "voxel=, center=, band= and lengths in voxels" '
    g["active_voxels"] == len(ball(10, 2)) and g["bbox"] == box([-7, -19, -8], [15, 3, 14])
    and g["voxel_size"] == [0.25] * 3 and g["background"] == 0.5
    and g["transform"] == {"kind": "affine",
                           "matrix": [[0.25, 0, 0, 0], [0, 0.25, 0, 0], [0, 0, 0.25, 0]]}' \
    run --sphere radius=10vx voxel=0.25 center=1,-2,3vx band=2 --info
holds "--box" 'g["bbox"] == box([-7, -12, -17], [7, 12, 17])' \
    run --box size=10,20,30 voxel=1 --info
holds "--box of one size" 'g["bbox"] == cube(12)' run --box size=10 voxel=0.5 --info
holds "--torus" '
    g["bbox"] == box([-16, -6, -16], [16, 6, 16]) and g["active_voxels"]
    == len(band(lambda x, y, z: math.hypot(math.hypot(x, z) - 10, y) - 3.7, 17))' \
    run --torus radius=10 tube=3.7 voxel=1 --info
holds "--capsule" 'g["bbox"] == box([-11, -7, -7], [27, 7, 7])' \
    run --capsule from=-4,0,0 to=20,0,0 radius=5 voxel=1 --info

holds "--dilate takes faces by default" 'g["active_voxels"] == len(dilated(dilated(ball(10), 1), 1))' \
    run "${ball[@]}" --dilate 2 --info
for pair in 18:2 26:3; do
    holds "--dilate neighbours=${pair%:*}" "g['active_voxels'] == len(dilated(ball(10), ${pair#*:}))" \
        run "${ball[@]}" --dilate 1 "neighbours=${pair%:*}" --info
done

given run --sphere radius=5 voxel=0.5 -o ball.vdb
holds "--blur grows the active set by 3 sigma" '
    g["class"] == "fog volume" and g["bbox"] == cube(14)
    and g["active_voxels"] == len(dilated(dilated(ball(10), 3), 3))' \
    run ball.vdb class=fog --blur sigma=0.5vx --info
holds "--blur takes world units too" 'lines[0] == lines[1] and g["bbox"] == cube(18)' \
    run ball.vdb class=fog --blur sigma=2vx --info -i ball.vdb class=fog --blur sigma=1 --info
given run ball.vdb --blur sigma=1vx -o soft.vdb
expect "--blur leaves a level set valid" 0 "valid" voxspan validate soft.vdb
holds "--laplacian" '
    (at := lambda x, y, z: max(-3, min(3, math.sqrt(x * x + y * y + z * z) - 10)))
    and (exact := [2 * (sum(at(*q) for q in dilated([p], 1)) - 7 * at(*p)) for p in ball(10)])
    and near(g["min"], min(exact), 1e-4) and near(g["max"], max(exact), 1e-4)
    and near(g["mean"], sum(exact) / len(exact), 1e-4)' run ball.vdb class=fog --laplacian --info

holds "--cast int32 rounds toward zero" '
    (g["type"], g["background"], g["min"], g["max"]) == ("int32", 3, -2, 2)' \
    run "${ball[@]}" --cast int32 --info
holds "--cast to each type" '
    [(line["grids"][0]["type"], line["grids"][0]["background"]) for line in lines]
    == [("double", 1.5), ("half", 1.5), ("float", 1.5), ("int64", 1), ("bool", True)]' \
    run ball.vdb --cast double --info --cast half --info --cast float --info --cast int64 --info \
    --cast bool --info
expect "a vector type needs vectors" 1 "of vectors" voxspan run ball.vdb --cast vec3d --info

# Four grids, told apart by their boxes: a, a, "b,c" and "@0".
four=(--sphere radius=4 voxel=1 --rename a --sphere radius=5 voxel=1 --rename a --merge
    --sphere radius=6 voxel=1 --rename 'b,c' --sphere radius=7 voxel=1 --rename @0 --merge --merge)
selects() {
    holds "--select $1" "[b['max'][0] - 2 for b in column('bbox')] == $2" \
        run "${four[@]}" --select "$1" --info
}
holds "--merge and --rename" 'column("name") == ["a", "a", "b,c", "@0"]' run "${four[@]}" --info
selects a '[4, 5]'
selects @1 '[5]'
selects 'b\,c' '[6]'
selects '\@0' '[7]'
selects @3,a,@0 '[7, 4, 5]'
expect "an unknown name" 1 "no grid is named 'b'" voxspan run "${four[@]}" --select a,b --info
expect "a misspelt name" 1 "did you mean 'sphere'?" voxspan run ball.vdb --info grid=shpere
expect "a position past the end" 1 "no grid @4" voxspan run "${four[@]}" --select @4 --info
holds "grid= keeps the rest" '[b["max"][0] for b in column("bbox")] == [6, 8, 8, 9]' \
    run "${four[@]}" --dilate 1 grid=@1 --info
holds "a step passes over grids that it does not suit" 'column("background") == [3, 3, 0, 0]' \
    run "${four[@]}" --cast int32 grid=a --laplacian --info
expect "  but not those that are named" 1 "grid 'a' is not a float" \
    voxspan run "${four[@]}" --cast int32 grid=a --laplacian grid=a,@2 --info
expect "  nor all of them" 1 "nothing to act on" voxspan run ball.vdb --cast int32 --laplacian --info
holds "a positional value is the next word, whatever it looks like" '
    [line["grids"][0]["name"] for line in lines] == ["--info", "grid=x"]
    and g["metadata"]["name"] == "grid=x"' \
    run ball.vdb --rename --info --info --rename grid=x --info

holds "-o and reports leave the stack as it is" '[len(line["grids"]) for line in lines] == [1, 4]' \
    run "${four[@]}" -o some.VDB grid=a,@3 --info grid=@2 --info
holds "-o grid=" 'column("name") == ["a", "a", "@0"]' info --json some.VDB
holds "-i grid=" 'column("bbox") == [cube(7)]' run -i some.VDB grid=@1 --info

holds "--placement on one device" '
    g["border_fraction"] == 0 and [s["device"] for s in g["segments"]] == [0]' \
    run ball.vdb --placement
holds "--placement on four" '
    (segments := g["segments"]) and [s["device"] for s in segments] == [0, 1, 2, 3]
    and sum(s["leaves"] for s in segments) == lines[0]["grids"][0]["leaves"]
    and all(s["bytes"] >= s["leaves"] * 2048 > 0 == s["host_bytes"] for s in segments)
    and all(s["offset"] % doc["page_bytes"] == 0 for s in segments)
    and 0 < g["border_fraction"] < 0.5' \
    --split 4 run --sphere radius=100 voxel=1 --info --placement

if have_corpus "--voxelize"; then
    holds "--voxelize" '
        [line["grids"][0]["active_tiles"] for line in lines] == [1728, 0]
        and g["leaves"] == lines[0]["grids"][0]["leaves"] + 1728 and g["active_voxels"] == 10**6' \
        run "$corpus/hou185_vel_tiles.vdb" --info --voxelize --info
fi

plan
