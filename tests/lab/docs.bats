# The manual's commands that need a phone, with shorter captures. sampler.bats has the sampler's page.
load lab

@test "every command of the manual that needs a phone succeeds" {
    local page pages=()
    start_phone
    cp "$LAB/phone/vendor/qprof" "$PHONE/vendor/bin"
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        [[ $page == */sampler.md ]] || pages+=("$page")
    done
    python3 "$ROOT/tests/support/manual.py" phone "${pages[@]}" |
        sed -E 's/ --duration [0-9a-z]+//; s/^cbridge (top|record)/& --duration 400ms/' >commands
    [ "$(wc -l <commands)" -ge 8 ]
    while read -r -u 4 command; do
        echo "$command"
        eval "$command"
    done 4<commands
}
