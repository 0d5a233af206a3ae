# bash completion for tracecheck.

_tracecheck() {
    local current=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words='' suffix=''
    local formats='text json sarif junit codequality prometheus html'
    # bash splits KEY=VALUE into three words.
    if [[ $current == = ]]; then
        option="${COMP_WORDS[COMP_CWORD - 2]} $option" current=''
    elif [[ $option == = ]] && ((COMP_CWORD > 2)); then
        option="${COMP_WORDS[COMP_CWORD - 3]} ${COMP_WORDS[COMP_CWORD - 2]}"
    fi
    [[ $option == *' --'* ]] && option=${option##* }

    COMPREPLY=()
    case $option in
    --format) words=$formats ;;
    --output) words=$formats suffix='=' ;;
    --explain | --rule | --allow-incomplete)
        if [[ $option == --allow-incomplete && ${COMP_WORDS[COMP_CWORD - 1]} != = &&
            ${COMP_WORDS[COMP_CWORD]} != = && $current != -* ]]; then
            return
        fi
        words=$("$1" --list-rules | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
        if [[ $option == --rule ]]; then
            words+=' irregular pending range hazard coverage archive program recorder clocks files'
            suffix='='
        fi
        ;;
    '--rule '*) words='error warning note off' ;;
    --fail-on) words='error warning never' ;;
    --color) words='auto always never' ;;
    --allow-overtaking | --deterministic-matching) words='all MPI_COMM_WORLD' ;;
    esac
    if [[ $current == -* ]]; then
        words=$("$1" --help | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p') suffix=''
    fi
    [[ -n $suffix ]] && compopt -o nospace 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -S "$suffix" -W "$words" -- "$current")
}

complete -o default -F _tracecheck tracecheck
