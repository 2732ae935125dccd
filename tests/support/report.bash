# Shared by the tests of report and compare.

# build CODE: runs Python with the builders of synthetic traces at hand.
build() {
    python3 -c "from traces import *; from scenes import *
$1"
}

# report TRACE [OPTION...]: writes out.json.
report() {
    "$CBRIDGE" report "$@" --format json >out.json
}

# holds TEST...: each is a jq expression that must be true of out.json.
holds() {
    local test
    for test in "$@"; do
        jq -e "def near(\$x; \$d): . != null and ((. - \$x) | fabs) <= \$d;
            def near(\$x): near(\$x; (\$x | fabs) * 1e-9);
            def named(\$n): map(select(.name == \$n))[0];
            def found(\$id): .conclusions | map(select(.id == \$id))[0];
            def says(\$part): tostring | contains(\$part);
            $test" out.json >/dev/null || {
            printf 'not true: %s\n' "$test" >&2
            jq -c 'del(.frames.janky_frames)' out.json | cut -c1-12000 >&2
            return 1
        }
    done
}
