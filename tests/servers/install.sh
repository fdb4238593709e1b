#!/usr/bin/env bash
# Installs the named programs where they are missing; with no names, all that the tests run.
# It uses the system's packages first (apt or Homebrew), then conda-forge, into .cache/programs.
set -euo pipefail
cd "$(dirname "$0")/../.."
programs=$PWD/.cache/programs
PATH=$programs/bin:$PATH

#                   Debian                Homebrew        conda-forge
packages='
java                default-jre-headless  openjdk         openjdk
mvn                 maven                 maven           maven
redis-server        redis-server          redis           redis-server
prometheus          prometheus            prometheus      prometheus
promtool            prometheus            prometheus      prometheus
bogofilter          bogofilter            bogofilter      -
npm                 npm                   node            nodejs
chromium            chromium              -               -
helm                -                     helm            kubernetes-helm
docker-compose      -                     docker-compose  docker-compose
'

has() { command -v "$1" > /dev/null; }

works() {
  case $1 in
    java) java --version 2> /dev/null | awk 'NR == 1 { new = $2 + 0 >= 17 } END { exit !new }' ;;
    docker-compose) docker compose version &> /dev/null || has docker-compose ;;
    *) has "$1" ;;
  esac
}

# Prints the packages, from the given column of the table, of the programs still missing.
missing() {
  for name in "${wanted[@]}"; do
    works "$name" || awk -v name="$name" -v column="$1" \
      '$1 == name && $column != "-" { print $column }' <<< "$packages"
  done | sort -u
}

from_apt() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ $EUID == 0 ]] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -qq --no-install-recommends "$@" > /dev/null
}

from_conda_forge() {
  local client verb=create
  client=$(command -v micromamba || command -v mamba || command -v conda) || return
  [[ -d $programs/conda-meta ]] && verb=install
  "$client" "$verb" --yes --quiet --prefix "$programs" --override-channels -c conda-forge "$@"
}

# A source that fails leaves its programs to the next one.
try() {
  local found
  found=$(missing "$1")
  shift
  # shellcheck disable=SC2086
  [[ -z $found ]] || { echo "Installing" $found >&2 && "$@" $found; } || true
}

wanted=("$@")
[[ $# -gt 0 ]] || wanted=(java mvn redis-server prometheus promtool chromium helm docker-compose)

if has apt-get; then try 2 from_apt; fi
if has brew; then try 3 brew install; fi
try 4 from_conda_forge

for name in $(missing 1); do
  if [[ $name == chromium ]]; then
    .venv/bin/playwright install chromium
  else
    echo "Could not install $name. Put it, or micromamba, on the PATH and try again." >&2
    exit 1
  fi
done
