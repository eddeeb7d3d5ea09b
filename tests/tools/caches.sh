#!/bin/bash
# Reading a box, --meta, --mips, --interpolate, and # in numbers.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run --sphere radius=4 voxel=1 --fog --rename density --calc 'vec(24,0,0)' into=vel -o puff.0.vdb \
    --transform translate=4,0,0 -o puff.1.vdb
given run "${ball[@]}" -o ball.vdb --clip min=2,-20,-3vx max=20 -o clipped.vdb

given convert ball.vdb part.vdb min=2,-20,-3vx
check "a box is what --clip keeps" voxspan diff part.vdb clipped.vdb
holds "  of the class that is asked for" 'g["class"] == "fog volume" and g["bbox"]["min"][0] == 2' \
    run ball.vdb class=fog min=2,-20,-20 --info
misuse "above its max" run ball.vdb min=1 max=0 --info
misuse "min= is for grids" run part.ply min=1 --info

tags=(--meta shot=0040 --meta fps=24 type=float --meta fps=25 --meta "wind=0.5,0,1" --meta 'note=a=b #1'
    --meta gone=1 --meta gone= --meta blank= type=string --meta name=12 grid=density --meta class=staggered grid=vel)
given run puff.0.vdb "${tags[@]}" -o tagged.vdb
holds "entries are set and removed" '[g["metadata"].get(name) for name in ("shot", "fps", "wind", "note", "gone", "blank")] == ["0040", 25, [0.5, 0, 1], "a=b #1", None, ""]' info --json tagged.vdb
holds "  and name and class are the grid's" 'g["name"] == "12" and doc["grids"][1]["class"] == "staggered"' info --json tagged.vdb
if have_openvdb "  and OpenVDB reads them"; then
    is "  and OpenVDB reads them" "$(openvdb <<<'g = vdb.read("tagged.vdb", "12"); print(g["shot"], g["fps"], g["wind"])')" \
        "0040 25.0 (0.5, 0.0, 1.0)"
fi
expect "an entry keeps its type" 1 "type=" voxspan run tagged.vdb --meta fps=fast --info
misuse "NAME=VALUE" run ball.vdb --meta shot
misuse "computed" run ball.vdb --meta file_voxel_count=1
misuse "whole number" run ball.vdb --meta take=1.5 type=int32

holds "mips follow the grids, and replace older ones" \
    '[grid["name"] for grid in doc["grids"]] == ["density", "vel", "density_mip1", "density_mip2", "vel_mip1", "vel_mip2"]' \
    run puff.0.vdb --mips 3 grid=density --mips 2 --info
ones_nrrd 5 >ones.nrrd
holds "a scan's mip does not fade at its faces" 'g["min"] == 1 and g["metadata"]["dense_box_max"] == [2, 2, 2]' \
    run ones.nrrd --mips 1 --info grid=@1
holds "  unless it is taken as smoke" 'near(g["mean"] * g["active_voxels"] * 8, 125, 1e-4)' \
    run ones.nrrd --mips 1 edge=background --info grid=@1
holds "scans blend into a scan" 'g["min"] == g["max"] == 2 and g["metadata"]["dense_box_max"] == [4, 4, 4]' \
    run ones.nrrd --dup --calc 5 --interpolate 0.25 duration=0 --info

expect "the fitted duration is reported" 0 "duration=0.167" voxspan run puff.0.vdb -i puff.1.vdb --interpolate 0.5 --info
expect "a velocity must exist" 1 "named 'wind'" voxspan run puff.0.vdb -i puff.1.vdb --interpolate 0.5 field-grid=wind
misuse "not both" run puff.0.vdb -i puff.1.vdb --interpolate 0.5 fps=24 duration=1
holds "a sequence is retimed in one command" '[grid["bbox"]["min"][0] for grid in firsts] == [-3, -2, -1, 0]' \
    run --frames 0-3 -i 'puff.#.vdb' 'frame=#/4' -i 'puff.#.vdb' 'frame=#/4+1' --interpolate '#%4/4' fps=6 \
    --keep 'abs(v) > 0.01' grid=density --info

holds "numbers follow the frame" '[grid["transform"]["matrix"][0][3] for grid in firsts] == [-0.7, -0.1, 0.5]' \
    run --frames -1-3x2 -i ball.vdb --transform 'translate=0.3*#-0.4,0,-#' --info
holds "  in voxels too" '[grid["bbox"]["max"][0] for grid in firsts] == [2, 4]' \
    run --frames 1-2 -i ball.vdb class=fog 'max=#*2vx' --info
if have_png; then
    given run --box size=20,2,2 voxel=1 -o rod.vdb
    given render rod.vdb 'turn.#.png' --frames 1-1 'azimuth=#*90' size=32x32 samples=1
    given render rod.vdb steady.png azimuth=90 steady=yes size=32x32 samples=1
    given render rod.vdb tight.png azimuth=90 size=32x32 samples=1
    check "a turntable's camera is steady" cmp turn.1.png steady.png
    expect "  and a single picture's is not" 1 differ cmp steady.png tight.png
fi
misuse "only with --frames" run ball.vdb --offset '#' --info
misuse "as in #*3+90" run --frames 1-2 -i ball.vdb --offset '#x3' --info
misuse "frame 3" run --frames 2-4 -i ball.vdb --dilate '#/2' --info
misuse "frame 0" run --frames -1-1 -i ball.vdb --offset '1/#' --info
misuse "min= is above max=" run --frames 1-9 -i ball.vdb --clip 'min=#' max=8 -o 'late.#.vdb'
check "  before any work" test ! -e late.1.vdb
misuse "frame= needs --frames" run ball.vdb frame=1 --info

plan
