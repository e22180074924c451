#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
usage: run-local.sh INPUT... -o DIR [options of warcgraph run]

Runs the job on this machine. A flag wins over its environment variable.

  --workers N       WORKERS    worker processes; default: one for each core
                    WARCGRAPH  the warcgraph command
END
}

# shellcheck source=scripts/launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

workers=${WORKERS:-}
read_flags workers -- "$@"
require_arguments

launch "$(find_warcgraph "")" run ${workers:+"--workers=$workers"} "${rest[@]}"
