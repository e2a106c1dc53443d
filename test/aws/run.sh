#!/usr/bin/env bash
# Installs and starts moto and OpenSearch, synthesises the stacks, and runs the rig on Node 24. Needs micromamba.
# Arguments go to vitest. With `--measure OUTPUT WARC...`, measure.ts is run in its place.
set -euo pipefail
cd "$(dirname "$0")/../.."

# OpenSearch will not run as root, and `nobody` may not be able to reach the checkout.
programs=${FONDS_RIG_PROGRAMS:-/var/tmp/fonds-rig/env}
if [ ! -x "$programs/bin/moto_server" ]; then
  micromamba create --yes --quiet --prefix "$programs" --override-channels --channel conda-forge \
    moto=5.1 flask flask-cors jsonpath-ng opensearch=3.5 nodejs=24
fi

home=$(mktemp -d /var/tmp/fonds-rig.XXXXXX)
started=()
stop() {
  [ ${#started[@]} -eq 0 ] || kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT

read -r MOTO_PORT search_port transport_port < <("$programs/bin/python" -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))')
. test/aws/environment.sh
FONDS_LOCAL_NODE=$(command -v node)
export FONDS_LOCAL_NODE FONDS_RIG_SEARCH=http://127.0.0.1:$search_port

"$programs/bin/moto_server" -H 127.0.0.1 -p "$MOTO_PORT" >"$home/moto.log" 2>&1 &
started+=($!)

cp -r "$programs"/libexec/opensearch/{bin,config,lib,modules,agent} "$home"
mkdir "$home"/{plugins,extensions,logs,data,tmp}
cat >"$home/config/opensearch.yml" <<YAML
discovery.type: single-node
network.host: 127.0.0.1
http.port: $search_port
transport.port: $transport_port
cluster.routing.allocation.disk.threshold_enabled: false
YAML
unprivileged=()
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 "$home"
  unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
OPENSEARCH_JAVA_HOME=$programs/lib/jvm OPENSEARCH_TMPDIR=$home/tmp \
  OPENSEARCH_JAVA_OPTS='-Xms512m -Xmx512m -XX:TieredStopAtLevel=1' \
  "${unprivileged[@]}" "$home/bin/opensearch" >"$home/opensearch.log" 2>&1 &
started+=($!)

synthesise() { npx cdk synth --quiet --app 'npx tsx bin/app.ts' --context "institution=$1" --output ".cache/aws/$2"; }
if [ "${1:-}" = --measure ]; then
  synthesise test/aws/one-at-a-time.json measured
  command=(--import tsx test/aws/measure.ts .cache/aws/measured "${@:2}")
else
  # The example institution is tested exactly as a bare `cdk synth` leaves it.
  npx cdk synth --quiet
  synthesise test/aws/on-batch.json on-batch &
  other=$!
  synthesise example-national national
  wait "$other"
  command=(node_modules/vitest/vitest.mjs run --config test/aws/vitest.config.ts "$@")
fi

for ((tries = 0; ; tries++)); do
  curl --silent --fail --noproxy '*' --output /dev/null "$FONDS_RIG_SEARCH/_cluster/health?wait_for_status=yellow" && break
  if ((tries == 240)); then
    tail -n 30 "$home/opensearch.log"
    exit 1
  fi
  sleep 0.5
done

"$programs/bin/node" "${command[@]}"
