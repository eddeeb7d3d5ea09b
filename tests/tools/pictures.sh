#!/bin/bash
# render, --render and --slice: each key reaches the picture, and the right grid is chosen.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

misuse "must end in .png" render none.vdb out.jpg
misuse "must end in .png" run none.vdb --slice png
if ! have_png; then
    misuse "built without libpng" render none.vdb out.png
    misuse "built without libpng" run none.vdb --slice out.png
    plan
    exit
fi

for size in 0x0 0 10x0 0x10 16385x1 1x 1x2x3 -1x1 1.5x2 x 1,2 ""; do
    misuse "expected WxH, W or xH, each from 1 to 16384" render none.vdb out.png "size=$size"
done
misuse "did you mean 'samples'?" render none.vdb out.png sampels=4
misuse "a whole number from 1" render none.vdb out.png samples=0
misuse "give from= or azimuth=, not both" render none.vdb out.png from=0,0,9 azimuth=10
misuse "give iso= or bounces=, not both" render none.vdb out.png iso=1 bounces=2
misuse "cannot be zero" render none.vdb out.png up=0,0,0
misuse "the same point" render none.vdb out.png from=1,2,3 at=1,2,3
misuse "from 0 to 1" render none.vdb out.png color=255,0,0
misuse "is for grids" render none.stl out.png density-scale=2
misuse "is for triangles or points" render none.vdb out.png resolution=64
misuse "the lesser first" run none.vdb --slice out.png range=1,0
misuse "expected x|y|z" run none.vdb --slice out.png axis=w
misuse "has no #" render none.#.vdb out.png --frames 1-2
expect "a missing folder is found before the work" 1 "gone/out.png" \
    voxspan run "${ball[@]}" --info --render gone/out.png
is "  and nothing has run or been written" "$(cat "$out"; ls)" ""
expect "help lists the last key too" 0 "emission=NUMBER" voxspan help render
expect "  and the step's has a whole synopsis" 0 "--render FILE [KEY=VALUE...]" voxspan help --render
for key in $({ voxspan help --render && voxspan help --slice; } | grep -oP '^  \K[a-z-]+=' | sort -u); do
    check "the manual has $key" grep -qF -e "\`$key" "$top_srcdir/docs/pictures.md"
done

small=(size=32x24 samples=4)

# picture NAME IN KEY=VALUE...: renders NAME.png.
picture() {
    given render "$2" "$1.png" "${small[@]}" "${@:3}"
}

# Parallel rays along -z, at 1 pixel a world unit.
flat=(orthographic=yes "from=0,0,24" "at=0,0,0" fov=90 size=64x48 samples=16 transparent=yes)

given run "${ball[@]}" -o ball.vdb
expect "render needs no keys" 0 "" voxspan render ball.vdb plain.PNG samples=1 size=40
is "  and is silent" "$(cat "$out" "$err")" ""
shows "  and frames the grid, on an opaque backdrop" \
    'p.size == (40, 30) and p.area == 1200 and p.middle != p.corner' plain.PNG
picture ball ball.vdb
holds "--render and --slice leave the stack as it is" 'lines[0] == lines[1]' \
    run ball.vdb --info --render step.png "${small[@]}" --slice slice.png size=8 --info
check "the step gives what the command gives" cmp ball.png step.png
given --split 3 render ball.vdb split.png "${small[@]}"
check "so do three devices" cmp ball.png split.png
given render ball.vdb tall.png size=x12 samples=1
shows "size=xH" 'p.size == (16, 12)' tall.png

given run "${ball[@]}" center=12,6,0 -o aside.vdb
given render aside.vdb aside.png "${flat[@]}"
shows "a ball has its area and place" \
    'near(p.area, pi * 100, 4) and near(dist(p.centre(), (44, 18)), 0, 0.2) and p.corner[3] == 0' \
    aside.png
given render aside.vdb turned.png "${flat[@]}" up=1,0,0
shows "up= turns it" 'near(dist(p.centre(), (26, 12)), 0, 0.2)' turned.png

given run --torus radius=10 tube=3 voxel=1 -o ring.vdb
picture above ring.vdb elevation=90 transparent=yes
picture beside ring.vdb elevation=0 transparent=yes
shows "elevation= looks through a ring or at it" 'p.middle[3] == 0 and q.middle[3] == 255' \
    above.png beside.png
given run --capsule from=-12,0,0 to=12,0,0 radius=3 voxel=1 -o rod.vdb
picture side rod.vdb elevation=0 azimuth=0 transparent=yes
picture end rod.vdb elevation=0 azimuth=90 transparent=yes
shows "azimuth= looks at a rod or along it" \
    'p[4, 12][3] == q[16, 6][3] == 255 and p[16, 6][3] == q[4, 12][3] == 0' side.png end.png

picture red ball.vdb color=1,0,0 sky=0.2
shows "color= and sky=" 'p.middle[0] > p.middle[1] + 60 and len(set(p.corner[:3])) == 1' red.png
picture night ball.vdb sky=0 sun-strength=0
shows "no light gives black" 'set(p.pixels.values()) == {(0, 0, 0, 255)}' night.png
given render ball.vdb right.png "${flat[@]}" sky=0 sun=1,0,0
shows "sun= lights one side" 'p[39, 24][0] > 60 and p[25, 24][0] == 0' right.png
picture dim ball.vdb sky=0.125
picture lifted ball.vdb sky=0.03125 exposure=2
shows "exposure= counts stops" 'p.corner == q.corner' dim.png lifted.png
picture seeded ball.vdb seed=1
shows "seed= changes the noise alone" \
    'p.pixels != q.pixels and near(p.mean(4)[0], q.mean(4)[0], 10)' ball.png seeded.png
picture noisy ball.vdb denoise=no
shows "so does denoise=no" 'p.pixels != q.pixels and near(p.mean(4)[0], q.mean(4)[0], 10)' \
    ball.png noisy.png

ones_nrrd 16 >ones.nrrd
given run ones.nrrd origin=-7.5,-7.5,-7.5 class=fog --rename density -o density.vdb
given render density.vdb slab.png "${flat[@]}" density-scale=0.0625 bounces=0 sky=0
shows "density-scale= follows Beer and Lambert" \
    'near(p.mean(7)[3] / 255, 1 - exp(-1), 0.03) and p.mean(7)[0] == 0' slab.png
given render ones.nrrd iso.png origin=-7.5,-7.5,-7.5 iso=0.5 inside=above "${flat[@]}"
shows "iso= shows a surface, and the input takes its own keys" \
    'near(p.area, 256, 3) and p.middle[3] == 255' iso.png
for g in -0.8 0.8; do
    given render density.vdb "g$g.png" "${flat[@]}" density-scale=0.03 sky=0 sun=0,0,-1 \
        sun-strength=0.1 bounces=1 "anisotropy=$g"
done
shows "anisotropy= brightens fog that is lit from behind" 'p.mean(7)[0] > q.mean(7)[0] + 150' \
    g0.8.png g-0.8.png

# quietly_same NAME FILE.png IN KEY=VALUE...
quietly_same() {
    capture voxspan render "$3" same.png "${small[@]}" "${@:4}"
    is "$1" "$status$(cat "$err"; cmp "$2" same.png 2>&1)" 0
}

given run density.vdb --rename fuel -i density.vdb --rename Temperature --merge \
    -i density.vdb --merge -i ball.vdb --fog --rename other --merge -o fire.vdb
dark=(sky=0 sun-strength=0)
picture smoke density.vdb
picture fire fire.vdb "${dark[@]}"
shows "temperature glows by itself" 'p.mean(3)[0] > max(p.mean(3)[2], 40)' fire.png
picture blue fire.vdb "${dark[@]}" temperature-scale=20000
shows "temperature-scale= sets the colour" 'p.mean(3)[2] > p.mean(3)[0]' blue.png
picture faint fire.vdb "${dark[@]}" emission=0.1
shows "emission= sets the brightness" 'p.mean(3)[0] > q.mean(3)[0] + 20 > 20' fire.png faint.png
quietly_same "emission=0 leaves the density" smoke.png fire.vdb emission=0
quietly_same "so does grid=" smoke.png fire.vdb grid=density
quietly_same "temperature= overrides" fire.png fire.vdb "${dark[@]}" grid=density temperature=fuel
quietly_same "  by position too" fire.png fire.vdb "${dark[@]}" grid=@2 temperature=@0
given run fire.vdb --select other,Temperature -i ball.vdb --merge -o solid.vdb
quietly_same "a level set comes before fog" ball.png solid.vdb
given run density.vdb -i ball.vdb --merge -o both.vdb
expect "a density that is left out is named" 0 "showing grid 'sphere', and not 'density'" \
    voxspan render both.vdb out.png "${small[@]}"
given run ball.vdb -i ring.vdb --merge -o two.vdb
expect "so is a second level set" 0 "and not 'torus'" voxspan render two.vdb out.png "${small[@]}"
expect "so is a namesake" 0 "grid=@POSITION picks" \
    voxspan run ball.vdb -i aside.vdb --merge --slice out.png size=8
expect "a misspelt temperature" 1 "did you mean 'fuel'?" voxspan render fire.vdb out.png temperature=fule
expect "keys of fog on a level set" 1 "--fog converts it" voxspan render ball.vdb out.png bounces=1
expect "keys of fire on smoke" 1 "nothing glows" voxspan render density.vdb out.png emission=2
given run ball.vdb --thickness -o walls.vdb
picture thin walls.vdb range=0,200
shows "a thickness colours its level set, and thin is red" 'p.middle[0] > 2 * p.middle[1]' thin.png
picture thick walls.vdb range=0,10
shows "  and thick is blue" 'p.middle[2] > p.middle[0]' thick.png
quietly_same "grid= leaves it out" ball.png walls.vdb grid=sphere
given run walls.vdb --rename other grid=thickness -o other.vdb
quietly_same "color-by= names any grid" thin.png other.vdb color-by=other colors=warning range=0,200
expect "a range with nothing to colour by" 1 "name one with color-by=" \
    voxspan render ball.vdb out.png range=0,1
expect "fog has no colouring" 1 "iso= makes it one" voxspan render fire.vdb out.png color-by=fuel
expect "an empty grid is pointed out" 0 "the picture is empty" \
    voxspan render ones.nrrd empty.png tolerance=2 transparent=yes "${small[@]}"
shows "  and shows nothing" 'p.area == 0' empty.png
expect "  in a slice too" 0 "has no active voxels" voxspan run ones.nrrd tolerance=2 --slice empty.png

cube_obj -10 10 >cube.obj
given render cube.obj cube.png "${flat[@]}"
shows "a mesh is rendered as it is" 'near(p.area, 400, 4)' cube.png
printf '%s\n' 'v '{-10,10}' '{-10,10}' 0' 'f 1 2 4 3' >sheet.obj
given render sheet.obj sheet.png "${flat[@]}" resolution=40
shows "an open one is a sheet, 2 voxels thick" 'near(p.area, 21 * 21, 6)' sheet.png
printf '%s\n' '-10 0 0' '10 0 0' >points.xyz
given render points.xyz points.png "${flat[@]}" radius=5 resolution=40
shows "points are balls" 'near(p.area, 2 * pi * 25, 3)' points.png
expect "  which need no radius" 0 "" voxspan render points.xyz points.png "${small[@]}"
holds "the mesh stays on the stack" 'mesh["triangles"] == 12' \
    run cube.obj --slice cube.png size=16 --info
shows "  and can be sliced" 'p.middle[2] > p.middle[0]' cube.png

given run ball.vdb --slice ball-slice.png size=25
shows "a slice of a level set is blue inside and orange outside" \
    'p.size == (25, 25) and p.middle[2] > p.middle[0] and p.corner[0] > p.corner[2]' ball-slice.png
given run ring.vdb --slice y.png axis=y size=31 --slice x.png axis=x at=10 size=11x31
shows "axis= and at= pick the plane" \
    'p.middle[0] > p.middle[2] and p[5, 15][2] > p[5, 15][0] and q.middle[2] > q.middle[0]' y.png x.png
given run --sphere radius=5 voxel=0.5 --slice world.png at=4 size=25 --slice index.png at=8vx size=25 \
    --slice clear.png transparent=yes size=25
check "at= is an index with vx" cmp world.png index.png
shows "transparent=yes leaves the band" 'p.middle[3] == p.corner[3] == 0 and p[2, 12][3] == 255' clear.png
given run density.vdb --slice top.png range=0,1 size=4 --slice bottom.png range=1,2 size=4
shows "range= spans the colour map" 'sum(p.middle) > sum(q.middle) + 200' top.png bottom.png
given run ball.vdb --slice one.png devices=yes size=25
given --split 4 run ball.vdb --slice four.png devices=yes size=25
shows "devices=yes tells the owners apart" \
    'len(set(q.pixels.values())) > len(set(p.pixels.values()))' one.png four.png

cp ball.vdb frame.01.vdb
cp density.vdb frame.03.vdb
expect "--frames" 0 "no frame.02.vdb" \
    voxspan render frame.##.vdb frame.#.png --frames 1-3 missing=skip "${small[@]}"
check "  renders each frame" cmp <(cat ball.png smoke.png) <(cat frame.[13].png)

mkdir full
echo older >full/out.png
expect "a full disk is an error" 1 "full/out.png" \
    with_small_disk render density.vdb full/out.png size=200 samples=1
is "  that leaves the older file alone" "$(cat full/*; ls -A full)" $'older\nout.png'

plan
