# bash completion. `cbridge --complete` prints candidates; an empty line asks for file names too.
_cbridge() {
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    # Readline replaces only what follows the last = or : of the word.
    local word=${words[-1]}
    local replaced=${word##*[=:]}
    local kept=${word%"$replaced"}
    COMPREPLY=()
    while IFS= read -r candidate; do
        if [ -n "$candidate" ]; then
            COMPREPLY+=("${candidate#"$kept"}")
        else
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$replaced")
        fi
    done < <("$1" --complete "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}
complete -F _cbridge cbridge
