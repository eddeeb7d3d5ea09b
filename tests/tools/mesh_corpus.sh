#!/bin/bash
# Real meshes, sound or broken, come back as closed manifolds.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ -d $corpus ]] || skip_all "VOXSPAN_CORPUS is not set"

for file in "$VOXSPAN_CORPUS"/mesh/*; do
    keys=(resolution=64)
    [[ $file != */wallhole.obj ]] || keys+=(thickness=3vx)
    rm -f solid.vdb solid.stl
    holds "${file##*/} becomes a closed manifold, also as STL" '
        len(lines) == 2 and all(is_sound(line["mesh"]) for line in lines)
        and lines[0]["mesh"]["triangles"] == mesh["triangles"]' \
        run "$file" --sdf "${keys[@]}" -o solid.vdb --mesh --info -o solid.stl -i solid.stl --info
    expect "  by way of a valid level set" 0 "" voxspan validate solid.vdb
done

holds "info counts the bunny's flaws" '
    [mesh[key] for key in ("triangles", "open_edges", "non_manifold_edges")] == [16301, 123, 150]' \
    info --json "$VOXSPAN_CORPUS/mesh/bunny.ply"

# Floats are half a metre apart out there. The heights, near 240, need no origin and round by 2^-17.
survey=$VOXSPAN_CORPUS/points/agisoft_utm.xyz
holds "UTM points keep their precision" "
    lines[0]['points']['count'] == 100 and box_near(lines[0]['points']['bounds'], xyz_bounds('$survey'), 2**-17)
    and is_sound(mesh) and box_near(mesh['bounds'], xyz_bounds('$survey', 0.3), 0.01)" \
    run "$survey" --info -o copy.xyz -o copy.ply --sdf voxel=0.1 radius=0.3 -o balls.vdb \
    -i balls.vdb --mesh -o balls.ply -i balls.ply --info
for copy in copy.xyz copy.ply; do
    expect "  in $copy too" 0 "" voxspan diff --tolerance 2e-6 "$survey" "$copy"
done

plan
