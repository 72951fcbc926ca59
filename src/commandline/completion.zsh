#compdef perflet
# Completes perflet's command lines. The part at the end comes from its commands' definitions.

local perflet=${~words[1]}

_perflet_events() {
  compset -P '*,'
  local -a listed=(${(f)"$($perflet list -- "$PREFIX*" 2>/dev/null)"})
  local -a events=(${${listed:#( *|*TERMS*)}%% *})
  _alternative 'events:event:compadd -a events' 'files:scriptlet:_files -g "*.[co]"'
}
