#!/usr/bin/env bats
# What Warden does around sandbox-exec, with a stand-in for it that confines nothing.
# shellcheck disable=SC2016 # the command's shell expands these

load helpers
load files

setup_file() {
	make_account plain /bin/bash
	tree plain /srv/{project,conformance,www}/
	echo served >/srv/www/file
	background python3 -m http.server -b 127.0.0.1 -d /srv/www 8000
	wait_for listening 8000
}

setup() {
	policy ''
	stand_in 'env >/srv/project/wrapper.env; cp "$2" /srv/project/wrapper.sb; echo "$4" >/srv/project/wrapper.proxy
		shift 8; exec "$@"'
	cd /srv/project || return
}

stand_in() {
	printf '#!/bin/sh\n%s\n' "$1" >/usr/bin/sandbox-exec
	chmod 755 /usr/bin/sandbox-exec
}

staged() {
	dev staged-exec exec --backend seatbelt "$@"
}

@test "the conformance suite's cases about a command's life pass" {
	mkdir /opt/stand-in
	ln -s /usr/local/bin/staged-exec /opt/stand-in/warden
	stand_in 'shift 8; exec "$@"'
	run --separate-stderr dev env PATH="/opt/stand-in:$PATH" WARDEN_BACKEND=seatbelt \
		WARDEN_DIRECTORY=/srv/conformance WARDEN_PATIENCE=30 \
		"$BATS_TEST_DIRNAME/../conformance/run"
	for case in 'Arguments and standard streams' 'Exit codes' Signals 'A terminal' \
		'Nothing is left behind' 'No process outlives a killed `warden`'; do
		output_has "$case"$'\t'enforced
	done
}

@test "the wrapper gets the profile and the proxy's port, and none of the command's variables" {
	policy 'environment = { set = [ "NOTE=sesame" ]; };'
	PLAIN=caller run -0 staged -- sh -c 'echo "$NOTE $PLAIN localhost:${http_proxy##*:}"'
	output_is "sesame caller $(cut -d= -f2 wrapper.proxy)"
	grep -qF '(subpath "/srv/project")' wrapper.sb
	run -1 grep -E 'sesame|caller|proxy' wrapper.env
}

@test "the proxy serves only a client that has the token" {
	policy 'network = { allow = [ "127.0.0.1:8000" ]; allow_addresses = [ "127.0.0.1/32" ]; };'
	run -0 staged -- sh -c 'right=${http_proxy#http://} bare=${http_proxy#*@}
		for way in "-x http" "-p -x http" "-x socks5h"; do
			for at in "$right" "$bare" "warden:wrong@$bare" "warden:@$bare"; do
				curl -fs --noproxy "" $way://$at http://127.0.0.1:8000/file || echo no
			done | xargs
		done'
	output_is $'served no no no\nserved no no no\nserved no no no'
}

@test "a route's client trusts the staged CA, and no file of the stage holds the secret" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=route \
		-addext subjectAltName=DNS:localhost -keyout - >/srv/route.pem 2>/dev/null
	openssl x509 -in /srv/route.pem >>/etc/ssl/certs/ca-certificates.crt
	background openssl s_server -accept 127.0.0.1:8443 -cert /srv/route.pem -www
	wait_for listening 8443
	policy 'network = { allow_addresses = [ "127.0.0.1/32" ]; };
		secrets = ( { id = "KEY"; env = "THE_SOURCE"; } );
		routes = ( { host = "localhost:8443"; secret = "KEY"; } );'
	THE_SOURCE=open-sesame run -0 staged -- sh -c 'get() { curl -so /dev/null --noproxy "" "$@" https://localhost:8443/; echo $?; }
		get; get --cacert /srv/route.pem; env | cat - "$TMPDIR"/../files/* | grep -c open-sesame || :'
	output_is $'0\n60\n0'
}

@test "a wrapper that fails, or is missing, is Warden's own failure" {
	stand_in 'echo "sandbox-exec: unbound variable" >&2; exit 65'
	run -125 staged -- touch ran
	output_has 'unbound variable'
	output_has 'did not start the command'
	rm /usr/bin/sandbox-exec
	run -125 staged -- touch ran
	output_has 'needs /usr/bin/sandbox-exec'
	[[ ! -e ran ]]
}

@test "the stage and the command's process group end with it, and no link is followed" {
	mkdir kept && touch kept/file && chown -R plain: kept
	run -65 staged -- sh -c 'sleep 600 >/dev/null 2>&1 & echo $! "$TMPDIR"; cd "$TMPDIR"
		mkdir -p a/b; ln -s /srv/project/kept a/b/link; chmod 0 a/b a; exit 65'
	read -r pid temporary <<<"$output"
	[[ $temporary == /tmp/warden-*/tmp && ! -e ${temporary%/tmp} && -e kept/file ]]
	wait_for test ! -e "/proc/$pid/exe"
}

@test "a variable and a file like a stage's do not fool warden inside" {
	dev sh -c 'mkdir -p /tmp/warden-0123456789ab/files; : >/tmp/warden-0123456789ab/files/session'
	export WARDEN_SESSION=/tmp/warden-0123456789ab/files/session
	run -1 dev setpriv --no-new-privs warden inside
	mount --bind -o ro /tmp/warden-0123456789ab{,}
	run -1 dev warden inside
	run -0 dev setpriv --no-new-privs warden inside
	umount /tmp/warden-0123456789ab
}
