#!/usr/bin/env bash
# usage: flink-cluster.sh SETUP_DIR CONF_DIR POOL_PORT COMMAND...
# Runs the command beside a JobManager, a TaskManager and a worker pool, which the caller has to end.
set -euo pipefail
setup=$1 conf=$2 port=$3
shift 3

for main in runtime.entrypoint.StandaloneSessionClusterEntrypoint runtime.taskexecutor.TaskManagerRunner; do
  java -XX:TieredStopAtLevel=1 --add-opens=java.base/java.{lang,nio,util}=ALL-UNNAMED \
    -cp "$setup/target/lib/*" "org.apache.flink.$main" --configDir "$conf" &>"$conf/$main.log" &
done
(cd "$conf" && exec "$setup/venv/bin/python" -m pipeline.cluster_workers --port "$port") &
"$@"
