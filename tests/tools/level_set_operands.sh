#!/bin/bash
# Which grids the level-set steps take: pairs, fields, masks, and those that they refuse.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# balls FILE NAME:RADIUS...
balls() {
    local steps=() merge=() pair
    for pair in "${@:2}"; do
        steps+=(--sphere "radius=${pair#*:}" voxel=1 --rename "${pair%:*}" "${merge[@]}")
        merge=(--merge)
    done
    given run "${steps[@]}" -o "$1"
}

# gives NAME "NAME:RADIUS..." STEP...
gives() {
    holds "$1" "' '.join(f'{grid[\"name\"]}:{radius_of(grid):.0f}' for grid in grids) == '$2'" \
        run "${@:3}" --measure
}

balls ball.vdb ball:6
balls ab.vdb a:4 b:5
balls bca.vdb b:7 c:9 a:8
balls aa.vdb a:4 a:5
balls aab.vdb a:8 a:7 b:6
given run ball.vdb --fog --rename smoke -o smoke.vdb

gives "a lone grid goes with each" "a:6 b:6" ab.vdb -i ball.vdb --union
gives "grids pair by name" "a:8 b:7" ab.vdb -i bca.vdb --union
check "  and one left over is named" grep -q "warning: --union: grid 'c' .* dropped" "$err"
gives "grids of one name pair in order" "a:8 a:7" aa.vdb -i aab.vdb --union
gives "  or share the only one so named" "a:8 a:8" aa.vdb -i bca.vdb --union
expect "  but other counts are ambiguous" 1 "cannot pair 1 named 'a' with 2" \
    voxspan run ab.vdb -i aab.vdb --union --info
expect "a grid with no partner" 1 "grid 'c' has no partner" voxspan run bca.vdb -i ab.vdb --intersect --info
gives "  stays as it is with grid=" "b:5 c:9 a:4" bca.vdb -i ab.vdb --intersect grid=a,b
holds "other classes stay, and the rest of the stack too" 'column("name") == ["a", "b", "smoke", "ball"]' \
    run ab.vdb -i smoke.vdb -i ball.vdb --merge -i ball.vdb --xor --merge --info
gives "grid= on one item" "a:4 b:7" ab.vdb --offset 2 grid=b

# Away from their one small ball, these have the value 2, and 0.
given run --sphere radius=3 voxel=1 band=2 center=99,0,0 -o far.vdb
given run far.vdb class=unknown --rename two -o two.vdb -i far.vdb --fog --rename zero -o zero.vdb \
    --merge -o both.vdb
gives "a scalar field is a speed along the normal" ball:8 ball.vdb --advect field=two.vdb time=1
gives "  to which speed= adds" ball:9 ball.vdb --advect field=two.vdb speed=1 time=1
gives "field-grid= picks from the file" ball:6 ball.vdb --advect field=both.vdb field-grid=zero time=1
gives "  or from the top item, of any type" ball:8 \
    ball.vdb -i both.vdb --cast int32 --merge --advect field-grid=two time=1
expect "several fields are ambiguous" 1 "both.vdb: 2 grids could be the field; pick one with field-grid=" \
    voxspan run ball.vdb --advect field=both.vdb time=1 --info
expect "a misspelt field" 1 "did you mean 'zero'?" \
    voxspan run ball.vdb --advect field=both.vdb field-grid=zeor time=1 --info
expect "a missing field" 1 "none.vdb" voxspan run ball.vdb --advect field=none.vdb time=1 --info

smooth=(--smooth iterations=15)
gives "mask= of 1 or more smooths fully" ball:5 ball.vdb "${smooth[@]}" mask=two.vdb
gives "mask-grid= of 0 keeps the surface" ball:6 ball.vdb "${smooth[@]}" mask=both.vdb mask-grid=@1
gives "  from the top item too" ball:6 ball.vdb -i zero.vdb --merge "${smooth[@]}" mask-grid=zero

# refused TEXT FILE STEP...: each step, given as one word, fails on the file with that text.
refused() {
    local step words
    for step in "${@:3}"; do
        read -ra words <<<"$step"
        expect "$2 $step" 1 "$1" voxspan run "$2" "${words[@]}" --info
    done
}
need_cubes=("--offset 1" "--shell 1" "--open 1" "--close 1" --smooth "--advect speed=1 time=1"
    "-i ball.vdb --morph time=1")
need_level_sets=(--redistance --fog --measure "-i ball.vdb --union")
remedy="--sdf iso=0 inside=below"
refused "$remedy" smoke.vdb "${need_cubes[@]}" "${need_level_sets[@]}" "--offset 1 grid=smoke"
refused "$remedy" ball.vdb "-i smoke.vdb --difference"
given run smoke.vdb class=level-set -o flat.vdb
refused "positive background, not 0; make one from the iso-surface" flat.vdb "--offset 1" --measure
refused "needs a grid of floats; cast" ball.vdb "--cast double "{"--offset 1",--fog,--measure,--components,"--clip min=0 max=9"}
refused "needs a grid of floats; cast" ball.vdb "-i ball.vdb --cast double --union"

if have_openvdb "velocities and unequal voxels"; then
    openvdb <<'END'
wind = vdb.Vec3SGrid((2, 0, -1))
wind.name = "wind"
vdb.write("wind.vdb", grids=[wind])
tall = vdb.readAll("ball.vdb")[0][0]
tall.transform = vdb.createLinearTransform([[1, 0, 0, 0], [0, 2, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
vdb.write("tall.vdb", grids=[tall])
END
    radius_is "a velocity carries the ball" 6 0.1 ball.vdb --advect field=wind.vdb time=2 \
        --sphere radius=6 voxel=1 center=4,0,-2 --intersect
    refused "'wind' is a velocity" ball.vdb "--advect field=wind.vdb speed=1 time=1"
    refused "wind.vdb: mask= needs a scalar grid" ball.vdb "--smooth mask=wind.vdb"
    refused "needs cubic voxels, not 1 x 2 x 1; --resample voxel= makes them" tall.vdb "${need_cubes[@]}"
    holds "other steps take unequal voxels" 'within(g["volume"], 2 * ball_volume(6), 0.03)' \
        run tall.vdb --redistance -i ball.vdb --union --measure
fi

plan
