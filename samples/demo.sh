#!/bin/sh
# Usage: samples/demo.sh FOLDER
# Turns a mesh into a level set, drills and smooths it, meshes it again and renders it, across four
# devices. It runs the voxspan on the PATH, or the one that VOXSPAN names.
set -eu

voxspan=${VOXSPAN:-voxspan}
folder=${1:?usage: samples/demo.sh FOLDER}

run() {
    echo "+ $voxspan --devices $devices $*"
    "$voxspan" --devices "$devices" "$@"
}

"$voxspan" --version
devices=cuda
if ! reason=$("$voxspan" --devices cuda devices 2>&1); then
    devices=cpu
    echo "Running on the CPU ($reason)"
fi
mkdir -p "$folder"
run run --box size=40,16,24 voxel=0.7 --mesh sharp=yes -o "$folder/part.stl"
run --split 4 run "$folder/part.stl" --sdf voxel=0.25 \
    --capsule from=0,-10,0 to=0,10,0 radius=6 voxel=0.25 --difference --smooth iterations=8 \
    --placement -o "$folder/drilled.vdb" --mesh tolerance=0.02 -o "$folder/drilled.stl"
run info "$folder/drilled.stl"
# A build without libpng refuses this as bad usage, and says why.
picture=yes
run render "$folder/drilled.vdb" "$folder/drilled.png" || { [ $? -eq 2 ] && picture=; } || exit

echo
echo "The files are in $(cd "$folder" && pwd):"
echo "  part.stl      the mesh that went in"
echo "  drilled.vdb   its level set, with a hole drilled and the edges smoothed"
echo "  drilled.stl   a small, watertight mesh of that"
[ -z "$picture" ] || echo "  drilled.png   a picture of it"
echo "Next, try: $voxspan help"
