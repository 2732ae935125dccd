# `cbridge --complete` prints candidates; an empty line asks for file names too.
function __cbridge_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    for candidate in ($words[1] --complete $words[2..] "$word" 2>/dev/null)
        if test -n "$candidate"
            echo $candidate
        else
            __fish_complete_path "$word"
        end
    end
end

complete -c cbridge -f -a '(__cbridge_complete)'
