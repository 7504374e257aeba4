#!/usr/bin/env bash
# Usage: redis.sh REQUESTS. Loads a redis-server of its own on loopback. Only the server, whose
# peak RSS is the largest, runs on the allocator under test.
set -euo pipefail

# Nothing is sent until this server has said that the port is its own.
start_server() {
  port=$((20000 + RANDOM % 10000))
  coproc server { exec redis-server --bind 127.0.0.1 --port "$port" --save '' --appendonly no; }
  server_pid=$!
  grep -q 'Ready to accept connections' <&"${server[0]}"
}
start_server || start_server || start_server
trap 'kill "$server_pid"' ERR

unset LD_PRELOAD
client=(-h 127.0.0.1 -p "$port")
redis-benchmark "${client[@]}" -q -n "$1" -P 100 -c 10 -r 1000000 -d 100 \
  -t set,get,lpush,hset,sadd,zadd >/dev/null
redis-cli "${client[@]}" flushall
# A signal would wait for the server's next tick, up to 100 ms.
redis-cli "${client[@]}" shutdown nosave
wait "$server_pid"
