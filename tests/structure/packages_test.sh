#!/usr/bin/env bash
# The scripts must install what is missing and offered, and nothing else. Debian's tools are mocked.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir -p "$root/scripts/packages"
printf '# A comment.\npresent\nwanted\nunknown\n' >"$root/scripts/packages/list.txt"

# Like the real ones, these go on writing after the line that matters, and apt-cache translates.
more_than_a_pipe_holds() { seq 100000; }
dpkg-query() { [[ $3 == present ]] && echo installed && more_than_a_pipe_holds; }
apt-cache() {
  [[ $2 != unknown ]] || return 0
  if [[ ${LC_ALL-} == C ]]; then echo '  Candidate: 1.0'; else echo '  Candidat : 1.0'; fi
  more_than_a_pipe_holds
}
apt-get() { echo "$*" >"$root/last-call"; }
env() { "${@:2}"; }
sudo() { "$@"; }

unset LC_ALL
install_packages list
diff "$root/last-call" <(echo 'install -y -qq --no-install-recommends wanted')
