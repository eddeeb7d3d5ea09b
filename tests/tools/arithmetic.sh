#!/bin/bash
# Arithmetic between two items, and expressions.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run "${ball[@]}" -o ball.vdb
for row in add:6 multiply:9 min:3 max:3; do
    holds "--${row%:*}" "g['background'] == ${row#*:} and g['active_voxels'] == len(ball(10))" \
        run ball.vdb -i ball.vdb "--${row%:*}" --info
done
radius_is "--min of level sets is one" 10 0.05 ball.vdb --sphere radius=4 voxel=1 --min
radius_is "--max of level sets is one" 8 0.05 ball.vdb --sphere radius=8 voxel=1 --max

given run --sphere radius=22 voxel=1 -o big.vdb
given run big.vdb class=fog -o fog.vdb
for format in vdb nvdb; do
    given run fog.vdb -i fog.vdb --multiply -o "product.$format"
    holds "the inside of a product is written to .$format" 'g["min"] == 0 and g["max"] == 9' \
        run "product.$format" --dilate 20 --info
done

holds "--calc" 'near(g["max"], 1 + max(v * v for v in ball(10).values())) and g["min"] == 1' \
    run ball.vdb class=fog --calc 'v * v + 1' --info
holds "an expression may begin with a minus, and hold an =" 'g["min"] == -1 and g["max"] == 0' \
    run ball.vdb class=fog --calc '-(i == 0)' --info
holds "--calc makes vectors, and takes them apart" '
    [g["type"] for g in firsts] == ["vec3s", "float"] and 12 < firsts[1]["max"] < 13' \
    run ball.vdb class=fog --calc 'vec(x, y, z)' --info --calc 'length(v)' --info
expect "--calc says that a level set is no more" 0 "no longer a level set" \
    voxspan run ball.vdb --calc 'v - 0.1' --info
radius_is "and its remedy works" 10.5 0.05 ball.vdb --calc 'v - 0.5' --sdf iso=0 inside=below
radius_is "a surface may leave the band" 15 0.05 ball.vdb --calc 'v - 5' --sdf iso=0 inside=below
expect "but must have an end" 1 "--offset" voxspan run ball.vdb --calc 'min(v, y)' --info
holds "--keep" 'g["active_voxels"] == sum(v > 0 and x < 0 for (x, _, _), v in ball(10).items())' \
    run ball.vdb class=fog --keep 'v > 0 && x < 0' --info

given run ball.vdb class=fog --calc 2 --rename density --calc 3 into=temperature -o two.vdb
holds "into= adds a grid" '[(g["name"], g["max"]) for g in grids][1:] == [("temperature", 3), ("heat", 6)]' \
    run two.vdb --calc 'density * temperature' into=heat --info
holds "or replaces one, which is then v" '[g["max"] for g in grids] == [6, 3]' \
    run two.vdb --calc 'v * temperature' into=density --info
holds "each grid sees the item as it was" '[g["max"] for g in grids] == [4, 6]' \
    run two.vdb --calc 'v * density' --info
holds "a grid named v is v" 'grids[2]["max"] == 5' \
    run two.vdb --rename v grid=density --calc 'v + temperature' into=sum --info
holds "--keep reads other grids" 'g["active_voxels"] == 0' run two.vdb --keep 'temperature < 3' --info
misuse "did you mean 'density'?" run two.vdb --calc 'densty * 2' into=heat --info
misuse "into=NAME" run two.vdb --calc 'density * temperature' --info
expect "v needs one grid" 1 "grid=" voxspan run two.vdb --calc 'v * 2' into=heat --info
holds "frame is the frame's number" '[g["max"] for g in firsts] == [8, 10]' \
    run two.vdb --frames 4-5 --calc 'v * frame' --info
radius_is "in --implicit too" 9 0.05 --frames 9 --implicit 'hypot(x, y, z) - frame' min=-20 max=20 voxel=1
misuse "--frames" run two.vdb --calc frame --info
given run ball.vdb class=fog --calc 7 --cast uint8 -o seven.nii
holds "a scan keeps its box, all of which is data" 'grids[2]["active_voxels"] == 25 ** 3' \
    run seven.nii --sphere radius=20 voxel=1 --merge --calc '@0 + (sphere < 3)' into=sum --info

misuse "column 5: expected a number" run missing.vdb --calc 'v + * 2' --info
check "a mark stands under the fault" grep -qE ': {7}\^$' "$err"
misuse "did you mean 'sqrt'?" run missing.vdb --keep 'sqr(v)' --info
misuse "one answer" run missing.vdb --keep 'vec(1, 2, 3)' --info
expect "other types name --cast" 1 "--cast" voxspan run ball.vdb --cast int32 --calc v --info
expect "so do partners" 1 "--cast" voxspan run ball.vdb -i ball.vdb --cast double --add --info
expect "a part needs a vector" 1 "vec3s" voxspan run ball.vdb --calc v.x --info

plan
