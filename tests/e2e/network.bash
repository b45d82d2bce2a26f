# For the network's tests: `load helpers`, then `load network`.
#
# The test resolver puts every name under example.com at 127.0.0.2, except inner (127.0.0.3), v6
# (::1) and own (a public address that the private host puts on its loopback). At each, server.py
# has HTTP, HTTPS, and on port 7000 a server that counts bytes.
# shellcheck shell=bash disable=SC2034

NETWORK_TOOLS=$(dirname "${BASH_SOURCE[0]}")/network
WIRE="python3 $NETWORK_TOOLS/wire.py"
CERTIFICATE=/usr/local/share/test.crt
SERVED=/var/log/served
QUERIES=/var/log/queries
AUDIT=/var/log/warden/agent.jsonl
LITERAL=203.0.113.7
LITERAL_V6=2001:db8::7
OWN=11.0.0.7
NO_VARIABLES='unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY'

# start_resolver ADDRESS [DNSMASQ-OPTION...]
start_resolver() {
	background dnsmasq -k -C /dev/null --no-resolv --no-hosts --pid-file= -u root -g root \
		--bind-interfaces --listen-address "$1" --log-queries --log-facility "$QUERIES" \
		--local=/#/ "${@:2}"
	wait_for listening "$1:53"
}

start_servers() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext 'subjectAltName=DNS:*.example.com' -keyout /root/test.key -out "$CERTIFICATE" \
		2>/dev/null
	cat /root/test.key "$CERTIFICATE" >/root/test.pem
	cat "$CERTIFICATE" >>/etc/ssl/certs/ca-certificates.crt
	ip address add "$LITERAL" dev lo
	ip address add "$OWN" dev lo
	ip address add "$LITERAL_V6" dev lo nodad
	mkdir -p /srv/www
	ADDRESSES="127.0.0.3 ::1 $LITERAL $LITERAL_V6 $OWN 127.0.0.2" \
		background python3 "$NETWORK_TOOLS/server.py" /root/test.pem /srv/www
	start_resolver 127.0.0.1 --address=/example.com/127.0.0.2 \
		--address=/inner.example.com/127.0.0.3 --host-record=v6.example.com,::1 \
		--local=/v6.example.com/ \
		--address="/own.example.com/$OWN" --address=/gone.example.com/
	wait_for listening 127.0.0.2:80
}

# write_network SETTINGS: a policy with SETTINGS under `network`, in which 127.0.0.2 may be dialled
# unless they say otherwise.
write_network() {
	local addresses='allow_addresses = [ "127.0.0.2/32" ];'
	[[ $1 != *allow_addresses* ]] || addresses=
	policy "network = { $1 $addresses };"
}

# use_network SETTINGS: the same for a fresh sandbox, with empty logs.
use_network() {
	stop_sandbox
	write_network "$1"
	rm -f "$AUDIT"*
	: >"$SERVED"
	: >"$QUERIES"
}

# Keeps the agent's sandbox, and so its proxy, standing.
keep_sandbox() {
	as_agent 'setsid sleep 600 </dev/null >/dev/null 2>&1 3>&- &'
}

proxy_pid() {
	pgrep -u warden-proxy -x warden-proxy
}

nothing_was_served() {
	[[ ! -s $SERVED ]] || { cat "$SERVED" && false; }
}

# audited JQ-CONDITION: waits for a record of the agent's that meets it.
audited() {
	wait_for jq -es "any($1)" "$AUDIT" || { cat "$AUDIT" && false; }
}

# status_of REQUEST: sends it to the proxy, and prints the status of each response.
status_of() {
	as_agent "$WIRE send '$1'" | sed -n 's|^HTTP/1.. \([0-9]*\) .*|\1|p' | xargs
}
