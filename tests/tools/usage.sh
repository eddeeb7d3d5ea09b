#!/bin/bash
# Help, and every way to get the command line wrong.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

capture voxspan --version
check "--version gives three numbers" grep -Eqx 'voxspan [0-9]+\.[0-9]+\.[0-9]+' "$out"
expect "help lists the global options" 0 "--max-memory SIZE" voxspan help
cp "$out" overview
expect "--help is the same" 0 "" voxspan --help
check "  to the byte" cmp "$out" overview
is "help fits 100 columns" "$(awk 'length > 100' overview)" ""
for name in info convert run diff validate render devices bench help; do
    expect "help $name" 0 "voxspan [GLOBAL...] $name" voxspan help "$name"
done
expect "COMMAND --help" 0 "--tolerance T" voxspan diff --help
expect "a step's help has its keys and defaults" 0 "(default 6)" voxspan help dilate
expect "  with dashes too" 0 "codec=none|zip|blosc" voxspan help -o

steps=$(voxspan help run | awk '/^  -/ { print $1 }')
released=(-i -o --frames --select --rename --merge --cast --sphere --box --torus --capsule --sdf --mesh
    --offset --shell --open --close --redistance --smooth --fog --union --intersect --difference --xor
    --advect --morph --blur --mean --median --calc --add --multiply --min --max
    --gradient --divergence --curl --laplacian --curvature --magnitude --keep --dilate --erode
    --prune --clip --components --voxelize --resample --transform
    --info --measure --placement --render --slice)
is "no step of 0.1 is missing" "$(printf '%s\n' "${released[@]}" | grep -vxFe "$steps")" ""
for name in $steps; do
    expect "help $name" 0 "Usage: $name" voxspan help "$name"
done

misuse "no command"
misuse "did you mean 'convert'?" covnert a.vdb b.vdb
misuse "unknown command 'xyzzy'; see 'voxspan help'" xyzzy
misuse "did you mean '--blur'?" help blurr
misuse "too few arguments" info
misuse "too many arguments" devices a.vdb
misuse "too few arguments" run
misuse "too few arguments" convert a.vdb
misuse "did you mean '--json'?" info --jsno a.vdb
misuse "--json takes no value" info --json=yes a.vdb
misuse "expected a number of at least 0" diff --tolerance -1 a.vdb b.vdb
misuse "did you mean 'dilate'?" bench dilat
misuse "expected a whole number from 8" bench radius=2

misuse "did you mean '--threads'?" --thread 2 devices
misuse "--split needs a value" --split
misuse "from 1 to 1024" --split 0 devices
misuse "from 1 to 1024" --split=1025 devices
misuse "a whole number" --threads 1.5 devices
misuse "did you mean 'peer'?" --memory pear devices
for size in 0 -1G 8X G 1e30 nan; do
    misuse "a size such as 512M" --max-memory "$size" devices
done
misuse "did you mean 'cuda'?" --devices cude devices
for list in cuda: cuda:a 'cuda:0,' cuda:-1 cuda:0,0 cuda:99999999999; do
    misuse "as in cuda:0,2" --devices "$list" devices
done
VOXSPAN_DEVICES=fast misuse "VOXSPAN_DEVICES" devices
misuse "goes before the command" devices --split 2
misuse "goes before the command" run a.vdb --quiet

misuse "did you mean '--blur'?" run a.vdb --blru sigma=1
misuse "did you mean '--blur'?" run a.vdb blur sigma=1
misuse "did you mean 'sigma'?" run a.vdb --blur simga=1
misuse "sigma=LENGTH is required" run a.vdb --blur
misuse "'sigma' needs a value" run a.vdb --blur sigma 1
misuse "'2' is neither KEY=VALUE nor a step; did you mean 'sigma=2'?" run a.vdb --blur 2
misuse "sigma= is given twice" run a.vdb --blur sigma=1 sigma=2
for sigma in -1 "" vx 2px inf 1,5; do
    misuse "expected a length of at least 0" run a.vdb --blur "sigma=$sigma"
done
misuse "with the suffix vx" run a.vdb --blur sigma=2mm
misuse "voxspan help STEP" run a.vdb --blur sigma=1 --help
misuse "N is required" run a.vdb --dilate
misuse "N '-1': expected a whole number" run a.vdb --dilate -1
misuse "expected 6|18|26" run a.vdb --dilate 1 neighbours=8
misuse "did you mean 'neighbours'?" run a.vdb --dilate 1 neighbors=6
misuse "did you mean 'double'?" run a.vdb --cast doubel
for selector in @x @ "a\\"; do
    misuse "@POSITIONs" run a.vdb --select "$selector"
done
for voxel in 0 -1 nan inf 1vx; do
    misuse "voxel='$voxel': expected a number above 0 (the voxel size;" \
        run --sphere radius=1 "voxel=$voxel" -o out.vdb
done
misuse "expected a number above 1" run "${ball[@]}" band=1
for center in 1 1,2 1,2,3,4 1,,3; do
    misuse "expected x,y,z" run "${ball[@]}" "center=$center"
done
misuse "each above 0" run --box size=1,0,1 voxel=1
misuse "D is required" run a.vdb --offset
misuse "D '--info': expected a length" run a.vdb --offset --info
misuse "expected a length above 0" run a.vdb --shell -1
misuse "expected in|out|both" run a.vdb --shell 1 side=inner
misuse "expected a length of at least 0" run a.vdb --close -1vx
misuse "expected a number above 1" run a.vdb --redistance band=1
misuse "did you mean 'weno5'?" run a.vdb --redistance scheme=weno
misuse "a whole number from 1" run a.vdb --smooth iterations=0
misuse "--union: it needs two items" run a.vdb --union
misuse "unknown key 'blend'" run a.vdb -i b.vdb --xor blend=1
misuse "time=NUMBER is required" run a.vdb --advect field=enright
misuse "it needs field=enright, field=FILE" run a.vdb --advect time=1
misuse "takes no speed=" run a.vdb --advect field=enright speed=1 time=1
misuse "takes no field-grid=" run a.vdb --advect field=enright field-grid=v time=1
misuse "start= needs field=enright" run a.vdb --advect speed=1 start=1 time=1
misuse "expected 1|2|3" run a.vdb --advect speed=1 time=1 order=4
misuse "above 0, up to 1" run a.vdb -i b.vdb --morph time=1 cfl=0
misuse "--info: it needs an item" run --info
misuse "--merge: it needs two items" run a.vdb -i b.vdb --merge --merge
misuse "FILE is required" run a.vdb -o
misuse "out.txt" run a.vdb -o out.txt
misuse "did you mean 'blosc'?" run a.vdb -o out.vdb codec=blsc
misuse "expected yes|no" convert a.vdb out.vdb half=1
misuse "did you mean 'codec'?" convert a.vdb out.vdb codek=zip
misuse "did you mean 'class'?" convert a.vdb out.vdb clas=fog
misuse 'unknown step '\''--\x1b[2J'\' run a.vdb $'--\e[2J'

# Words in the wrong place, and other programs' names for a step.
misuse "--shell is a step, as in 'voxspan run FILE --shell ...'" hollow a.stl
misuse "a file follows a command" a.stl --shell 2
misuse "--frames is a step" --frames 1-2 run a.vdb
misuse "did you mean '--shell'?" help hollow
misuse "did you mean '--difference'?" run a.vdb -i b.vdb --subtract
misuse "did you mean '--sdf'?" run a.obj -mesh2ls
misuse "did you mean '--max'?" run a.vdb --clip -max
misuse "voxel=NUMBER is a key of --sdf" run a.stl --sdf --voxel 0.2
misuse "scale=X,Y,Z is a key of --transform" run a.stl --scale 25.4
misuse "quantize=4|8|16|auto is a key of -o" run a.vdb --blur sigma=1 quantize=8
misuse "'radius'; it takes sigma= edge= mask= mask-grid= grid=" run a.vdb --blur radius=2
misuse "'lens'; see 'voxspan help --render'" run a.vdb --render a.png lens=50
misuse "'lens'; see 'voxspan help --swap'" run a.vdb --swap lens=50
misuse "-i FILE reads a file, -o FILE writes one" run a.vdb --mesh out.stl
misuse "with --sdf voxel=" convert a.stl out.vdb voxel=0.1
misuse "written by --render" convert a.vdb out.png
expect "a # needs --frames" 1 "only with --frames" voxspan run 'a.####.vdb' --info
expect "  and is the way to number frames" 1 "write #### for" voxspan run 'a.%04d.vdb' --info

misuse "last.txt" run "${ball[@]}" --info -o first.vdb -o last.txt
is "nothing runs before the whole line is checked" "$(cat "$out"; ls)" overview

plan
