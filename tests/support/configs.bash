# For the tests of profiles, configs and explanations.

# dump FILE GPU [SETTING=VALUE]...: a synthetic device; see devices.py
dump() {
    python3 -m devices "${@:2}" >"$1"
}

# json_is TEXT EXPRESSION EXPECTED: the Python expression sees the document as j
json_is() {
    python3 -c '
import ast, json, sys
j = json.loads(sys.argv[1])
actual = eval(sys.argv[2])
if repr(actual) != repr(ast.literal_eval(sys.argv[3])):
    sys.exit(f"{sys.argv[2]} is {actual!r}, not {sys.argv[3]}")' "$@"
}

# counter_config SOURCE LINE...: a whole text config around those lines
counter_config() {
    printf 'duration_ms: 10000\nbuffers { size_kb: 8192 fill_policy: DISCARD }\n'
    printf 'data_sources { config {\nname: "%s"\ngpu_counter_config {\n' "$1"
    printf '%s\n' "${@:2}"
    printf '}\n} }\n'
}
