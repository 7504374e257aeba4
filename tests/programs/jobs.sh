# shellcheck shell=bash
# Work for real programs. Each job prints results that do not depend on time, chance or its folder.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
python=/usr/bin/python3
# Otherwise Python keeps small objects in pools of its own.
export PYTHONMALLOC=malloc PYTHONDONTWRITEBYTECODE=1

records() {
  seq "$1" | awk '{ printf "{\"id\":%d,\"name\":\"%0*d\",\"tags\":[%d,%d.5,null]}\n",
                           $1, $1 * 7 % 300, $1, $1 % 97, $1 % 13 }'
}

job_python() {
  uses $python
  local module
  records 30000 | paste -sd, | sed 's/.*/[&]/' >records.json
  $python -m json.tool --sort-keys records.json | sha256sum
  module=$($python -c 'import _pydecimal; print(_pydecimal.__file__)')
  $python -m ast "$module" | sha256sum
  $python -m tokenize "$module" | sha256sum
  $python -m tarfile -c records.tar.xz records.json
  $python -m tarfile -e records.tar.xz unpacked
  sha256sum unpacked/records.json
}

# compile SOURCE...
compile() {
  uses g++
  uses "$(g++ -print-prog-name=cc1plus)"
  local source
  for source in "$@"; do
    g++ -std=c++20 -O2 -frandom-seed=1 -I"$project/allocator" -I"$project/allocator/include" \
      -I"$project/tests/blackbox" -c "$source" -o object.o
    echo "${source#"$project"/} $(sha256sum <object.o)"
  done
}

job_compiler() { compile "$project"/allocator/pages/*.cpp; }

job_compiler_at_length() {
  compile "$project"/allocator/*/*.cpp "$project"/tests/blackbox/harness/*.cpp
}

job_git() {
  uses git
  export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
  export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
  export GIT_{AUTHOR,COMMITTER}_DATE='2020-01-01T00:00:00Z'
  local round
  git init -q -b main work
  cd work || return
  cp -r "$project"/{allocator,LD_PRELOAD} .
  for round in {1..20}; do
    records $((round * 500)) | sed "0~$((round + 6))d" >records.json
    git add -A
    git commit -qm "Round $round"
  done
  git -c pack.threads=4 gc -q --aggressive
  git clone -q --no-local . ../copy
  cd ../copy || return
  git fsck --strict --no-progress
  git log -p --stat | sha256sum
  git blame records.json | sha256sum
  git grep --threads=4 -n size | sha256sum
  git rev-parse HEAD
}

job_sqlite() {
  uses sqlite3
  sqlite3 -bail -init /dev/null test.db <<'SQL'
PRAGMA threads = 4;
CREATE TABLE item(id INTEGER PRIMARY KEY, kind, name, body);
INSERT INTO item
  SELECT value, value * 7919 % 1000, hex(sha3(value)), printf('%.*c', value * 31 % 900, 'x')
  FROM generate_series(1, 100000);
CREATE INDEX by_name ON item(name);
DELETE FROM item WHERE id % 3 = 0;
UPDATE item SET body = body || name WHERE kind < 300;
VACUUM;
SELECT hex(sha3_query('SELECT kind, max(body), count(DISTINCT body) FROM item GROUP BY kind'));
SELECT hex(sha3(group_concat(body))) FROM (SELECT body FROM item ORDER BY body, name);
PRAGMA integrity_check;
.sha3sum
SQL
}

job_node() {
  uses node
  records 20000 >records.json
  cat >job.js <<'JS'
const { Worker, isMainThread, parentPort } = require('worker_threads');
const { once } = require('events');
const zlib = require('zlib');
const gzip = require('util').promisify(zlib.gzip);
const digest = (data) => require('crypto').createHash('sha256').update(data).digest('hex');

async function work() {
  const text = await require('fs').promises.readFile('records.json', 'utf8');
  const records = text.trim().split('\n').map((line) => JSON.parse(line));
  const parts = [];
  for (let count = 1; count < records.length; count = Math.ceil(count * 1.2)) {
    parts.push(gzip(JSON.stringify(records.slice(0, count))));
  }
  return Buffer.concat((await Promise.all(parts)).map((part) => zlib.gunzipSync(part)));
}

if (isMainThread) {
  const replies = [1, 2, 3].map(() => once(new Worker(__filename), 'message'));
  Promise.all(replies).then((all) => all.forEach(([data]) => console.log(digest(data))));
} else {
  work().then((data) => parentPort.postMessage(data));
}
JS
  node job.js
}

redis() { redis-cli -e -s redis.socket "$@"; }

# Sets `port`. A server whose port is taken exits before it opens its socket file, so an answer
# through that file shows that the port is this server's.
start_redis() {
  local tries
  for ((tries = 0; tries < 10; ++tries)); do
    port=$((20000 + SRANDOM % 10000))
    redis-server --bind 127.0.0.1 --port "$port" --unixsocket redis.socket --save '' \
      --enable-debug-command local --lazyfree-lazy-user-flush yes >redis.log &
    server=$!
    trap 'kill "$server" 2>/dev/null' EXIT
    while kill -0 "$server" 2>/dev/null; do
      redis ping &>/dev/null && return 0
      sleep 0.05
    done
  done
  cat redis.log >&2
  return 1
}

benchmark_redis() { redis-benchmark -h 127.0.0.1 -p "$port" -q "$@" >/dev/null; }

job_redis() {
  uses redis-server
  local size
  start_redis
  # So many requests on so few random keys reach every key.
  for size in 8 300 5000; do
    benchmark_redis -t set,get -r 500 -n 20000 -P 16 -d "$size"
    redis debug digest
    redis flushall
  done
  benchmark_redis -t incr,lpush,rpush,lpop,sadd,hset,zadd,mset -n 5000 -d 100
  redis debug populate 100000 key 200
  redis bgsave
  while [[ $(redis info persistence) == *rdb_bgsave_in_progress:1* ]]; do sleep 0.05; done
  redis debug digest
  redis debug reload nosave
  redis debug digest
  redis dbsize
  redis shutdown nosave
  wait "$server"
  trap - EXIT
}

# regression_tests NAME...: prints the result of each of CPython's cases in those files.
regression_tests() {
  uses $python
  LD_PRELOAD='' $python -c 'import test.test_json' 2>/dev/null ||
    skip "Python's test suite is not installed"
  # A case that fails on both allocators is no fault of either, but a crash leaves no report.
  $python -m test --use none --junit-xml report.xml "$@" >log 2>&1 || true
  [[ -f report.xml ]] || { tail -n 40 log >&2 && return 1; }
  grep -oE '<testcase name="[^"]*"|<(skipped|failure|error)\b' report.xml
  echo "$(grep -o '<testcase ' report.xml | wc -l) cases"
}

job_cpython() { regression_tests test_{json,mmap,ctypes,thread,threading_local,array,zlib}; }

job_cpython_at_length() {
  regression_tests test_{threading,subprocess,fork1,wait4,queue,gc,weakref,re,dict,list,set} \
    test_{deque,bytes,unicode,memoryview,pickle,marshal,bz2,lzma,decimal,sqlite3,tracemalloc}
}

# stress OPTION...: stress-ng restarts a stressor that dies, and says so only when verbose.
stress() {
  stress-ng --verify --verbose --oomable --timeout 60 "$@" >log 2>&1 || { cat log >&2 && return 1; }
  if grep -E 'died|killed|SIG[A-Z]+|fail|nanozone:' log >&2; then return 1; fi
  echo "$*: $(grep -oE '\w*successful run completed' log)"
}

# stress_heap SCALE
stress_heap() {
  uses stress-ng
  stress --malloc 2 --malloc-ops $(($1 * 100000)) --malloc-bytes 1K
  stress --malloc 1 --malloc-ops $(($1 * 50000)) --malloc-max 4096 --malloc-touch
  stress --malloc 1 --malloc-ops $(($1 * 50000)) --malloc-max 1024 --malloc-pthreads 8
  stress --malloc 1 --malloc-ops $(($1 * 2000)) --malloc-max 64 --malloc-bytes 16M
  stress --bigheap 1 --bigheap-ops $(($1 * 1000))
  stress --tsearch 1 --tsearch-ops "$1" --skiplist 1 --skiplist-ops $(($1 * 10))
}

job_stress() { stress_heap 1; }
job_stress_at_length() { stress_heap 3; }
