# For the tests of routes: load helpers and network first.
#
# api.example.com, git.example.com and api.example.org are api.py at 127.0.0.4, which demands the
# keys in /srv/keys and whose certificate lacks the last name. Nobody trusts rogue.example.com.
# shellcheck shell=bash disable=SC2034

ROUTE_TOOLS=$(dirname "${BASH_SOURCE[0]}")/routes
CLIENT="python3 $ROUTE_TOOLS/client.py"
API=https://api.example.com
API_KEY=sk-test-0123456789abcdefghij
FORGE_KEY=forge-9876543210zyxwvu
SECRETS=/etc/warden/secrets
API_ROUTE='{ host = "api.example.com"; secret = "API"; header = "x-api-key";
	placeholder = "ANTHROPIC_API_KEY"; methods = [ "get", "POST" ]; paths = [ "/v1/*", "/simple/*" ]; }'
FORGE_ROUTE='{ host = "git.example.com"; secret = "FORGE"; basic_user = "git"; }'

start_api() {
	start_servers
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=rogue \
		-addext 'subjectAltName=DNS:rogue.example.com' -keyout - >/root/rogue.pem 2>/dev/null
	printf '%s\n' '127.0.0.4 api.example.com git.example.com api.example.org' \
		'127.0.0.5 rogue.example.com' >>/etc/hosts
	background python3 "$ROUTE_TOOLS/api.py" /root/test.pem 127.0.0.4
	background python3 "$ROUTE_TOOLS/api.py" /root/rogue.pem 127.0.0.5
	wait_for listening 127.0.0.4:443
	wait_for listening 127.0.0.5:443
}

# set_key NAME VALUE: for the server and for Warden.
set_key() {
	install -d -m 700 /srv/keys "$SECRETS"
	rm -f "$SECRETS/$1"
	install -m 600 /dev/stdin "$SECRETS/$1" <<<"$2"
	echo "$2" >"/srv/keys/$1"
}

# write_routes ROUTES [NETWORK-SETTINGS [SOURCE-OF-API]]
write_routes() {
	policy "network = { allow_addresses = [ \"127.0.0.0/8\" ]; ${2-} };
		secrets = ( { id = \"API\"; ${3:-file = \"$SECRETS/api\";} },
			{ id = \"FORGE\"; file = \"$SECRETS/forge\"; } );
		routes = ( $1 );"
}

# The same for a fresh sandbox, with the usual keys and empty logs.
use_routes() {
	stop_sandbox
	set_key api "$API_KEY"
	set_key forge "$FORGE_KEY"
	write_routes "$@"
	rm -f "$AUDIT"*
	: >"$SERVED"
}

key_is_sent() {
	[[ $(as_agent "curl -fsS $* $API/v1/") == 'right key' ]]
}

# refused STATUS CURL-ARGUMENTS: the proxy answers, and the server sees nothing.
refused() {
	: >"$SERVED"
	run as_agent "curl -si --path-as-is ${*:2}"
	output_has " $1 Warden"
	nothing_was_served
}
