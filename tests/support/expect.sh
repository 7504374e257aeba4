# shellcheck shell=bash
# For tests that run commands as a user would. They work in a temporary folder, and a failed
# expectation ends them.
set -euo pipefail
export LC_ALL=C
unset DEBUGINFOD_URLS
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

failed() {
  printf '%s:%s: %s\n--- its output:\n%s\n' "$0" "${BASH_LINENO[-2]}" "$1" "$output" >&2
  exit 1
}

needs() {
  type "$@" >/dev/null || exit 77
}

# exits STATUS COMMAND...: runs it, and keeps its standard output and error for the checks below.
exits() {
  local expected=$1 status=0
  shift
  output=$("$@" 2>&1) || status=$?
  ((status == expected)) || failed "status $status instead of $expected from: $*"
}

prints() { grep -qE -- "$1" <<<"$output" || failed "no line matches: $1"; }
never_prints() { ! grep -qE -- "$1" <<<"$output" || failed "a line matches: $1"; }
prints_only() { [[ $output == "$1" ]] || failed "the output is not: $1"; }
