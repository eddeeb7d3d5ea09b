#!/bin/bash
# --sdf and --mesh, against exact answers.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# No face lies on a plane of voxels.
cube_obj -5.25 5.25 >cube.obj
sed '$d' cube.obj >open.obj
given run --box size=10.5 voxel=0.5 -o box.vdb --rename surface -o exact.vdb

holds "--sdf voxel=" '
    (g["name"], g["class"], g["voxel_size"], g["background"]) == ("surface", "level set", [0.5] * 3, 1.5)
    and g["bbox"] == cube(13)' run cube.obj --sdf voxel=0.5 --info -o cube.vdb
is "  is silent on a sound mesh" "$(cat "$err")" ""
expect "  and gives a box's distances" 0 "" voxspan diff --tolerance 0.0005 exact.vdb cube.vdb
holds "--sdf resolution= band=" 'g["voxel_size"] == [1.5] * 3 and g["background"] == 3' \
    run cube.obj --sdf resolution=7 band=2 --info
holds "a hole is capped" 'is_sound(mesh) and within(mesh["volume"], 10.5**3, 0.03)' \
    run open.obj --sdf voxel=0.5 --mesh --info
check "  with a warning" grep -q '^voxspan: warning: --sdf: .*hole' "$err"
is "  unless --quiet" "$(voxspan --quiet run open.obj --sdf voxel=1 -o out.vdb 2>&1)" ""
expect "too fine a voxel is refused" 1 "memory" voxspan run cube.obj --sdf voxel=1e-5 -o out.vdb

# Swapping its corners turns a cube inside out, which makes a cavity.
cube_obj -3.25 3.25 >part.obj
cube_obj 3.25 -3.25 >cavity.obj
fills() {
    holds "--sdf of a cube around a $1, ${3:-by default}" "within(g['volume'], 10.5**3 - $2, 0.01)" \
        run cube.obj -i "$1.obj" --merge --sdf voxel=0.5 "${@:3}" --measure
}
fills cavity 6.5**3
fills cavity 0 fill=outside
fills part 0 fill=winding
fills part 6.5**3 fill=evenodd

cube_obj 10.75 0.25 >crossing.obj
holds "an inside-out part that crosses another is united" "within(g['volume'], 2 * 10.5**3 - 5**3, 0.01)" \
    run cube.obj -i crossing.obj --merge --sdf voxel=0.25 fill=solid --measure
holds "  but fill=winding empties the overlap" "within(g['volume'], 2 * 10.5**3 - 2 * 5**3, 0.01)" \
    run cube.obj -i crossing.obj --merge --sdf voxel=0.25 fill=winding --measure

printf '%s\n' 'v 0 0 0.1' 'v 8 0 0.1' 'v 8 8 0.1' 'v 0 8 0.1' 'f 1 2 3 4' >sheet.obj
holds "--sdf thickness=" 'within(g["volume"], 8 * 8 * 2 + 4 * 8 * math.pi / 2 + ball_volume(1), 0.01)' \
    run sheet.obj --sdf voxel=0.25 thickness=8vx --measure
expect "  without which a sheet is an error" 1 "thickness=" voxspan run sheet.obj --sdf voxel=0.25 -o sheet.vdb

points_ply '0 0 0 5' '20 0 0 7' >balls.ply
holds "points with their own radii" 'within(g["volume"], ball_volume(5) + ball_volume(7), 0.01)' \
    run balls.ply --sdf voxel=0.5 --measure
holds "  or with radius=" 'within(g["volume"], 2 * ball_volume(6), 0.01)' \
    run balls.ply --sdf voxel=0.5 radius=12vx --measure

# The fog rises from 0 to 1 over the inner half of the band, which is 1.5 wide.
given run --sphere radius=6 voxel=0.5 -o ball.vdb --fog --rename density -o fog.vdb
radius_is "--sdf iso= of a fog volume" 5.25 0.03 fog.vdb --sdf iso=0.5
radius_is "--sdf iso=0 inside=below" 6 0.03 ball.vdb class=unknown --sdf iso=0 inside=below
holds "--sdf grid= band= keeps the other grids" '
    column("class") == ["fog volume", "level set"] and column("name") == ["density"] * 2
    and column("background") == [0, 2]' run fog.vdb -i fog.vdb --merge --sdf iso=0.5 band=4 grid=@1 --info

# meshes_to RADIUS STEP...
meshes_to() {
    holds "a mesh of ${*:2}" "is_sound(mesh) and 2 * mesh['vertices'] - mesh['triangles'] == 4
        and near(radius_of(mesh), $1, 0.03) and not mesh['normals']" run "${@:2}" --info
}
meshes_to 6 ball.vdb --mesh
meshes_to 6.5 ball.vdb --mesh iso=0.5
meshes_to 5.25 fog.vdb --mesh iso=0.5
meshes_to 6 ball.vdb class=unknown --mesh iso=0 inside=below
given run ball.vdb --mesh normals=yes -o ball.ply
holds "normals=yes reach the file" 'mesh["normals"]' info --json ball.ply
holds "sharp=yes keeps a box's edges" '
    is_sound(mesh) and within(mesh["area"], 6 * 10.5**2, 0.005) and lines[0]["mesh"]["area"] < 0.99 * mesh["area"]' \
    run box.vdb --mesh --info -i box.vdb --mesh sharp=yes --info
holds "tolerance= leaves a box its corners" '
    is_sound(mesh) and mesh["triangles"] <= 50 and within(mesh["volume"], 10.5**3, 0.005)' \
    run box.vdb --mesh sharp=yes tolerance=0.05vx --info
holds "triangles= is an upper limit" 'is_sound(mesh) and 490 <= mesh["triangles"] <= 500' \
    run ball.vdb --mesh triangles=500 --info
check "  with a note of the error" grep -q "within 0.0[0-9]* of the full" "$err"
expect "a ring needs more triangles than 8" 1 "pieces and holes" \
    voxspan run --torus radius=4 tube=2 voxel=1 --mesh triangles=8 --info

expect "a fog volume needs iso=" 1 "with iso=" voxspan run fog.vdb --mesh -o out.stl
expect "a double level set needs a cast" 1 "needs a grid of floats; cast" voxspan run ball.vdb --cast double --mesh --info
expect "an inside without end is refused" 1 "grid 'density'" voxspan run fog.vdb --sdf iso=0.5 inside=below --info
holds "no surface gives an empty mesh" '(mesh["triangles"], mesh["bounds"]) == (0, None)' \
    run fog.vdb --mesh iso=2 --info
check "  with a warning" grep -q "warning: --mesh: .*empty" "$err"

given run ball.vdb --sphere radius=5 voxel=0.25 center=20,0,0 --merge -i fog.vdb --merge -o three.vdb
holds "several level sets go into one mesh" '
    is_sound(mesh) and within(mesh["volume"], ball_volume(6) + ball_volume(5), 0.01)' run three.vdb --mesh --info
check "  with a warning" grep -q "2 grids go into one mesh" "$err"
check "  and another of the grid that is left out" grep -q "grid 'density' is dropped" "$err"
meshes_to 5 three.vdb --mesh grid=@1
is "  silently" "$(cat "$err")" ""
expect "triangles= needs one surface" 1 "grid= picks" voxspan run three.vdb --mesh triangles=99 --info

given run --capsule from=0,-9,0 to=0,9,0 radius=2 voxel=0.5 --mesh -o hole.obj
job() {
    given "${@:2}" run cube.obj --sdf voxel=0.5 --offset 1.5 -i hole.obj --sdf voxel=0.5 --difference \
        --smooth iterations=4 -o "$1.vdb" --mesh -o "$1.stl" -i "$1.vdb" --mesh sharp=yes normals=yes \
        -o "$1.obj" -i balls.ply --sdf voxel=1 --fog --sdf iso=0.5 --mesh -o "$1.ply"
}
same_bytes() {
    job other "$@"
    for format in vdb stl obj ply; do
        check "the same .$format with $*" cmp "one.$format" "other.$format"
    done
}
job one --split 1 --threads 1
grown="10.5**3 + 6 * 10.5**2 * 1.5 + 3 * 10.5 * math.pi * 1.5**2 + ball_volume(1.5)"
drilled="math.pi * 2**2 * 13.5"
# The flow's time, by the total curvature of the edges, the corners, the hole and its rims.
smoothed="4 / 6 * 0.5**2 * math.pi * (6 * 10.5 + 8 * 1.5 - 2 * 13.5 + 4 * math.pi)"
holds "a part grown, drilled and smoothed" \
    "is_sound(mesh) and within(mesh['volume'], $grown - $drilled - $smoothed, 0.01)" info --json one.stl
same_bytes --split 3 --threads 2
if have_gpu "the same bytes on a GPU"; then
    same_bytes --devices cuda --memory peer --split 3
fi

plan
