#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'END'
usage: run-dataflow.sh INPUT... -o gs://BUCKET/DIR [options of warcgraph run] [Beam options]

Runs the job on Google Cloud Dataflow. A flag wins over its environment variable.

  --project ID      GOOGLE_CLOUD_PROJECT    required
  --region NAME     DATAFLOW_REGION         required
  --temp URL        DATAFLOW_TEMP_LOCATION  required: a gs:// folder for Beam's own files
  --image NAME      DATAFLOW_IMAGE          required: the image built from the Dockerfile
  --machine TYPE    DATAFLOW_MACHINE_TYPE   default: n2-standard-8
  --max-workers N   DATAFLOW_MAX_WORKERS    machines at most; default: 10
                    WARCGRAPH               the warcgraph command

Add --dry_run=True to check the job without sending it, or --no_wait_until_finish to send it and exit.
END
}

# shellcheck source=scripts/launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

project=${GOOGLE_CLOUD_PROJECT:-}
region=${DATAFLOW_REGION:-}
temp=${DATAFLOW_TEMP_LOCATION:-}
image=${DATAFLOW_IMAGE:-}
machine=${DATAFLOW_MACHINE_TYPE:-n2-standard-8}
max_workers=${DATAFLOW_MAX_WORKERS:-10}
temp_location=
sdk_container_image=
read_flags project region temp image machine max_workers temp_location sdk_container_image -- "$@"
require_arguments
temp=${temp_location:-$temp}
image=${sdk_container_image:-$image}
for name in project region temp image; do
  [[ -n ${!name} ]] || fail "--$name is required"
done

launch "$(find_warcgraph "")" run --runner=DataflowRunner "--project=$project" "--region=$region" \
  "--temp_location=$temp" "--sdk_container_image=$image" "--machine_type=$machine" \
  "--max_num_workers=$max_workers" "${rest[@]}"
