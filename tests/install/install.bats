# The installed forms of cbridge, used outside the checkout and without reference material.
load ../support/common

setup_file() {
    export STAGE=$BATS_FILE_TMPDIR/stage
    export PREFIX=$STAGE/opt/cbridge
    make -s -C "$ROOT" BUILD="${BUILD:-build}" install DESTDIR="$STAGE" PREFIX=/opt/cbridge
}

setup() {
    common_setup
    PATH=$PREFIX/bin:$PATH
}

# symbols --defined-only|--undefined-only: the installed library's, by their names in C.
symbols() {
    if [ "$(uname)" = Darwin ]; then
        nm -g "$1" "$PREFIX/lib/libcbridge.dylib" | awk '{ print substr($NF, 2) }'
    else
        nm -D "$1" "$PREFIX/lib/libcbridge.so" | awk '{ print $NF }'
    fi
}

runs_the_three_jobs() {
    python3 "$ROOT/examples/synthetic_capture.py"
    run -0 --separate-stderr "$1" config --device capture.pftrace --format ids \
        --metrics gpu.memory.read.throughput,gpu.utilization
    [ "$output" = 3,145 ]
    "$1" merge capture.pftrace qprof.txt --align offset:-80234s -o merged.pftrace
    run -0 "$1" export merged.pftrace --metrics dsp.utilization
    contains "$output" dsp.utilization
    run -0 "$1" catalog show qcom:0x1002
    contains "$output" dsp.utilization
}

@test "make install puts everything under DESTDIR and PREFIX" {
    [ "$(ls "$STAGE")" = opt ]
    runs_the_three_jobs "$PREFIX/bin/cbridge"
    [ "$(ls "$PREFIX/include")" = cbridge.h ]
    grep -qx prefix=/opt/cbridge "$PREFIX/lib/pkgconfig/cbridge.pc"
}

@test "the library exports the header's functions and nothing else" {
    symbols --defined-only | sort >exported
    cc -E -P "$PREFIX/include/cbridge.h" | grep -oE '\bcbridge_[a-z_]+\(' | tr -d '(' | sort >declared
    diff declared exported
    grep -qx cbridge_merge exported
}

@test "the library never prints or exits" {
    symbols --undefined-only >imported
    grep -qw malloc imported
    run -1 grep -Ew 'stdout|stderr|printf|puts|putchar|perror|exit|abort' imported
}

@test "the examples build against the installed library" {
    export LD_LIBRARY_PATH=$PREFIX/lib DYLD_LIBRARY_PATH=$PREFIX/lib
    read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$STAGE \
        pkg-config --cflags --libs cbridge)
    cc -std=c11 -Wall -Wextra -Werror "$PREFIX/share/doc/cbridge/examples/explain_id.c" "${flags[@]}"
    run -0 ./a.out adreno-660 145
    contains "$output" "Read Total (Bytes/sec)"
    run -1 ./a.out adreno-660 9999
    contains "$output" "no counter with id 9999"
    cc -std=c11 -Wall -Wextra -Werror "$PREFIX/share/doc/cbridge/examples/mali_bandwidth.c" "${flags[@]}"
    run -0 ./a.out mali-g715 mali.bus_bytes=32 <<<"1000000 50000 20000"
    contains "$output" "gpu.memory.total.throughput 2240000000 B/s"
}

@test "the package runs the three jobs" {
    need dpkg-deb dpkg-shlibdeps
    package=$(make -s -C "$ROOT" BUILD="${BUILD:-build}" deb)
    contains "$(dpkg-deb --field "$package" Depends)" libprotobuf-c1
    dpkg-deb --extract "$package" root
    runs_the_three_jobs root/usr/bin/cbridge
}

@test "a git clone builds and runs the demo" {
    git -C "$ROOT" rev-parse HEAD || skip "not a git checkout"
    git clone -q "$ROOT" alone/cbridge
    run -0 make -s -j2 -C alone/cbridge CFLAGS=-O0 demo
    contains "$output" 3,145
    [ -s alone/cbridge/build/demo/merged.pftrace ]
    mv alone/cbridge/build/cbridge moved
    rm -rf alone
    runs_the_three_jobs ./moved
}

@test "the manual page is valid and covers the commands" {
    need mandoc
    mandoc -Tlint -Werror "$PREFIX/share/man/man1/cbridge.1"
    page=$(mandoc -Tascii "$PREFIX/share/man/man1/cbridge.1" | sed 's/.\x08//g')
    for part in "cbridge catalog show WHAT" "cbridge compare" --port-to --no-normalize; do
        contains "$page" "$part"
    done
}

bash_offers() {
    # shellcheck disable=SC2016
    bash -c 'source "$1"; COMP_LINE=$2 COMP_POINT=${#2}; _cbridge cbridge; echo "${COMPREPLY[*]}"' \
        - "$PREFIX/share/bash-completion/completions/cbridge" "$1"
}

@test "bash completes commands, options, metrics and files" {
    touch one.pftrace
    [ "$(bash_offers 'cbridge cat')" = catalog ]
    [ "$(bash_offers 'cbridge catalog sh')" = show ]
    [ "$(bash_offers 'cbridge merge --no-n')" = --no-normalize ]
    [ "$(bash_offers 'cbridge config --metrics texture,gpu.utiliz')" = texture,gpu.utilization ]
    [ "$(bash_offers 'cbridge config --metrics=gpu.utiliz')" = gpu.utilization ]
    [ "$(bash_offers 'cbridge catalog list --format m')" = md ]
    [ "$(bash_offers 'cbridge report on')" = one.pftrace ]
    contains "$(bash_offers 'cbridge config --device ')" "adreno-660"
}

@test "fish completes metrics" {
    need fish
    # shellcheck disable=SC2016
    HOME=$PWD run -0 fish --no-config -c 'source $argv[1]; complete -C "cbridge catalog show gpu.utiliz"' \
        "$PREFIX/share/fish/vendor_completions.d/cbridge.fish"
    [ "$output" = gpu.utilization ]
}

@test "zsh completes metrics" {
    need zsh
    cat >typist.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload -U compinit; compinit -u -D"
zpty -w shell $'cbridge catalog show gpu.utiliz\t --json -o done.json; exit'
while zpty -r shell line; do :; done
END
    timeout 120 zsh -f typist.zsh "$PREFIX/share/zsh/site-functions"
    [ "$(jq -r '.metrics[0].name' done.json)" = gpu.utilization ]
}
