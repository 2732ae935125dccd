#compdef cbridge
# `cbridge --complete` prints candidates; an empty line asks for file names too.
local candidate result=1
while IFS= read -r candidate; do
    case $candidate in
    '') _files ;;
    *=) compadd -S '' -- "$candidate" ;;
    *) compadd -- "$candidate" ;;
    esac && result=0
done < <("${words[1]}" --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)
return result
