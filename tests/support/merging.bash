# Runs Python from standard input, with everything in merging.py at hand.
py() {
    python3 -c "from merging import *
$(cat)" "$@"
}

# refuses STATUS PART ARGUMENT...: cbridge fails so, says PART, and leaves no out.pftrace.
refuses() {
    run "-$1" "$CBRIDGE" "${@:3}"
    # shellcheck disable=SC2154
    contains "$output" "$2"
    [ ! -e out.pftrace ]
}
