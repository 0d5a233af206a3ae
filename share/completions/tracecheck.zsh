#compdef tracecheck

local formats=(text json sarif junit codequality prometheus html)
local groups=(irregular pending range hazard coverage archive program recorder clocks files)
local rules=(${(f)"$(_call_program rules $words[1] --list-rules | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')"})
local context state state_descr line
typeset -A opt_args

_arguments -S \
  "--format=[format of standard output]:format:($formats)" \
  '*--output=[also write this format to a file]:format=file:->output' \
  '--pairs=[write every pair as CSV]:file:_files' \
  '--mend=[write a mended copy of the archive]:new folder:_files -/' \
  '*--label=[tell this test from others]:key=value:' \
  '--source-root=[make source paths relative to a folder]:folder:_files -/' \
  '--per-rank[add times and message counts for each rank]' \
  '--waits[say which calls wait, and whose work causes that]' \
  '--examples=[examples kept for each finding]:count:' \
  '--color=[when to use colour]:when:(auto always never)' \
  '(-v --verbose)'{-v,--verbose}'[show every finding and example]' \
  '(-q --quiet)'{-q,--quiet}'[no summary and no progress]' \
  '*--allow-overtaking=[messages may overtake on a communicator]:communicator:(all MPI_COMM_WORLD)' \
  '*--deterministic-matching=[order gives the right pairs]:communicator:(all MPI_COMM_WORLD)' \
  '--clock-tolerance=[clock errors up to this are a note]:time:' \
  '*--rule=[set the level of a rule, family or blame]:rule=level:->rule' \
  '--fail-on=[the level that fails the gate]:level:(error warning never)' \
  '--baseline=[excuse the findings of an earlier report]:report:_files -g "*.json(-.)"' \
  "--allow-incomplete=-[exit 0 in place of 3]::rule:_values -s , rule $rules" \
  '--threads=[number of threads]:count:' \
  '--max-memory=[use scratch files past this much memory]:size:' \
  '--scratch=[the folder for scratch files]:folder:_files -/' \
  "--explain=[explain a rule]:rule:(all $rules)" \
  '--list-rules[list the rules]' \
  '--list-communicators[list the communicators]' \
  '(- :)'{-h,--help}'[show the usage]' \
  '(- :)--version[show the version]' \
  ':archive:_files -g "*.otf2(-.)"' && return

case $state in
  output) if compset -P '*='; then _files; else compadd -S = $formats; fi ;;
  rule) if compset -P '*='; then compadd error warning note off; else compadd -S = $rules $groups; fi ;;
esac
