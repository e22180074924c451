# shellcheck shell=bash
# What the launch scripts share. Each defines usage() and sets its variables from the environment first.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
print=false
rest=()

fail() {
  echo "${0##*/}: $1 (see --help)" >&2
  exit 2
}

# read_flags NAME... -- ARGUMENT...
# `--some-name X` and `--some-name=X` set the variable some_name. All other arguments go into `rest`.
read_flags() {
  local names=" " flag name
  while [[ $1 != -- ]]; do
    names+="$1 "
    shift
  done
  shift
  while (($#)); do
    flag=${1%%=*}
    name=${flag#--}
    name=${name//-/_}
    if [[ $1 == --help || $1 == -h ]]; then
      usage
      printf '  %-17s %s\n' --print "print the command and run nothing"
      exit 0
    elif [[ $1 == --print ]]; then
      print=true
    elif [[ $flag != --* || $names != *" $name "* ]]; then
      rest+=("$1")
    elif [[ $1 == *=* ]]; then
      printf -v "$name" %s "${1#*=}"
    else
      (($# > 1)) || fail "$flag needs a value"
      printf -v "$name" %s "$2"
      shift
    fi
    shift
  done
}

require_arguments() {
  ((${#rest[@]})) || fail "give the inputs and -o DIR, or --config FILE.toml"
}

absolute() {
  if [[ $1 == /* ]]; then echo "$1"; else echo "$PWD/$1"; fi
}

# $WARCGRAPH, or else the command of the given environment, of the PATH or of the checkout.
find_warcgraph() {
  if [[ -n ${WARCGRAPH:-} ]]; then
    echo "$WARCGRAPH"
  elif [[ -n $1 && -x $1/bin/warcgraph ]]; then
    echo "$1/bin/warcgraph"
  elif ! command -v warcgraph >/dev/null && [[ -x $checkout/.venv/bin/warcgraph ]]; then
    echo "$checkout/.venv/bin/warcgraph"
  else
    echo warcgraph
  fi
}

execute() {
  if $print; then
    local words
    printf -v words '%q ' "$@"
    echo "${words% }"
  else
    "$@"
  fi
}

# The last command takes the script's place, so that signals reach it.
launch() {
  if $print; then execute "$@"; else exec "$@"; fi
}
