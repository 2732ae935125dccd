# Runs the Python on standard input, with the names of trace_checks.py.
check() {
    python3 -c "from trace_checks import *
$(cat)"
}
