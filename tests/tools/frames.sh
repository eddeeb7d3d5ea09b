#!/bin/bash
# --frames: file names, missing frames, frames that overlap, and whose failure is whose.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

for n in 1 2 3 5; do
    given run --sphere "radius=$((n + 3))" voxel=1 -o "in.00$n.vdb"
done

mkdir out
expect "a sequence" 0 "frame 3: -o:" \
    voxspan --verbose --split 3 run 'in.###.vdb' --frames 1-3 --blur sigma=1vx -o 'out/#-##.vdb'
is "  fills each run of #" "$(echo out/*)" "out/1-01.vdb out/2-02.vdb out/3-03.vdb"
is "  starts the devices once" "$(grep -c started "$err")" 1
is "  and reports in order" "$(sed -n 's/^voxspan: frame \(.\): -*\([a-z]*\):.*/\1\2/p' "$err" | xargs)" \
    "1i 1blur 1o 2i 2blur 2o 3i 3blur 3o"
given run in.003.vdb --blur sigma=1vx -o alone.vdb
expect "  with the result of a single run" 0 "" voxspan diff alone.vdb out/3-03.vdb
holds "a later frame reaches every device" 'len([s for s in g["segments"] if s["leaves"]]) == 3' \
    --split 3 run 'in.###.vdb' --placement --frames 1-2
holds "a step, and reports that name their frames" '
    [line["frame"] for line in lines] == [1, 3, 5]
    and [g["active_voxels"] for g in firsts] == [len(ball(r)) for r in (4, 6, 8)]' \
    run --frames 1-6x2 -i 'in.###.vdb' --info
holds "keys of -i apply to every frame" 'g["class"] == "fog volume"' \
    run 'in.###.vdb' class=fog --frames 1-2 --info
given run --sphere radius=100 voxel=1 -o large.vdb
expect "--max-memory need only hold one frame" 0 "" \
    voxspan --max-memory 16M run large.vdb --frames 1-4 -o 'lean.#.vdb'

given run "${ball[@]}" --frames -1-100x101 -o 'n##.vdb'
is "negative and long numbers" "$(LC_ALL=C && echo n*.vdb)" "n-1.vdb n100.vdb"
given run "${ball[@]}" --rename '#' --frames 7 -o 'one.#.vdb'
holds "only file names are filled in" 'g["name"] == "#"' info --json one.7.vdb
given run "${ball[@]}" -o 'plain#.vdb'
expect "without --frames, # is ordinary" 0 "plain#.vdb: valid" voxspan validate 'plain#.vdb'

for n in 1 2; do
    given run --sphere "radius=$((n + 3))" voxel=1 --fog -o "weights.$n.vdb"
done
guided=(--smooth 'mask=weights.#.vdb' --advect 'field=weights.#.vdb' time=0.5)
given run in.001.vdb "${guided[@]}" --frames 1-2 -o 'guided.#.vdb'
given run in.001.vdb "${guided[@]//\#/2}" -o alone.vdb
expect "field= and mask= are filled in" 0 "" voxspan diff alone.vdb guided.2.vdb
expect "  and can be missing" 0 "frame 3: skipped: there is no weights.3.vdb" \
    voxspan run in.001.vdb "${guided[@]}" --frames 2-3 missing=skip --measure

expect "a missing frame fails" 1 "frame 4: -i: in.004.vdb" \
    voxspan convert 'in.###.vdb' 'stop.#.vdb' --frames 2-5
is "  after the earlier ones" "$(echo stop.*)" "stop.2.vdb stop.3.vdb"
expect "missing=skip" 0 "warning: frame 4: skipped" \
    voxspan --verbose convert --frames=0-6 'in.###.vdb' 'skip.#.vdb' missing=skip codec=none
is "  writes the rest" "$(echo skip.*)" "skip.1.vdb skip.2.vdb skip.3.vdb skip.5.vdb"
expect "  but not if there is no frame at all" 1 "every frame was skipped" \
    voxspan run 'in.###.vdb' --frames 8-9 missing=skip --info
expect "  nor for an input without #" 1 "frame 1: -i: none.vdb" \
    voxspan run none.vdb --frames 1-2 missing=skip --info
mkdir 1
expect "a missing folder is that frame's failure" 1 "frame 2: -o: 2/a.vdb" \
    voxspan run 'in.###.vdb' --frames 1-2 -o '#/a.vdb'

head -c -100 in.003.vdb >in.004.vdb
echo older >cut.4.vdb
expect "a damaged frame fails, even with missing=skip" 1 "frame 4: -i: in.004.vdb" \
    voxspan run 'in.###.vdb' --frames 3-5 missing=skip -o 'cut.#.vdb'
is "  once, and leaves its older output" "$(wc -l <"$err") $(cat cut.4.vdb)" "1 older"
expect "  and the earlier one whole" 0 "" voxspan diff in.003.vdb cut.3.vdb
check "  and writes no later one" test ! -e cut.5.vdb

for n in 1 2 3; do
    cube_obj 0 "$n" >"cube.$n.obj"
done
echo "unheard 1 2" >>cube.2.obj
holds "a sequence of meshes" '[line["mesh"]["volume"] for line in lines] == [1, 8, 27]' \
    --verbose run 'cube.#.obj' --frames 1-3 --measure
is "  and a warning comes once, in its own frame" \
    "$(sed -nE 's/^voxspan: (warning: )?frame (.): (-i: cube.2.obj:|--measure).*/\1\2/p' "$err" | xargs)" \
    "1 warning: 2 2 3"

# The offset consumes the balls of every frame but the fourth.
for n in 1 2 3 4 5 6; do
    given run --sphere "radius=$((n == 4 ? 9 : 3))" voxel=1 -o "ball.$n.vdb"
done

# messages_for FRAMES: how each message begins.
messages_for() {
    voxspan run 'ball.#.vdb' --frames "$1" --offset -5 -o 'less.#.vdb' 2>&1 | sed 's/: -.*//; s/^voxspan: //' | paste -sd ,
}

is "a warning that repeats is given for a run of frames" "$(messages_for 1-5)" \
    "warning: frame 1,warning: frames 2-3,warning: frame 5"
is "  at the end of the sequence too" "$(messages_for 1-3)" "warning: frame 1,warning: frames 2-3"
is "  and before an error" "$(messages_for 5-7)" "warning: frame 5,warning: frame 6,frame 7"

expect "validate takes a sequence, and goes on after a fault" 1 "validate: none.vdb" \
    voxspan validate ball.1.vdb none.vdb cube.1.obj ball.2.vdb
is "  naming each sound file" "$(xargs <"$out")" "ball.1.vdb: valid cube.1.obj: valid ball.2.vdb: valid"
holds "info gives a line a file" '[g["active_voxels"] for g in firsts] == [len(ball(r)) for r in (4, 5)]' \
    info --json in.001.vdb in.002.vdb
expect "  and the size of a mesh" 0 "3 x 3 x 3" voxspan info cube.3.obj

# Each frame's input is the output of the one before, and an older file is there to mislead.
for older in yes no; do
    rm -f state.*
    cp in.001.vdb state.1.vdb
    for n in 1 2 3; do
        ln -s "state.$((n + 1)).vdb" "state.after.$n.vdb"
        [[ $older == no ]] || cp in.005.vdb "state.$((n + 1)).vdb"
    done
    ln -s state.1.vdb state.before.1.vdb
    ln -s state.after.1.vdb state.before.2.vdb
    ln -s state.after.2.vdb state.before.3.vdb
    holds "frames that feed each other (older files: $older)" 'g["bbox"] == cube(6 + 3)' \
        --verbose run 'state.before.#.vdb' --frames 1-3 missing=skip --dilate 1 -o 'state.after.#.vdb' --info
    is "  and each runs once, as far as one can tell" "$(grep -c -e --dilate "$err") $(wc -l <"$out")" "3 3"
done
cp in.005.vdb own.2.vdb
holds "a step reads what an earlier one writes" '[g["bbox"] for g in firsts] == [cube(6), cube(7), cube(8)]' \
    run 'in.###.vdb' -o 'own.#.vdb' -i 'own.#.vdb' --info --frames 1-3 missing=skip

# The first frame's output is a pipe, so its write lasts until that is read. Meanwhile the third
# frame's input is opened, which Linux's inotify shows.
mkfifo slow.1.vdb
cp in.003.vdb late.3.vdb
cp in.001.vdb late.1.vdb
cp in.002.vdb late.2.vdb
cat >overlap.py <<'END'
import ctypes, os, select, shutil, subprocess, sys
libc = ctypes.CDLL(None)
watcher = libc.inotify_init()
libc.inotify_add_watch(watcher, b"late.3.vdb", 0x10)  # IN_CLOSE_NOWRITE
job = subprocess.Popen(sys.argv[1:])
was_read = bool(select.select([watcher], [], [], 120)[0])
is_early = os.path.exists("slow.2.vdb")
os.replace(shutil.copy("in.005.vdb", "new.vdb"), "late.3.vdb")
open("slow.1.vdb", "rb").read()
sys.exit(job.wait() or not was_read or is_early)
END
expect "a third frame is read while the first is written, and the second is not written yet" 0 "" \
    "$python" -S overlap.py "$VOXSPAN" run 'late.#.vdb' --frames 1-3 --info -o 'slow.#.vdb'
is "  and the reports are in order" "$(grep -o '^{"frame": .' "$out" | tr -dc 0-9)" 123
expect "  and an input that changed meanwhile is read again" 0 "" voxspan diff in.005.vdb slow.3.vdb

mkdir busy
env --default-signal=INT "$VOXSPAN" run in.005.vdb --frames 1-999999 -o 'busy/######.vdb' 2>"$err" &
until [[ -e busy/000003.vdb ]] || ! kill -0 $!; do
    sleep 0.02
done
kill -s INT $!
wait $! 2>/dev/null
is "SIGINT ends a sequence" "$(kill -l $?)" INT
stopped=$(sed -n 's/^voxspan: frame \([0-9]*\): .*cancelled.*/\1/p' "$err")
written=$(find busy -type f | wc -l)
check "  in the frame that was running" test "$stopped" -eq "$written" -o "$stopped" -eq "$((written + 1))"
expect "  and every file is a whole frame" 0 "" voxspan diff in.005.vdb "$(printf busy/%06d.vdb "$written")"

misuse "b.vdb has no #" run 'in.###.vdb' --frames 1-2 -o 'a#.vdb' -o b.vdb
check "  before any work" test ! -e a1.vdb
for range in '' 3-1 1- 1-3x0 1-3x-1 1-3x 1..3 a ' 1' 1-99999999999; do
    misuse "expected rising frames" run in.001.vdb --frames "$range" --info
done
misuse "is 2000000001 frames; the limit is 1000000" run 'none.#.vdb' --frames 0-2000000000 missing=skip --info
misuse "given twice" run in.001.vdb --frames 1 --frames 2 --info
misuse "no steps" run --frames 1-2
misuse "is required" run in.001.vdb --info --frames
misuse "needs --frames" convert in.001.vdb b.vdb missing=skip
misuse "no codec" run 'none.#.vdb' --frames 1-2 missing=skip -o '#.npy' codec=blosc

plan
