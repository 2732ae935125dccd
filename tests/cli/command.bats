# What holds for every command: help, usage errors, and outputs that are whole or absent.
load ../support/common

commands() {
    "$CBRIDGE" --help | sed -n 's/^  \([a-z]\+\( [a-z]\+\)\?\)  \+[A-Z].*/\1/p'
}

big_trace() {
    python3 -c 'import pb, traces as t
body = pb.encode(t.samples(None, dict.fromkeys(t.ADRENO, 1.5)))
t.write("big", t.snapshot(), t.descriptor(t.ADRENO),
        (pb.field(8, t.T0 + i * t.MS) + body for i in range(60000)))'
}

@test "each command's help has an example, and each example is right usage" {
    [ "$(commands | wc -l)" -ge 17 ]
    while read -ra name; do
        "$CBRIDGE" "${name[@]}" --help | sed '1,/^Examples:/d' >examples
        grep -q "^  cbridge ${name[*]}" examples
        # These would look for a phone. The lab runs them.
        [[ ${name[0]} != @(probe|record|top|doctor) ]] || continue
        while read -r example; do
            status=0
            bash -c "cbridge() { \"\$CBRIDGE\" \"\$@\"; }; $example" >/dev/null 2>errors </dev/null || status=$?
            [ $status -le 1 ] || { echo "$example" && cat errors && false; }
        done <examples
    done < <(commands)
}

@test "wrong usage exits 2, and says so on standard error" {
    for words in "" frobnicate catalog "catalog show" "catalog list --nope" "catalog list --vend mali" \
        "catalog list --format xml" "catalog list --vendor a --vendor b" "catalog list --device"; do
        # shellcheck disable=SC2086
        run -2 --separate-stderr "$CBRIDGE" $words
        [ -z "$output" ]
        # shellcheck disable=SC2154
        [ -n "$stderr" ]
    done
}

@test "colour and progress are for terminals, and NO_COLOR holds" {
    on_terminal() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null; }
    contains "$(TERM=xterm NO_COLOR='' on_terminal "$CBRIDGE" catalog show gpu.activity)" $'\033[1m'
    lacks "$(TERM=xterm NO_COLOR=1 on_terminal "$CBRIDGE" catalog show gpu.activity)" $'\033'
    lacks "$(TERM=xterm "$CBRIDGE" catalog show gpu.activity)" $'\033'
}

@test "a kill in the middle of writing leaves the old output whole" {
    big_trace
    mkdir out
    echo old >out/result
    python3 - "$CBRIDGE" <<'END'
import glob, os, signal, subprocess, sys, time
child = subprocess.Popen([sys.argv[1], "normalize", "big", "-o", "out/result"])
while True:
    child.send_signal(signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1]), "it ended before the kill"
    if any(map(os.path.getsize, glob.glob("out/*.tmp"))):
        break
    child.send_signal(signal.SIGCONT)
    time.sleep(0.0002)
child.kill()
child.wait()
END
    [ "$(cat out/result)" = old ]
    [ "$(find out -type f ! -name '*.tmp')" = out/result ]
}

@test "a full disk fails every kind of output and keeps the old file" {
    big_trace
    for words in "normalize big" "export big" "report big --format html" "catalog matrix" \
        "probe --from big" "config --device big --metrics overview"; do
        echo old >result
        run -1 bash -c "ulimit -f 0; \"\$CBRIDGE\" $words -o result"
        contains "$output" "result: cannot write"
        [ "$(cat result)" = old ]
        [ -w /dev/full ] || continue
        run -1 bash -c "\"\$CBRIDGE\" $words -o - >/dev/full"
        contains "$output" "cannot write"
    done
    [ "$(echo ./*)" = "./big ./result" ]
}

@test "a closed pipe ends the command without success or leftovers" {
    big_trace
    mkdir tmp
    for action in default ignore; do
        for command in export normalize; do
            TMPDIR=$PWD/tmp env --$action-signal=PIPE "$CBRIDGE" $command - -o - < <(cat big) | head -c 1 >first
            [[ ${PIPESTATUS[0]} == @(1|141) ]]
            [ -s first ]
        done
    done
    [ -z "$(ls tmp)" ]
}

@test "no command writes over its input, under any of its names" {
    python3 "$ROOT/examples/synthetic_capture.py"
    cp capture.pftrace original
    ln -s capture.pftrace soft
    ln capture.pftrace hard
    for words in normalize export report "probe --from" "config --metrics overview --device" \
        "catalog list --device" "catalog matrix --device" "catalog import" \
        "merge original qprof.txt --align start --device"; do
        for target in ./capture.pftrace soft hard; do
            # shellcheck disable=SC2086
            run -1 "$CBRIDGE" $words capture.pftrace -o $target
            contains "$output" "is also an input"
        done
    done
    cp "$ROOT/tests/fixtures/overlay-v1.json" ours.json
    run -1 "$CBRIDGE" catalog list --catalog ours.json -o ours.json
    contains "$output" "is also an input"
    cmp capture.pftrace original
}

@test "inputs past a limit are refused under a memory cap" {
    [ "$(uname)" = Linux ] || skip "only Linux enforces the cap"
    ! ldd "$CBRIDGE" | grep -q asan || skip "ASan cannot run under a cap"
    python3 - <<'END'
import zlib, pb, traces as t
packer = zlib.compressobj(1)
inner = b"\x0a" + pb.varint(1 << 30)
t.write("bomb", t.snapshot(), {50: packer.compress(inner) + b"".join(
    packer.compress(bytes(1 << 20)) for _ in range(1024)) + packer.flush()})
t.write("counters", t.descriptor({i: f"c{i}" for i in range(20000)}))
with open("line.csv", "w") as file:
    file.write("time_ms,load\n1," + "9" * (300 << 20))
with open("nested.pbtxt", "w") as file:
    file.write("a { " * 100000)
END
    ulimit -v 262144
    for words in "normalize bomb -o out" "report bomb" "normalize counters -o out" "export line.csv" \
        "explain nested.pbtxt --device adreno-660" "catalog check line.csv"; do
        # shellcheck disable=SC2086
        run -1 "$CBRIDGE" $words
        [[ $output =~ limit|more\ than|longer\ than|deeper ]] || { echo "$words: $output" && false; }
    done
    [ ! -e out ]
}
