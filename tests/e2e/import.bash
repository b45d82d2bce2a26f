# For the tests of `warden import`: `load helpers`, `load files`, then `load import`.
# shellcheck shell=bash disable=SC2154 # bats sets output and status

SETTINGS=/home/plain/settings.json
IMPORTED=/home/plain/imported.conf
NOTES=/home/plain/notes

# imports SETTINGS [OPTION...]: imports them as "plain", in the current directory.
imports() {
	printf '%s\n' "$1" >"$SETTINGS"
	dev warden import "${@:2}" "$SETTINGS" >"$IMPORTED" 2>"$NOTES" || { cat "$NOTES" && false; }
	cat "$IMPORTED"
	[[ $* == *--relative* ]] || warden check "$IMPORTED"
}

# imported COMMAND...: runs COMMAND under that policy, without its warnings.
imported() {
	dev warden exec --config "$IMPORTED" -- "$@" 2>>/var/log/background
}

# imported_can EXPECTED PATH...
imported_can() {
	run -0 imported can "${@:2}"
	output_is "$1"
}

# noted TEXT: it is on standard error, and in a comment of the policy.
noted() {
	grep -qF -- "warden: $1" "$NOTES" && grep -qF -- "# $1" "$IMPORTED"
}
