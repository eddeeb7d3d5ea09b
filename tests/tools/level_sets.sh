#!/bin/bash
# Each level-set step, against exact answers. Linear interpolation makes a ball of radius r voxels
# measure about 0.2 / r voxels small, which the tolerances allow for.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# Radius 12 voxels, of a size that tells voxels from world units.
given run --sphere radius=6 voxel=0.5 -o ball.vdb

holds "--measure" '
    list(g) == ["name", "area", "volume", "pieces", "cavities"]
    and (g["name"], g["pieces"], g["cavities"]) == ("sphere", 1, 0)
    and within(g["area"], 4 * math.pi * 36, 0.005) and within(g["volume"], ball_volume(6), 0.005)' \
    run ball.vdb --measure

radius_is "--offset" 8 0.03 ball.vdb --offset 2
radius_is "--offset takes a negative length in voxels" 4.5 0.03 ball.vdb --offset -3vx
holds "an offset can consume the solid" '
    (firsts[0]["leaves"], firsts[0]["class"], g["area"], g["volume"]) == (0, "level set", 0, 0)' \
    run ball.vdb --offset -7 --info --measure
check "  with a warning" grep -q '^voxspan: warning: --offset: ' "$err"

shell_is() {
    holds "--shell 2 ${*:3}" "within(g['volume'], ball_volume($2) - ball_volume($1), 0.01)" \
        run ball.vdb --shell 2 "${@:3}" --measure
}
shell_is 4 6
shell_is 6 8 side=out
shell_is 5 7 side=both

two=(ball.vdb --sphere radius=2 voxel=0.5 "center=12,0,0" --union)
radius_is "--open removes a small part" 6 0.03 "${two[@]}" --open 2.5
holds "  and keeps a larger one" 'within(g["area"], 4 * math.pi * (36 + 4), 0.015)' \
    run "${two[@]}" --open 0.5 --measure
hollow=(ball.vdb --sphere radius=2 voxel=0.5 --difference)
radius_is "--close fills a small cavity" 6 0.03 "${hollow[@]}" --close 2.5
holds "  and keeps a larger one" 'within(g["area"], 4 * math.pi * (36 + 4), 0.015)' \
    run "${hollow[@]}" --close 0.5 --measure

for scheme in weno5 upwind; do
    holds "--redistance band=5 scheme=$scheme" '
        firsts[0]["background"] == 2.5 and near(radius_of(g), 6, 0.03)
        and within(firsts[0]["active_voxels"], len(ball(12, 5)), 0.05)' \
        run ball.vdb --redistance band=5 "scheme=$scheme" --info --measure -o "$scheme.vdb"
done
expect "  the schemes differ" 1 "values" voxspan diff weno5.vdb upwind.vdb
holds "--redistance keeps the band by default" 'g["background"] == 1.5' run ball.vdb --redistance --info

# The square of a radius of 12 voxels falls by 4 t, where a Gaussian of variance 1 stands for t = 1/2.
shrinks() {
    holds "--smooth ${*:2}" "
        within((radius_of(firsts[0])**2 - radius_of(g)**2) / 0.25, 4 * $1, 0.05)" \
        run ball.vdb --measure --smooth "${@:2}" --measure
}
shrinks 1/6
shrinks 2 iterations=12
shrinks 2 method=laplacian iterations=12
shrinks 2 method=gaussian iterations=4
radius_is "--smooth method=median removes a speck" 6 0.03 \
    ball.vdb --sphere radius=0.4 voxel=0.5 center=10,0,0 --union --smooth method=median -o clean.vdb
holds "  and its band" 'g["bbox"]["max"][0] < 16' info --json clean.vdb

holds "--fog" '
    (g["name"], g["class"], g["background"], g["max"]) == ("sphere", "fog volume", 0, 1)
    and g["metadata"].get("class", "fog volume") == "fog volume" and g["active_tiles"] > 0
    and g["active_voxels"] == sum(v < 0 for v in band(lambda *p: math.hypot(*p) - 19.5, 20, 99).values())' \
    run --sphere radius=19.5 voxel=1 --fog --info

# Two balls half a radius apart have 81/128 of each in common. The sharp rims need finer voxels.
for pair in union:175 intersect:81 difference:47 xor:94; do
    holds "--${pair%:*}" "within(g['volume'], ball_volume(6) * ${pair#*:} / 128, 0.01)" \
        run --sphere radius=6 voxel=0.25 --sphere radius=6 voxel=0.25 center=3,0,0 \
        "--${pair%:*}" --measure
done
radius_is "blend= leaves surfaces that agree where they are" 6 0.03 ball.vdb -i ball.vdb --union blend=2vx
holds "the second solid is resampled into the first one's space" '
    firsts[0]["voxel_size"] == [0.5] * 3 and firsts[0]["background"] == 1.5 and near(radius_of(g), 8, 0.05)' \
    run ball.vdb --sphere radius=8 voxel=0.7 band=4 --union --info --measure

radius_is "--advect speed=" 7.5 0.03 ball.vdb --advect speed=0.5 time=3
radius_is "  in voxels, and backward" 5 0.03 ball.vdb --advect speed=1vx time=-2
given run ball.vdb --advect speed=1 time=1 -o default.vdb
for key in scheme=upwind order=1 order=2 cfl=0.5; do
    radius_is "--advect $key" 7 0.08 ball.vdb --advect speed=1 time=1 "$key" -o other.vdb
    expect "  is not the default" 1 "values" voxspan diff default.vdb other.vdb
done

# The field is reversed about time 1.5, and slow there.
drop=(--sphere radius=0.15 voxel=0.015625 "center=0.35,0.35,0.35")
given run "${drop[@]}" -o drop.vdb
holds "--advect field=enright moves the ball, and keeps its volume" '
    firsts[1]["volume"] < 0.6 * ball_volume(0.15) and within(firsts[0]["volume"], ball_volume(0.15), 0.015)' \
    run drop.vdb --advect field=enright time=0.1 --measure -o moved.vdb -i drop.vdb --intersect --measure
holds "  start= brings it back" 'within(g["volume"], ball_volume(0.15), 0.03)' \
    run moved.vdb --advect field=enright start=2.9 time=0.1 -i drop.vdb --intersect --measure

radius_is "--morph nears the target exponentially" "7 - math.exp(-1)" 0.03 \
    ball.vdb --sphere radius=7 voxel=0.5 --morph time=1
radius_is "  with every key" "5 + math.exp(-2)" 0.08 \
    ball.vdb --sphere radius=5 voxel=0.4 --morph time=2 scheme=upwind order=3 cfl=0.5

# way_back RADIUS STEP...: the steps take the ball's class away, and the step that they name restores it.
way_back() {
    expect "${*:2} names the way back" 0 "--sdf iso=0 inside=below makes a level set" \
        voxspan run "${ball[@]}" "${@:2}" -o classless.vdb
    radius_is "  which works" "$1" 0.05 classless.vdb --sdf iso=0 inside=below
}
way_back 11 --calc v-1
way_back 10 --erode 1
way_back 10 "${ball[@]}" --add
expect "--keep has none, and says so" 0 "--sdf cannot restore it; --clip" \
    voxspan run "${ball[@]}" --keep 'x > 0' -o classless.vdb
capture voxspan run "${ball[@]}" "${ball[@]}" --min --calc 'vec(v, 0, 0)' -o classless.vdb
is "a level set that stays one, or becomes a vector, needs none" "$(grep -c -e --sdf "$err")" 0
expect "--smooth of fog names --blur" 1 "--blur softens fog" voxspan run "${ball[@]}" --fog --smooth --info

holds "--thickness adds a grid, and --info gives the thinnest wall" \
    '[g["name"] for g in grids] == ["box", "thickness"] and near(grids[1]["min"], 3, 0.1)' \
    run --box size=9,7,3 voxel=0.5 --thickness --thickness --info
holds "  one for each of several level sets" \
    '[(g["name"], round(g["max"])) for g in grids[2:]] == [("box_thickness", 3), ("sphere_thickness", 20)]' \
    run --box size=9,7,3 voxel=0.5 "${ball[@]}" --merge --thickness --info
expect "  and needs one" 1 "needs a level set" voxspan run "${ball[@]}" --fog --thickness --info

plan
