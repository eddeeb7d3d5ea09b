#!/bin/bash
# Steps that arrange the stack, and shapes that take their voxel size from it.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

ball=(--sphere radius=6 voxel=0.5)
cube_obj 0 2 >cube.obj

holds "--dup leaves the first copy as it was" 'within(g["volume"], ball_volume(6) - ball_volume(4), 0.01)' \
    run "${ball[@]}" --dup --offset -2 --difference --measure
holds "--swap turns a difference round" 'within(g["volume"], ball_volume(8) - ball_volume(6), 0.01)' \
    run "${ball[@]}" --sphere radius=8 --swap --difference --measure
holds "--swap and --drop take any kinds" 'mesh["triangles"] == 12' \
    run "${ball[@]}" -i cube.obj --dup --drop --swap --drop --info
misuse "run --sdf first" run cube.obj "${ball[@]}" --swap --offset 1 --info
misuse "two items" run cube.obj --swap --info
misuse "an item" run cube.obj --drop --info

holds "--merge all=yes joins grids in order" '[g["name"] for g in doc["grids"]] == ["sphere", "box", "torus"]' \
    run "${ball[@]}" --box size=4 --torus radius=3 tube=1 --merge all=yes --info
holds "  and meshes" 'mesh["triangles"] == 36 and within(mesh["volume"], 24, 1e-6)' \
    run cube.obj --dup --transform translate=3,0,0 --dup --transform translate=3,0,0 --merge all=yes --info
row=()
for x in 9 30 50 59; do
    row+=(--box size=10 "center=$x,0,0")
done
holds "--union all=yes unites every part" 'within(g["volume"], 4800, 0.005) and g["pieces"] == 3' \
    run --box size=10 voxel=0.25 "${row[@]}" --union all=yes --measure
holds "--difference all=yes takes all the others from the lowest" \
    'within(g["volume"], 1000 - 2 * ball_volume(1.5), 0.002) and g["cavities"] == 2' \
    run --box size=10 voxel=0.25 --sphere radius=1.5 center=2,2,2 --sphere radius=1.5 center=-2,-2,-2 --difference all=yes --measure
holds "--intersect all=yes keeps what all share" 'within(g["volume"], 8 * 7 * 10, 0.01)' \
    run --box size=10 voxel=0.25 --box size=10 center=2,0,0 --box size=10 center=0,3,0 --intersect all=yes --measure
holds "all=yes pairs grids by name" '[g["pieces"] for g in doc["grids"]] == [2, 1]' \
    run "${ball[@]}" --box size=4 --merge --dup --dup --transform translate=20,0,0 grid=sphere --union all=yes --measure
holds "  and leaves a lone item as it is" 'g["pieces"] == 1' run "${ball[@]}" --union all=yes --measure

counts='(doc["mesh"]["pieces"], doc["mesh"]["cavities"])'
cube_obj 0.2 1.8 >void.obj
cube_obj 0.7 1.3 >core.obj
holds "--measure counts a mesh's pieces" "$counts == (2, 0)" \
    run cube.obj --dup --transform translate=3,0,0 --merge --measure
holds "  and its cavities, with a loose piece in one" "$counts == (2, 1)" \
    run cube.obj -i void.obj --flip -i core.obj --merge all=yes --measure
holds "  also if it is all inside out" "$counts == (1, 1)" run cube.obj --flip -i void.obj --merge --measure
holds "  but an inward shell outside is a piece" "$counts == (2, 0)" \
    run cube.obj -i void.obj --flip --transform translate=3,0,0 --merge --measure
holds "  and it agrees with the level set" 'all((g["pieces"], g["cavities"]) == (2, 2) for g in (lines[0]["grids"][0], doc["mesh"]))' \
    run "${ball[@]}" --sphere radius=5 center=20,0,0 --union --shell 2 --measure --mesh --measure
misuse "cannot hold both" run cube.obj "${ball[@]}" --dup --merge all=yes --info

holds "a shape takes voxel= from the item below" \
    'g["voxel_size"] == [0.5] * 3 and within(g["bbox"]["max"][0], 10 + 2, 0.1)' \
    run "${ball[@]}" --sphere radius=10vx --info
holds "--cylinder drills a hole" 'within(g["volume"], 12**3 - math.pi * 3**2 * 12, 0.01)' \
    run --box size=12 voxel=0.25 --cylinder from=0,0,-9 to=0,0,9 radius=3 --difference --measure
holds "  and radius2= makes a cone" 'within(g["volume"], math.pi * 6**2 * 9 / 3, 0.01)' \
    run --cylinder from=0 to=4,4,7 radius=6 radius2=0 voxel=0.25 --measure
holds "--implicit takes voxel= too" 'within(g["volume"], ball_volume(6) / 2, 0.01)' \
    run "${ball[@]}" --implicit 'x + y' min=-20vx max=10 --intersect --measure
expect "a shape between the voxels is warned of" 0 "no voxel is inside" \
    voxspan run --cylinder from=0,0,0.05 to=0,0,0.2 radius=4 voxel=0.25 --info
misuse "voxel= is required" run --sphere radius=1 --info
misuse "holds triangles" run cube.obj --sphere radius=1 --info
expect "unlike voxels below are an error" 1 "no single voxel size" \
    voxspan run "${ball[@]}" --box size=4 voxel=1 --merge --sphere radius=2 --info

plan
