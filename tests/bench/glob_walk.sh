#!/bin/bash
# Times the walk for fifteen ** globs over 100,000 files against find, interleaved.
# Run: sudo ./bootstrap shell tests/bench/glob_walk.sh
set -euo pipefail

tree=$(mktemp -d)
cd "$tree"
mkdir -p d{1..50}/e{1..100}
for dir in d*; do
	touch "$dir"/e{1..100}/file{1..20}.txt
done
touch d{1..50}/e1/.env
globs=()
for name in .env '.env.*' '*.pem' '*.key' '*.p12' '*.pfx' '*.jks' 'id_rsa*' 'id_ed25519*' .netrc \
	.npmrc .pypirc 'credentials*' 'secrets.*' '*.tfstate'; do
	globs+=(--hide "**/$name")
done

microseconds() {
	local start=${EPOCHREALTIME/./}
	"$@" >/dev/null
	echo $((${EPOCHREALTIME/./} - start))
}

median() {
	printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

finds=() plans=() empty=()
for _ in {1..21}; do
	finds+=("$(microseconds find . -name .env)")
	plans+=("$(microseconds warden exec --dry-run "${globs[@]}")")
	empty+=("$(microseconds warden exec --dry-run)")
done
awk -v find="$(median "${finds[@]}")" -v plan="$(median "${plans[@]}")" \
	-v empty="$(median "${empty[@]}")" 'BEGIN {
	printf "find: %.1f ms\nthe plan with 15 globs: %.1f ms (%.2f of find)\nwithout them: %.1f ms\n",
		find / 1000, plan / 1000, plan / find, empty / 1000 }'
rm -rf "$tree"
