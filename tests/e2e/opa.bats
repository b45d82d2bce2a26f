#!/usr/bin/env bats
# The real OPA, where it is installed, serves the sample policy. A stand-in that follows its data API
# records the input, and gives the answers that a sound server would not.

load helpers
load network

QUESTIONS=/var/log/opa-questions
ALLOW='allow = [ "*.example.com", "*.example.com:7000" ]; allow_addresses = [ "127.0.0.2" ];'

setup_file() {
	setup_host
	start_servers
	background python3 "$NETWORK_TOOLS/opa.py" 8182
	wait_for listening 127.0.0.1:8182
}

# use_opa SETTINGS [NETWORK-SETTINGS]
use_opa() {
	use_network ''
	policy "opa = { $1 }; network = { ${2:-$ALLOW} };"
	: >"$QUESTIONS"
}

use_stand_in() {
	use_opa 'url = "http://127.0.0.1:8182";' "$@"
}

@test "the real OPA decides by the sample policy, from a bundle" {
	needs opa
	mkdir -p /srv/policy/fleet
	cp /usr/share/warden/opa/warden.rego /srv/policy
	echo '{"blocked_hosts": ["b.example.com"], "suspended_accounts": ["plain"]}' \
		>/srv/policy/fleet/data.json
	opa check --strict /srv/policy
	opa build -b /srv/policy -o /srv/www/warden.tar.gz
	cat >/root/opa.yaml <<-'EOF'
		services: { fleet: { url: "http://127.0.0.2" } }
		bundles: { warden: { service: fleet, resource: warden.tar.gz } }
	EOF
	background opa run --server --disable-telemetry --addr 127.0.0.1:8181 --config-file /root/opa.yaml
	local server=$!
	wait_for curl -fs 'http://127.0.0.1:8181/health?bundles'

	use_opa 'url = "http://localhost:8181/";'
	run -0 as_agent 'curl -fs http://a.example.com/ https://a.example.com/'
	: >"$SERVED"
	for request in http://b.example.com/ http://x.b.example.com/ '-X DELETE http://a.example.com/' \
		http://a.example.com/x/%41dmin/ http://a.example.com/%zz \
		"http://a.example.com/$(printf 'x%.0s' {1..400})/admin"; do
		run -0 as_agent "curl -s $request"
		output_has 'its decision is false'
	done
	run ! as_agent 'curl -sS https://b.example.com/'
	output_has 403
	run -0 as_plain 'warden exec -- curl -s http://a.example.com/'
	output_has 'its decision is false'
	nothing_was_served

	use_opa 'url = "http://127.0.0.1:8181"; decision = "warden/authz/nothing";'
	run -0 as_agent 'curl -s http://a.example.com/'
	output_has 'its decision is undefined'
	kill "$server"
}

@test "the input names the account, the host and the request, and no query or header" {
	use_opa 'url = "127.0.0.1:8182"; decision = "/my/rule";'
	as_agent "curl -fs -H 'Authorization: token' 'http://a.example.com/headers?key=token'"
	as_agent 'curl -fs https://A.example.com./ -k'
	run -0 cat "$QUESTIONS"
	output_is '/v1/data/my/rule {"input": {"account": "agent", "host": "a.example.com", "method": "GET", "path": "/headers", "port": 80, "via": "http"}}
/v1/data/my/rule {"input": {"account": "agent", "host": "a.example.com", "port": 443, "via": "connect"}}'
}

@test "every way out is put to OPA, and each request of a kept connection" {
	use_stand_in
	for way in direct connect socks; do
		run -0 as_agent "$WIRE count $way a.example.com"
		output_is 'ready got 3000000'
	done
	: >"$SERVED"
	for way in direct connect; do
		run ! as_agent "$WIRE count $way false.example.com"
		output_matches 'Connection reset|Broken pipe|AssertionError'
	done
	run -0 as_agent "$WIRE socks false.example.com 7000"
	output_is 2
	nothing_was_served
	audited '.reason == "opa" and .verdict == "deny" and .via == "socks"'
	: >"$QUESTIONS"
	run -0 as_agent 'curl -fs http://a.example.com/port http://a.example.com/port'
	[[ ${lines[0]} == "${lines[1]}" && $(wc -l <"$QUESTIONS") == 2 ]]
}

@test "a second name inside a connection is put to OPA too" {
	use_stand_in
	run -0 as_agent 'curl -fs --connect-to ::a.example.com: https://b.example.com/'
	run -35 as_agent 'curl -fs --connect-to ::a.example.com: https://false.example.com/'
	run -0 as_agent 'curl -s -H "Host: false.example.com" http://a.example.com/'
	output_has 'OPA does not allow false.example.com:80'
	run -1 grep false "$SERVED"
}

@test "a routed request is put to OPA, also after a grant has changed" {
	use_stand_in
	echo 'routes = ( { host = "a.example.com"; methods = [ "GET" ]; } );' >>/etc/warden.conf
	keep_sandbox
	warden deny agent b.example.com
	warden deny agent b.example.com --for 0s
	as_agent 'curl -fsS https://a.example.com/headers?key=token'
	grep -F '"method": "GET", "path": "/headers", "port": 443' "$QUESTIONS"
}

@test "anything but a clear true denies" {
	use_stand_in
	while read -r name expected; do
		run -0 as_agent "curl -si http://$name.example.com/ </dev/null"
		output_has "403 Warden: OPA does not allow $name.example.com:80: $expected"
	done <<-'EOF'
		false its decision is false
		undefined its decision is undefined
		text its decision is neither
		error it answered with the status 500
		huge its answer is over
		silent it did not answer within 5 seconds
	EOF
	nothing_was_served
	run -1 grep example.com "$QUERIES"
	use_opa 'url = "http://127.0.0.1:8183";'
	run -0 as_agent 'curl -s http://a.example.com/'
	output_has 'it cannot be reached'
	nothing_was_served
}

@test "OPA cannot allow what policy does not, and is asked about a grant" {
	use_stand_in 'allow_addresses = [ "127.0.0.2" ];'
	run -22 as_agent 'curl -fs http://a.example.com/'
	[[ ! -s $QUESTIONS ]]
	warden allow agent '*.example.com'
	run -0 as_agent 'curl -fs http://a.example.com/'
	run -22 as_agent 'curl -fs http://false.example.com/'
	run -0 warden explain --account agent a.example.com
	output_has 'if OPA at 127.0.0.1:8182 agrees'
	warden allow agent '*.example.com' --for 0s
}

@test "faulty settings are refused with their line" {
	while IFS='|' read -r settings expected; do
		policy "$settings"
		run -1 warden check
		output_has '/etc/warden.conf:1: '
		output_has "$expected"
	done <<-'EOF'
		opa = { url = "http://opa.example.com:8181"; };|on loopback
		opa = { url = "https://127.0.0.1:8181"; };|plain HTTP
		opa = { url = "http://127.0.0.1:8181/v1/data"; };|no path
		opa = { url = "127.0.0.1:8181"; decision = "data.warden.allow"; };|warden/authz/allow
		opa = { decision = "warden/authz/allow"; };|set opa.url
		opa = { url = "127.0.0.1:8181"; }; network = { host_ports = [ 8181 ]; };|is OPA's
	EOF
	policy 'opa = { url = ""; decision = "warden/authz/allow"; };'
	warden check
}
