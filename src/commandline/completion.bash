# shellcheck shell=bash
# Completes perflet's command lines. The tables at the end come from its commands' definitions.

# For each command, its options. For "COMMAND OPTION", and "COMMAND" alone for its operands, what
# follows: one of the kinds in _perflet_offer, or "=" and a list of words.
declare -gA _perflet_options _perflet_values

# Offers words for the last item of a list with commas.
_perflet_words() {
  local before=
  [[ $cur == *,* ]] && before=${cur%,*},
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$before" -W "$1" -- "${cur##*,}")
  __ltrim_colon_completions "$cur"
}

_perflet_offer() {
  case $1 in
    =*) _perflet_words "${1#=}" ;;
    files) _filedir ;;
    folders) _filedir -d ;;
    scriptlets) _filedir '@(c|o)' ;;
    processes) _pids ;;
    users) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    programs) mapfile -t COMPREPLY < <(compgen -c -- "$cur") && _filedir ;;
    events)
      _filedir '@(c|o)'
      _perflet_words "$(_perflet_events "${cur##*,}")"
      ;;
  esac
}

_perflet_events() {
  "${words[0]/#\~/$HOME}" list -- "$1*" 2>/dev/null | sed -n '/TERMS/d; s/^\([^ ]\+\) .*/\1/p'
}

# Prints the index in COMP_WORDS of the traced command, if it has begun. Bash has split those
# words at "=" and ":" as well as at spaces.
_perflet_traced_command() {
  local index offset=0 typed
  for ((index = 2; index <= cword; ++index)); do
    if [[ ${words[index - 1]} == -- || ${words[index]} != -* ]]; then
      typed=$(printf %s "${words[@]:0:index}")
      while [[ $(printf %s "${COMP_WORDS[@]:0:offset}") != "$typed" ]]; do ((++offset)); done
      echo "$offset"
      return
    fi
    [[ -v _perflet_values["${words[1]} ${words[index]}"] ]] && ((++index))
  done
}

_perflet() {
  local cur prev words cword split offset
  _init_completion -s -n : || return
  if ((cword == 1)); then
    _perflet_words "${!_perflet_options[*]}"
    return
  fi

  local command=${words[1]}
  [[ $command && ${_perflet_values[$command]-} == command ]] && offset=$(_perflet_traced_command)
  if [[ ${offset-} ]]; then
    _command_offset "$offset"
  elif [[ -v _perflet_values["$command $prev"] ]]; then
    _perflet_offer "${_perflet_values["$command $prev"]}"
  elif $split; then
    _perflet_offer "${_perflet_values["$command $prev="]-}"
  elif [[ $cur == -* || ! -v _perflet_values["$command"] ]]; then
    _perflet_words "${_perflet_options[$command]-}"
  else
    _perflet_offer "${_perflet_values[$command]}"
  fi
}

complete -F _perflet perflet
