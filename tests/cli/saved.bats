#!/usr/bin/env bats
# Files as they were saved: encoded, compressed or in an archive. All inputs are synthetic.
load ../support/common

setup() {
    common_setup
    printf 'time_ms,Kühler (°C)\n0,31\n10,32\n' >rig.csv
    ROWS=$("$CBRIDGE" export rig.csv -q)
    contains "$ROWS" "0,10000000,Kühler,,32,"
}

same_rows() {
    [ "$("$CBRIDGE" export -q "$@")" = "$ROWS" ]
}

# refused PART ARG...: the command fails, and says PART.
refused() {
    run -1 "$CBRIDGE" "${@:2}"
    contains "$output" "$1"
}

# encode ENCODING FILE: FILE in that encoding, on standard output.
encode() {
    python3 -c 'import sys; sys.stdout.buffer.write(open(sys.argv[2], encoding="utf-8").read().encode(sys.argv[1]))' "$@"
}

# zip_of ARCHIVE NAME=FILE...
zip_of() {
    python3 - "$@" <<'PY'
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as archive:
    for name, file in (word.split("=") for word in sys.argv[2:]):
        archive.write(file, name)
PY
}

@test "UTF-16 is known by its mark, and other bytes need --encoding" {
    encode utf-16 rig.csv >marked.csv
    same_rows marked.csv
    same_rows marked.csv --encoding windows-1252
    { printf '\xfe\xff' && encode utf-16-be rig.csv; } | same_rows -
    encode cp1252 rig.csv >ansi.csv
    refused "line 1 is not UTF-8 text; save the file as UTF-8, or give its --encoding" export ansi.csv
    same_rows ansi.csv --encoding windows-1252
    same_rows rig.csv --encoding windows-1252
    encode utf-16-le rig.csv >bare.csv
    refused "--encoding utf-16le" export bare.csv
    same_rows bare.csv --encoding utf-16le
    refused "is not valid" export ansi.csv --encoding euc-jp
    run -2 "$CBRIDGE" export rig.csv --encoding klingon
}

@test "a character that lies across two reads survives" {
    python3 -c 'print("time_ms,name,value"); [print(f"{i},温度😀,1") for i in range(20000)]' >long.csv
    ROWS=$("$CBRIDGE" export long.csv -q)
    [ "$(grep -c 温度😀 <<<"$ROWS")" = 20000 ]
    encode utf-16 long.csv | same_rows -
    encode gb18030 long.csv | same_rows - --encoding gb18030
}

@test "configs, profiles, overlays and capability lists are decoded too" {
    echo '{"format_version": 1, "sets": [{"name": "mine", "description": "Kühl", "metrics": ["gpu.activity"]}]}' >overlay.json
    encode utf-16 overlay.json >marked.json
    "$CBRIDGE" catalog check marked.json
    encode cp1252 overlay.json >ansi.json
    refused --encoding catalog check ansi.json
    "$CBRIDGE" catalog check ansi.json --encoding windows-1252

    "$CBRIDGE" config --device adreno-660 --metrics gpu.utilization -o config.pbtxt
    encode utf-16 config.pbtxt >marked.pbtxt
    run "$CBRIDGE" explain marked.pbtxt --device adreno-660
    contains "$output" "GPU % Utilization"
    contains "$output" "byte order mark"

    profile=$(find "$ROOT/tests/fixtures" -name '*profile*.json' | head -n 1)
    encode utf-16 "$profile" >profile.json
    same_rows rig.csv --device profile.json

    echo profiler:nsp1-dsp-metrics >list.txt
    encode utf-16 list.txt >marked.txt
    run -0 "$CBRIDGE" config --format qprof --metrics dsp.utilization --capabilities ./marked.txt
    contains "$output" nsp1-dsp-metrics
}

@test "exports open from gzip, zstd, zip and tar, one inside the other too" {
    gzip -k rig.csv
    same_rows rig.csv.gz
    tar czf rig.tgz rig.csv.gz
    same_rows rig.tgz
    zip_of rig.zip run/Prüfung.csv=rig.csv __MACOSX/run/._rig.csv=rig.csv
    same_rows rig.zip
    head -c -5 rig.csv.gz >cut.gz
    refused "cut off" export cut.gz
    { head -c -8 rig.csv.gz && printf 'XXXX' && tail -c 4 rig.csv.gz; } >wrong.gz
    refused corrupt export wrong.gz
    need zstd
    zstd -q rig.csv
    same_rows rig.csv.zst
}

@test "a trace opens from an archive" {
    "$CBRIDGE" normalize rig.csv -q -o rig.pftrace
    ROWS=$("$CBRIDGE" export rig.pftrace -q)
    zip_of trace.zip rig.pftrace=rig.pftrace
    same_rows trace.zip
    tar czf trace.tgz rig.pftrace
    same_rows trace.tgz
    "$CBRIDGE" report trace.zip -o report.txt
    "$CBRIDGE" merge trace.tgz rig.csv --instance again --align start -o merged.pftrace
}

@test "an archive of several names its files, and --member chooses" {
    echo notes >notes.txt
    zip_of runs.zip notes.txt=notes.txt a/rig.csv=rig.csv b/rig.csv=notes.txt Prüfung.csv=rig.csv
    refused "with --member, or extract it: 1 notes.txt, 2 a/rig.csv, 3 b/rig.csv, 4 Prüfung.csv" export runs.zip
    same_rows runs.zip --member a/rig.csv
    same_rows runs.zip --member 2
    same_rows runs.zip --member 'Prü*'
    refused "names several" export runs.zip --member rig.csv
    refused "names none" export runs.zip --member other.csv
    run -2 "$CBRIDGE" export rig.csv --member 1
}

@test "an archive that unpacks to too much is refused" {
    truncate -s 2G zeros
    tar cSf sparse.tar zeros
    refused "more than the limit" export sparse.tar
}

@test "a spreadsheet, a systrace and a trace behind a log are named" {
    zip_of book.xlsx '[Content_Types].xml=rig.csv' xl/workbook.xml=rig.csv
    refused "is a spreadsheet" export book.xlsx
    printf '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0' >book.xls
    refused "is a spreadsheet" export book.xls
    printf '# tracer: nop\n#\n  <idle>-0 [000] d..2 10.5: sched_switch: a=1, b=2\n' >atrace.txt
    refused "is a systrace" export atrace.txt
    printf '<!DOCTYPE html>\n<html><title>Android System Trace</title>\n' >trace.html
    refused "is a systrace" export trace.html
    "$CBRIDGE" normalize rig.csv -q -o rig.pftrace
    { echo '[123.456] perfetto_cmd.cc:999 Connected' && cat rig.pftrace; } >logged.pftrace
    refused "is a Perfetto trace with 40 bytes of a log before it" export logged.pftrace
}
