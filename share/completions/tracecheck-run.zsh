#compdef tracecheck-run

_arguments -S \
    '--archive=[keep the archive in this new folder]:folder:_files -/' \
    '--timeout=[end the run after this time]:time' \
    '*--output=[also write this format to a file]:FORMAT=FILE' \
    '--pairs=[write every pair as CSV]:file:_files' \
    '--baseline=[excuse the findings of an earlier JSON report]:file:_files' \
    '--source-root=[make source paths relative to this folder]:folder:_files -/' \
    '*--rule=[set the level of a rule]:RULE=LEVEL' \
    '--fail-on=[the least level that fails]:level:(error warning never)' \
    '(-q --quiet)'{-q,--quiet}'[write no summary and no progress]' \
    '(-v --verbose)'{-v,--verbose}'[show every finding and example]' \
    '(- *)'{-h,--help}'[show the options]' \
    '(-):command:_command_names -e' \
    '*::argument:_normal'
