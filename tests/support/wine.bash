# Runs the Windows build under Wine. BUILD is the folder of the Linux build, which holds it.
WINDOWS=${BUILD:-$ROOT/build}/windows
export EXE=$WINDOWS/cbridge.exe WINEPREFIX=$WINDOWS/wine WINEDEBUG=-all LC_ALL=C.UTF-8
# No downloads, no menu entries, no browser and no USB devices.
export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe,winebrowser.exe,wineusb.sys,winebus.sys=d'
unset DISPLAY WAYLAND_DISPLAY

# The server stays up for the file's tests, and must hold none of their pipes.
start_wine() {
    mkdir -p "$WINEPREFIX"
    { wineserver -p && wine wineboot; } </dev/null >/dev/null 2>&1 3>&- 4>&-
}

stop_wine() {
    wineserver -k || true
    wineserver -w
}

windows() {
    wine "$EXE" "$@"
}
