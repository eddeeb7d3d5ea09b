#!/bin/bash
# The step --layers.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

box=(--box 'size=9,7,5' voxel=0.5)
mkdir masks large frames full

expect "masks" 0 "3 layers of 40 x 30 pixels, with a volume of 31" \
    voxspan run "${box[@]}" --layers 'masks/##.png' step=2 pixel=0.25,0.5 size=40x30 unit=in
is "  are numbered from 0" "$(echo masks/*)" "masks/00.png masks/01.png masks/02.png"
expect "  and a longer stack's are not left on top" 1 "remove the older stack" \
    voxspan run "${box[@]}" --layers 'masks/##.png' step=3
holds "the solid stays on the stack" "len(lines) == 2 and lines[0] == lines[1]" \
    run "${box[@]}" --measure --layers 'masks/#.svg' step=2vx sharp=no --measure
expect "a solid that does not fit" 1 "needs 18 by 14 pixels" \
    voxspan run "${box[@]}" --layers 'masks/#.png' step=1 size=20x10
expect "two solids" 1 "grid= picks" \
    voxspan run "${box[@]}" --dup --rename other --merge --layers 'masks/#.png' step=1
expect "fog" 1 "a level set" voxspan run "${box[@]}" --fog --layers 'masks/#.png' step=1

expect "batches shrink to fit the memory" 0 "20 layers of 7680 x 4320" \
    voxspan --max-memory 24M run "${box[@]}" --layers 'large/##.png' step=0.25 size=7680x4320

expect "a sequence" 0 "" voxspan run --frames 7-8 "${box[@]}" --layers 'frames/##-#.svg' step=2.5
is "  has the layer's number last" "$(cd frames && echo *)" "07-0.svg 07-1.svg 08-0.svg 08-1.svg"

expect "a full disk" 1 "cannot write" \
    with_small_disk run "${ball[@]}" --layers 'full/##.png' step=1 pixel=0.05
is "  leaves nothing" "$(ls -A full)" ""

misuse "before the layer's" run --frames 1-2 "${box[@]}" --layers '##.png' step=1
misuse "needs a run of #" run "${box[@]}" --layers a.png step=1
misuse "must end in .png" run "${box[@]}" --layers '#.tif' step=1
misuse "step=" run "${box[@]}" --layers '#.png'
misuse "or x,y" run "${box[@]}" --layers '#.png' step=1 pixel=1,2,3

plan
