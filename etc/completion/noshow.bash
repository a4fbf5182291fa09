# shellcheck shell=bash
# bash completion for noshow. Commands, options and jobs are asked of the program itself.

_noshow_candidates() {
    local program=$1 command='' config=() arguments=0 i
    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        -c | --config) config=(--config "${words[++i]/#\~/$HOME}") ;;
        --config=*) config=("${words[i]}") ;;
        --now | --since | --until | --from | --for | --state | --set) ((i++)) ;;
        -*) ;;
        *) [[ $command ]] && ((++arguments)) || command=${words[i]} ;;
        esac
    done

    case $command,$arguments,$cur in
    ,*,-*) printf '%s\n' --config --help --now --version ;;
    ,*) "$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p' ;;
    *,-*) "$program" "$command" --help | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p' ;;
    read,0,*) printf '%s\n' git log state transcript workflow ;;
    read,* | init,*) return 1 ;;
    status,* | missed,* | slots,* | runs,* | pause,* | resume,* | ack,* | explain,0,* | reset,0,*)
        "$program" "${config[@]}" check --csv |
            sed -E '1d; s/^"(([^"]|"")*)",.*/\1/; t quoted; s/,.*//; :quoted; s/""/"/g'
        ;;
    esac 2>/dev/null
}

_noshow() {
    local cur prev words cword split candidates candidate
    _init_completion -s || return

    case $prev in
    -c | --config | -o | --output | --html | --prometheus) _filedir ;;
    --state)
        candidates=$(printf '%s\n' pending running ok late unknown paused stopped missing partial \
            failed stuck looping)
        ;;
    --now | --since | --until | --from | --for | --set | --count | --timezone) return ;;
    *) [[ $split == true ]] || candidates=$(_noshow_candidates "${1/#\~/$HOME}") || _filedir ;;
    esac

    # Not compgen -W, which would expand what a job's name holds.
    while IFS= read -r candidate; do
        [[ $candidate ]] && printf -v candidate %q "$candidate"
        [[ $candidate && $candidate == "$cur"* ]] && COMPREPLY+=("$candidate")
    done <<<"$candidates"
    return 0
}

complete -F _noshow noshow
