# Where outputs go, what they may replace, and which format their names choose.
load ../support/common

setup() {
    common_setup
    python3 "$ROOT/examples/synthetic_capture.py"
}

# Each writes something that is no trace.
WRITERS=("report capture.pftrace" "export capture.pftrace" "probe --from capture.pftrace"
    "compare --before capture.pftrace --after capture.pftrace" "catalog list" "catalog matrix"
    "catalog import capture.pftrace" "config --device adreno-660 --metrics gpu.utilization")

# keeps FILE WORDS: the command refuses to write there.
keeps() {
    cp "$1" before
    # shellcheck disable=SC2086
    run -1 "$CBRIDGE" $2 -o "$1"
    contains "$output" --force
    cmp "$1" before
}

@test "a forgotten output name costs no trace" {
    cp capture.pftrace a.pftrace
    run -1 "$CBRIDGE" report -o ./*.pftrace
    cmp a.pftrace capture.pftrace
    "$CBRIDGE" report --force -o ./*.pftrace
    run -1 cmp -s a.pftrace capture.pftrace
}

@test "no command replaces a capture" {
    cp capture.pftrace trace
    head -c 3000 capture.pftrace >cut-off
    gzip -c qprof.txt >packed
    cp qprof.txt vendors
    printf 'Time (ms),Power (W)\n1,2\n2,3\n' >rig
    iconv -t UTF-16 rig >wide
    ln -s trace link
    for words in "${WRITERS[@]}"; do
        keeps trace "$words"
    done
    for file in trace cut-off packed vendors rig wide link; do
        keeps $file "export capture.pftrace"
        keeps $file "normalize capture.pftrace"
    done
    keeps trace "merge capture.pftrace qprof.txt --align start"
    "$CBRIDGE" normalize capture.pftrace -o rig --force
    "$CBRIDGE" report rig
}

@test "a trace that cbridge made is replaced by a trace alone" {
    "$CBRIDGE" normalize capture.pftrace -o made
    "$CBRIDGE" merge capture.pftrace qprof.txt --align start -o made
    "$CBRIDGE" normalize qprof.txt -o made
    for words in "${WRITERS[@]}"; do
        keeps made "$words"
    done
}

@test "every other output can be written again, in each of its formats" {
    for words in "${WRITERS[@]}" "export qprof.txt" "export capture.pftrace --by frame"; do
        # shellcheck disable=SC2086
        formats=$("$CBRIDGE" $words --help | sed -n 's/.*--format \([a-z]*|[a-z|]*\).*/--format=\1/p' | sed 's/|/ --format=/g')
        for format in ${formats:--q}; do
            rm -f again
            # shellcheck disable=SC2086
            if "$CBRIDGE" $words $format -o again; then
                "$CBRIDGE" $words $format -o again
            fi
        done
    done
}

@test "closed standard streams leave the output whole" {
    "$CBRIDGE" normalize capture.pftrace -o expected
    for closing in '<&- 2>&-' '<&- >&- 2>&-' '>&- 2>&-' '2>&-'; do
        bash -c "\"\$CBRIDGE\" normalize capture.pftrace -o got $closing"
        cmp got expected
        rm got
    done
    run -1 bash -c "\"\$CBRIDGE\" export capture.pftrace >&-"
    contains "$output" "cannot write"
    run -1 bash -c "\"\$CBRIDGE\" export - <&-"
}

@test "/dev/stdout and its like are written where they stand" {
    "$CBRIDGE" export qprof.txt >table
    ln -s /dev/stdout link
    for name in /dev/stdout /dev/fd/1 link; do
        echo first >log
        "$CBRIDGE" export qprof.txt -o $name >>log
        cmp log <(echo first && cat table)
        { echo first && "$CBRIDGE" export qprof.txt -o $name && echo last; } >log
        cmp log <(echo first && cat table && echo last)
    done
    echo first >log
    "$CBRIDGE" export qprof.txt -q -o /dev/fd/7 7>>log
    cmp log <(echo first && cat table)
}

@test "a link is followed, also to a file that is not there yet" {
    mkdir links files
    ln -s ../files/new links/second
    ln -s links/second first
    "$CBRIDGE" export qprof.txt -o first
    [ -L first ]
    [ -L links/second ]
    cmp files/new <("$CBRIDGE" export qprof.txt)
    ln -s loop loop
    run -1 "$CBRIDGE" export qprof.txt -o loop
    [ -L loop ]
}

@test "the extension chooses the format, unless --format does" {
    "$CBRIDGE" export qprof.txt -o table.JSONL
    jq -es '.[0].metric' table.JSONL
    for words in "${WRITERS[@]}" "catalog show gpu.activity" "catalog search busy"; do
        # shellcheck disable=SC2086
        [[ $words == export* ]] || { "$CBRIDGE" $words -o out.json && jq -e . out.json >/dev/null; }
    done
    "$CBRIDGE" catalog matrix -o page.html
    grep -qi '<!doctype html' page.html
    "$CBRIDGE" catalog list -o list.md
    cmp list.md <("$CBRIDGE" catalog list --format md)
    "$CBRIDGE" export qprof.txt --format csv -o asked.jsonl
    cmp asked.jsonl <("$CBRIDGE" export qprof.txt)
}

@test "a format that the command does not write is refused" {
    for words in "${WRITERS[@]}" "normalize capture.pftrace" "merge capture.pftrace qprof.txt --align start"; do
        other=pftrace
        [[ $words != @(normalize|merge)* ]] || other=csv
        for name in x.parquet x.csv.gz "x.$other"; do
            # shellcheck disable=SC2086
            run -2 "$CBRIDGE" $words -o "$name"
            contains "$output" "writes no .${name##*.} files"
            [ ! -e "$name" ]
        done
    done
    run -2 "$CBRIDGE" export qprof.txt -o x.json
    contains "$output" .jsonl
}

@test "an interrupt leaves no half-written file" {
    python3 - <<'END'
import glob, os, signal, subprocess, time
import pb, traces as t
body = pb.encode(t.samples(None, dict.fromkeys(t.ADRENO, 1.5)))
t.write("big", t.snapshot(), t.descriptor(t.ADRENO),
        (pb.field(8, t.T0 + i * t.MS) + body for i in range(60000)))
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
    child = subprocess.Popen([os.environ["CBRIDGE"], "export", "big", "-o", "result"],
                             preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while True:
        child.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1]), "it ended too soon"
        if any(map(os.path.getsize, glob.glob("result*"))):
            break
        child.send_signal(signal.SIGCONT)
        time.sleep(0.0002)
    child.send_signal(number)
    child.send_signal(signal.SIGCONT)
    assert child.wait() == -number and not glob.glob("result*")
END
}

@test "a trace or a dump that a shell saved as text is named as such" {
    python3 "$ROOT/tests/support/devices.py" adreno >phone.dump
    for file in capture.pftrace phone.dump; do
        for encodings in "cp437 utf-16" "utf-8 utf-8" "utf-8 utf-8-sig"; do
            # shellcheck disable=SC2086
            python3 -c 'import sys; text = open(sys.argv[1], "rb").read().decode(sys.argv[2], "replace")
open("saved", "w", encoding=sys.argv[3], newline="\r\n").write(text)' $file $encodings
            for words in report "config --metrics overview --device"; do
                # shellcheck disable=SC2086
                run -1 "$CBRIDGE" $words saved
                contains "$output" "PowerShell's >"
            done
        done
    done
    { echo && cat qprof.txt; } | sed 's/$/\r/' >text
    "$CBRIDGE" export text
}
