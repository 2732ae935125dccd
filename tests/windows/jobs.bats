# The Windows build, under Wine, against the Linux build.
load ../support/common
load ../support/wine

setup_file() {
    start_wine
}

teardown_file() {
    stop_wine
}

TRACE="Größe 測試.pftrace"
EXPORT="Maße 数据.txt"

setup() {
    common_setup
    python3 "$ROOT/examples/synthetic_capture.py"
    mv capture.pftrace "$TRACE"
    mv qprof.txt "$EXPORT"
}

# same WORD...: both builds write the same bytes, to a file and to standard output.
same() {
    "$CBRIDGE" "$@" -o linux
    windows "$@" -o "Übersicht 结果"
    cmp linux "Übersicht 结果"
    windows "$@" -o - | cmp linux -
    rm "Übersicht 结果" linux
}

@test "configs, merges and lookups are the same bytes" {
    same config --device "$TRACE" --metrics 'gpu.memory.*'
    same config --device mali-g715 --metrics overview --format binary
    same merge "$TRACE" "$EXPORT" --align offset:-80234s
    same catalog show qcom:0x1002
    same catalog search memory bandwidth
    same catalog matrix --format md
}

@test "tables, reports and comparisons are the same bytes" {
    "$CBRIDGE" merge "$TRACE" "$EXPORT" --align offset:-80234s -o "Süß 合.pftrace"
    same export "Süß 合.pftrace"
    for format in text json html; do
        same report "Süß 合.pftrace" --format $format
    done
    same compare --before "$TRACE" "$TRACE" --after "Süß 合.pftrace" "$TRACE" --format json
}

@test "real traces give the same bytes" {
    need_shared
    cp "$ADRENO_TRACE" adreno
    cp "$PIXEL_TRACE" pixel
    same normalize adreno
    same report pixel --format json
}

@test "standard input is binary" {
    windows normalize - -o windows <"$TRACE"
    windows normalize - -o piped < <(cat "$TRACE")
    "$CBRIDGE" normalize - -o linux <"$TRACE"
    cmp linux windows
    cmp linux piped
}

@test "backslashes part names, and wildcards match files but not metrics" {
    mkdir -p "Läufe [1]/alt" "Läufe [1]/neu"
    for name in alt/a alt/B neu/c; do
        cp "$TRACE" "Läufe [1]/$name.pftrace"
    done
    touch gpu.memory.txt
    [ "$(windows report 'Läufe [1]\*\?.PFTRACE' | wc -l)" = 3 ]
    windows compare --before 'Läufe [1]\alt\*.pftrace' --after 'Läufe [1]\neu\*' --format json >windows.json
    "$CBRIDGE" compare --before "Läufe [1]"/alt/* --after "Läufe [1]"/neu/* --format json >linux
    diff <(jq '[.. | numbers]' linux) <(jq '[.. | numbers]' windows.json)
    same export "$TRACE" --metrics 'gpu.memory.*'
    windows merge "$TRACE" "Z:${PWD//\//\\}\\$EXPORT" --align start -o '.\windows.pftrace'
    "$CBRIDGE" merge "$TRACE" "$EXPORT" --align start -o linux.pftrace
    cmp linux.pftrace windows.pftrace
    run -1 windows report 'absent*.pftrace'
    contains "$output" "absent*.pftrace: cannot open"
}

@test "a folder of profiles gives a folder of configs" {
    mkdir Geräte
    "$CBRIDGE" probe --from "$TRACE" -o Geräte/手机.json
    "$CBRIDGE" config --device Geräte --metrics gpu.utilization -o linux
    windows config --device Geräte --metrics gpu.utilization -o windows
    diff -r linux windows
}

@test "code pages are read" {
    for pair in windows-1252:Größe cp936:温度 shift_jis:温度ソ windows-1251:Мощность; do
        printf 'Time (ms),%s (W)\n1,2\n2,3\n' "${pair#*:}" | iconv -t "${pair%:*}" >table.csv
        same export table.csv --encoding "${pair%:*}"
        contains "$(windows export table.csv --encoding "${pair%:*}")" "${pair#*:}"
    done
}

@test "archives are opened" {
    python3 -m zipfile -c packed.zip "$EXPORT"
    same export packed.zip
    gzip -c "$TRACE" >packed.gz
    same report packed.gz --format json
}

@test "an output replaces a file, but no input under another name" {
    echo old >result
    windows export "$EXPORT" -o result
    cmp result <("$CBRIDGE" export "$EXPORT")
    ln "$TRACE" hard
    for name in hard ".\\GRÖßE 測試.PFTRACE"; do
        run -1 windows normalize "$TRACE" -o "$name" --force
        contains "$output" "is also an input"
    done
    run -1 windows export "$EXPORT" -o "$TRACE"
    contains "$output" --force
    windows export "$EXPORT" -o NUL
    [ -z "$(find . -name '*.tmp' -o -name NUL)" ]
}

@test "a kill or Ctrl-C in the middle of writing leaves the old output whole" {
    python3 - <<'END'
import glob, os, signal, subprocess, time
import pb, traces as t
body = pb.encode(t.samples(None, dict.fromkeys(t.ADRENO, 1.5)))
t.write("big", t.snapshot(), t.descriptor(t.ADRENO),
        (pb.field(8, t.T0 + i * t.MS) + body for i in range(300000)))
open("result", "w").write("old")
for number in signal.SIGINT, signal.SIGKILL:
    child = subprocess.Popen(["wine", os.environ["EXE"], "export", "big", "-o", "result"],
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not any(map(os.path.getsize, glob.glob("result.*"))):
        assert child.poll() is None, "it ended too soon"
        time.sleep(0.001)
    child.send_signal(number)
    child.wait()
    assert open("result").read() == "old"
    assert number == signal.SIGKILL or not glob.glob("result.*")
END
}

@test "a console gets colour, and a pipe none" {
    on_terminal() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' wine "$EXE" "$@" </dev/null; }
    [ "$(NO_COLOR='' on_terminal catalog show gpu.activity)" != "$(NO_COLOR=1 on_terminal catalog show gpu.activity)" ]
    lacks "$(windows catalog show gpu.activity)" $'\033'
}

@test "the commands in the help are right usage in cmd" {
    for name in config export report compare; do
        windows $name --help | sed '1,/^Examples:/d; s/$/\r\nif errorlevel 2 exit 2\r/'
    done >examples.bat
    grep -q '"' examples.bat
    run -1 grep "'" examples.bat
    ln -s "$EXE" cbridge.exe
    printf 'exit 0\r\n' >>examples.bat
    wine cmd /c examples.bat
}

@test "open serves the trace" {
    port=$(python3 -c 'import socket
with socket.create_server(("127.0.0.1", 0)) as free: print(free.getsockname()[1])')
    windows open "$TRACE" --no-browser --port "$port" | { read -r link && BROWSER_RESULT=seen "$BROWSER" "$link"; }
    cmp seen.trace "$TRACE"
}

@test "the zip holds one program that needs only Windows, with its docs and licences" {
    unzip -q "$WINDOWS"/cbridge-*-windows.zip
    cd cbridge-*-windows
    ls README.md LICENSE docs/merging.md licenses/{VERSIONS,zlib,cjson,libusb-1.0,libxml2,libarchive}.txt
    run -1 grep -viE '(kernel32|msvcrt|advapi32|user32|shell32|ws2_32|bcrypt)\.dll' \
        <(x86_64-w64-mingw32-objdump -p cbridge.exe | grep 'DLL Name')
    [ "$(wine cbridge.exe --version)" = "$("$CBRIDGE" --version)" ]
}
