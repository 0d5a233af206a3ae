# Completion for tracecheck-run: its options, and then whatever the command completes.
_tracecheck_run() {
    local current=${COMP_WORDS[COMP_CWORD]} at options
    for ((at = 1; at < COMP_CWORD; at++)); do
        case ${COMP_WORDS[at]} in
        = | --archive | --timeout | --output | --pairs | --mend | --label | --source-root | --examples | \
            --color | --allow-overtaking | --deterministic-matching | --clock-tolerance | --rule | \
            --fail-on | --baseline | --threads | --max-memory | --scratch)
            [[ ${COMP_WORDS[at + 1]} == = ]] || ((at++))
            ;;
        -*) ;;
        *)
            if declare -F _command_offset >/dev/null; then _command_offset "$at"; fi
            return
            ;;
        esac
    done
    ((at == COMP_CWORD)) || return
    if [[ $current == -* ]]; then
        options=$({ "$1" --help && "${1%-run}" --help; } | grep -oE -- '--[a-z-]+' | grep -vx -- --format | sort -u)
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
    else
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    fi
}
complete -o default -F _tracecheck_run tracecheck-run
