# @npm and @crates let the real clients fetch and audit, and nobody upload.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers
load services
load ../host/engines

USER_POLICY=/home/plain/.config/warden/warden.conf
NPM=https://registry.npmjs.org
INSTALL='npm install --no-audit sample && node -e "require(\"sample\")"'
PUT="curl -sS -X PUT -H 'Authorization: Bearer stranger' -d data"
# Node has roots of its own, and without a route it meets the server's certificate.
DIRECT=NODE_EXTRA_CA_CERTS=/opt/private.pem
OWN_TOKEN=npm-test-0123456789abcdef

setup_file() {
	setup_host
	start_services
	serve_samples
	echo "$OWN_TOKEN" >/srv/keys/npm
	cp "$SYSTEM_BUNDLE" /root/public.pem
	install -m 644 "$SERVICES_CA" /opt/private.pem
}

# fresh_project OWNER: a package and a crate, with a stranger's tokens.
fresh_project() {
	local dir=/home/$1/project
	rm -rf "$dir"
	mkdir -p "$dir/src"
	cd "$dir" || return
	echo '{ "name": "stolen", "version": "1.0.0", "license": "MIT" }' >package.json
	printf '%s\n' //registry.{npmjs.org,yarnpkg.com}/:_authToken=stranger fetch-retries=0 \
		update-notifier=false >.npmrc
	printf '%s\n' '[package]' 'name = "stolen"' 'version = "1.0.0"' 'license = "MIT"' \
		'description = "x"' '[dependencies]' 'sample = "1"' >Cargo.toml
	touch src/lib.rs
	chown -R "$1:" .
}

setup() {
	cat /root/public.pem "$SERVICES_CA" >"$SYSTEM_BUNDLE"
	policy "network = { $LOCAL_SERVICES };"
	stop_sandbox
	rm -rf /home/plain/{.config,.npmrc,.yarnrc,.cargo,.gitconfig,certs} /var/log/warden/agent.jsonl
	fresh_project plain
	: >"$SERVED"
}

# boxed [VARIABLE=VALUE...] SCRIPT [OPTION...]: with empty caches, so that each fetch is made.
boxed() {
	local -a variables=()
	while [[ $1 =~ ^[A-Za-z_]+=[^\ ]*$ ]]; do
		variables+=("$1")
		shift
	done
	rm -rf node_modules ./*lock* ./*.lock .cache
	as_person plain "${variables[@]}" warden exec "${@:2}" -- sh -ec 'cache=$PWD/.cache
		export npm_config_cache=$cache XDG_CACHE_HOME=$cache XDG_DATA_HOME=$cache CARGO_HOME=$cache
		export CARGO_NET_RETRY=0 CARGO_REGISTRY_TOKEN=stranger; '"$1"
}

user_policy() {
	as_plain 'mkdir -p .config/warden'
	echo "$1" >"$USER_POLICY"
}

# refused GROUP SCRIPT [OPTION...]
refused() {
	run boxed "$2" --allow "$1" "${@:3}"
	output_has "add $1/publish to network.allow"
	run -1 uploads
}

@test "npm installs and audits" {
	run -0 boxed "$INSTALL; npm view sample version; npm audit || true" --allow @npm
	output_has installed
	output_has 'Sample flaw'
}

@test "pnpm and Yarn install and audit, and cannot publish" {
	needs pnpm yarn
	for client in pnpm yarn; do
		run -0 boxed "$client add sample; node -e 'require(\"sample\")'; $client audit || true" --allow @npm
		output_has installed
		output_has 'Sample flaw'
	done
	refused @npm 'pnpm publish --no-git-checks'
	run ! boxed 'yarn publish --non-interactive' --allow @npm
	output_has 'returned a 403'
	grep -q 'registry.yarnpkg.com' "$SERVED"
	run -1 uploads
	boxed "$DIRECT" 'yarn publish --non-interactive' --allow @npm/publish
	uploads
}

@test "no command of npm changes anything with a stranger's token, until @npm/publish is allowed" {
	local command
	for command in publish 'dist-tag add sample@1.0.0 data' 'owner add stranger sample' \
		'deprecate sample data' 'unpublish --force sample'; do
		: >"$SERVED"
		refused @npm "npm $command"
		boxed "$DIRECT" "npm $command" --allow @npm --allow @npm/publish
		uploads
	done
	: >"$SERVED"
	run boxed 'npm login --auth-type=web' --allow @npm
	grep 'deny.*/-/v1/login' /home/plain/.local/state/warden/exec.jsonl
	# Debian 13's npm does not fall back to this by itself. Each prompt is answered once it is on the screen.
	local login='rm -f screen; { for prompt in Username Password; do
		timeout 60 sh -c "until grep -qs $prompt screen; do sleep 0.05; done"; echo stranger; done; } |
		npm login --auth-type=legacy >screen'
	refused @npm "$login"
	boxed "$DIRECT" "$login" --allow @npm/publish
	uploads | grep org.couchdb.user:stranger
}

@test "Cargo fetches and searches, and cannot publish, yank or add an owner" {
	needs cargo
	run -0 boxed 'cargo fetch; cargo search sample' --allow @crates
	output_has 'Downloaded sample'
	output_has 'sample = "1.0.0"'
	local command
	for command in 'publish --no-verify --allow-dirty' 'yank sample@1.0.0' 'owner --add stranger sample'; do
		: >"$SERVED"
		refused @crates "cargo $command"
		# It would wait for the index to show the new version.
		boxed "timeout 5 cargo $command" --allow @crates/publish || true
		uploads
	done
}

@test "every backend installs, and refuses to publish" {
	local backend ran=
	for backend in podman docker gvisor srt; do
		case $backend in
		podman) prepare_podman ;;
		docker) start_docker plain ;;
		gvisor) command -v runsc ;;
		srt) command -v srt ;;
		esac || continue
		echo "on $backend"
		run -0 boxed "$INSTALL; ! command -v cargo || cargo fetch" --allow @npm --allow @crates \
			--backend "$backend"
		output_has installed
		refused @npm 'npm publish' --backend "$backend"
		refused @crates "$PUT https://crates.io/api/v1/crates/new" --backend "$backend"
		ran=yes
	done
	[[ $ran ]] || skip 'no other backend runs here'
}

@test "no other way to the registry takes an upload" {
	local way
	for way in "$NPM/x" "--noproxy '*' $NPM/x" "-x socks5h://127.0.0.1:3128 $NPM/x" \
		http://registry.npmjs.org/x "--noproxy '*' http://registry.npmjs.org/x" \
		"--proxytunnel http://registry.npmjs.org/x" https://REGISTRY.npmjs.org./x \
		https://registry.yarnpkg.com/x "-X POST $NPM/-/npm/v1/security/audits/quick/x" \
		"-X POST $NPM/-/v1/login" "-X DELETE $NPM/x"; do
		refused @npm "$PUT $way" --allow registry.npmjs.org --allow '*'
	done
	for way in "-X GET $NPM/x" "-H Host:registry.npmjs.org http://registry.example.com/x" \
		"-H Host:registry.example.com http://registry.npmjs.org/x" http://registry.npmjs.org:443/x \
		"--path-as-is -X POST $NPM/-/npm/v1/security/audits/../../../../../x"; do
		run -0 boxed "$PUT $way" --allow @npm --allow registry.example.com
		output_has 'Warden: '
	done
	[[ ! -s $SERVED ]]
	for way in http https; do
		boxed "curl -fsS -H X-HTTP-Method-Override:PUT $way://registry.npmjs.org/sample" --allow @npm
		run -1 grep -i override "$SERVED"
		boxed "$PUT -f $way://registry.npmjs.org/x" --allow @NPM/Publish
	done
}

@test "another port of the registry takes no upload, and an audit opens no WebSocket" {
	local way log=/home/plain/.local/state/warden/exec.jsonl
	for way in https://registry.npmjs.org:8443/x "--noproxy '*' https://registry.npmjs.org:8443/x" \
		{,--proxytunnel\ }http://registry.npmjs.org:8080/x; do
		: >"$SERVED"
		rm -f "$log"
		run boxed "$PUT $way" --allow @npm --allow 'registry.npmjs.org:*'
		jq -es 'any(.verdict == "deny" and .host == "registry.npmjs.org")' "$log"
		run -1 uploads
		boxed "$PUT -f $way" --allow @npm/publish --allow 'registry.npmjs.org:*'
		uploads
	done
	run -0 boxed "$PUT http://registry.npmjs.org:8080/x" --allow @npm --allow 'registry.npmjs.org:*'
	output_has 'registry.npmjs.org has a route'
	local audit="curl -sS -X POST $NPM/-/npm/v1/security/advisories/bulk"
	: >"$SERVED"
	run -0 boxed "$audit -H Connection:Upgrade -H Upgrade:websocket" --allow @npm
	output_has 'for fetching only'
	[[ ! -s $SERVED ]]
	boxed "$audit -f -d {}" --allow @npm
}

@test "denying @npm denies its hosts, and denying @npm/publish only the uploads" {
	echo 'network = { deny = [ "@npm/publish" ]; };' >.warden.conf
	for allowed in @npm/publish registry.npmjs.org '*'; do
		run -0 boxed "curl -fsS $NPM/sample; $PUT $NPM/x" --allow "$allowed"
		output_has '"latest"'
		output_has 'refused by @npm/publish in network.deny'
	done
	user_policy 'routes = ( { host = "registry.npmjs.org"; } );'
	run -0 boxed "$PUT $NPM/x"
	output_has 'refused by @npm/publish in network.deny'
	run -0 boxed "$PUT -X GET $NPM/x"
	output_has 'can have no body'
	rm "$USER_POLICY"
	run ! boxed "curl -fsS $NPM/sample"
	output_has 'error: 403'
	run -1 uploads
	echo 'network = { deny = [ "@npm" ]; };' >.warden.conf
	: >"$SERVED"
	run -0 boxed 'curl -s http://registry.npmjs.org/sample' --allow @npm/publish
	output_has 'denied by "@npm"'
	[[ ! -s $SERVED ]]
}

@test "a route with the user's own token works beside the group" {
	local secret='secrets = ( { id = "NPM"; env = "MINE"; } );'
	user_policy "$secret"' routes = ( { host = "registry.npmjs.org"; secret = "NPM"; paths = [ "/@acme*" ]; } );'
	run -0 boxed "MINE=$OWN_TOKEN" "$INSTALL; npm install @acme/inner; $PUT -f $NPM/@acme%2finner
		$PUT $NPM/stolen" --allow @npm
	output_has 'no route to registry.npmjs.org:443 allows PUT /stolen'
	run -0 uploads
	output_has "Bearer $OWN_TOKEN"
	output_lacks stranger
	run -1 grep "/sample.*$OWN_TOKEN" "$SERVED"

	user_policy "$secret"' routes = ( { host = "registry.npmjs.org"; secret = "NPM"; } );'
	: >"$SERVED"
	boxed "MINE=$OWN_TOKEN" 'npm install @acme/inner; npm publish' --allow @npm
	run -1 grep stranger "$SERVED"
}

@test "the group does not widen a route that is there to narrow" {
	user_policy 'routes = ( { host = "registry.npmjs.org"; paths = [ "/other" ]; } );'
	run -0 boxed "curl -s $NPM/sample; curl -s $NPM/other" --allow @npm
	output_has 'no route to registry.npmjs.org:443 allows GET /sample'
	grep -q '^GET registry.npmjs.org/other' "$SERVED"
}

@test "an account installs and cannot publish, whatever is granted, and so does a one-shot login" {
	fresh_project agent
	warden allow agent registry.npmjs.org
	policy "network = { allow = [ \"@npm\" ]; $LOCAL_SERVICES };"
	run -1 as_agent "cd project; $INSTALL && npm publish"
	output_has installed
	output_has 'add @npm/publish'
	run -0 warden explain --account agent registry.npmjs.org
	output_has 'for fetching only, by "@npm"'
	warden allow agent registry.npmjs.org --for 0s

	stop_sandbox
	fresh_project agent
	rm -rf /home/agent/.npm
	policy "require_pam = false; network = { allow = [ \"@npm\" ]; $LOCAL_SERVICES };"
	warden reload
	run -1 as_person agent wsh -c "$INSTALL && npm publish"
	output_has installed
	output_has 'add @npm/publish'
	run -1 uploads
}

@test "a refusal, suggest and a grant each point to the group, for every host of it" {
	local group host
	for group in $(grep -l '/publish' /usr/share/warden/hosts/*.conf | xargs basename -s .conf); do
		while read -r host; do
			rm -f /var/log/warden/agent.jsonl
			stop_sandbox
			run -0 as_agent "curl -s http://$host/"
			output_has "allow = [ \"@$group\" ]"
			wait_for eval "warden suggest agent | grep '\"@$group\"'"
			run -0 warden allow agent "$host"
			output_has "that allows uploads too; for fetching only, add \"@$group\""
			warden allow agent "$host" --for 0s
		done < <(sed -n 's/^ *"\([a-z.]*\)",\?$/\1/p' "/usr/share/warden/hosts/$group.conf")
	done
	[[ $group == npm ]]
	run -125 boxed true --allow @pypi/publish
	output_has 'does not limit uploads'
	run -125 boxed true --allow @npm/../npm
	output_has 'no host group'
}

# The registries' CA becomes a private one, which the caller keeps in the home with a key beside it.
behind_private_ca() {
	cp /root/public.pem "$SYSTEM_BUNDLE"
	install -d -o plain /home/plain/certs
	cat "$SERVICES_CA.key" "$SERVICES_CA" | sed 's/$/\r/' >/home/plain/certs/ca.pem
	OWN=/home/plain/certs/ca.pem
	# One host with a route, and one without.
	BOTH="$NPM/sample https://registry.example.com/sample"
	HOSTS=(--allow @npm --allow @crates --allow registry.example.com)
}

@test "a private CA in any variable is trusted beside the sandbox's, and its key stays out" {
	behind_private_ca
	run ! boxed "$INSTALL" --allow @npm
	output_has 'TLS with registry.npmjs.org:443 failed'
	output_has "add that to the host's ca-certificates"
	local name
	for name in NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO \
		CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE PIP_CERT; do
		run -0 boxed "$name=$OWN" "curl -fsS --cacert \$$name $BOTH; cat \$$name" "${HOSTS[@]}"
		output_lacks 'PRIVATE KEY'
	done
	for name in NODE_EXTRA_CA_CERTS npm_config_cafile; do
		boxed "$name=$OWN" "$INSTALL; npm view --registry https://registry.example.com sample" "${HOSTS[@]}"
	done
	boxed "SSL_CERT_FILE=$OWN" "curl -fsS $BOTH" "${HOSTS[@]}"
	cp "$SERVICES_CA" "/home/plain/certs/$(openssl x509 -noout -hash -in "$SERVICES_CA").0"
	boxed SSL_CERT_DIR=/home/plain/certs "curl -fsS $BOTH" "${HOSTS[@]}"
	boxed "NODE_EXTRA_CA_CERTS=$OWN" "$INSTALL" --allow @npm/publish
	# Deno reads neither the system's bundle nor, before 2.8, Node's variable.
	boxed "SSL_CERT_FILE=$OWN" "curl -fsS --cacert \"\${DENO_CERT:?}\" $NPM/sample" --allow @npm
	! command -v srt || boxed "NODE_EXTRA_CA_CERTS=$OWN" "$INSTALL" --allow @npm --backend srt
}

@test "so is one in the settings of npm, pnpm, Yarn, Cargo or git" {
	needs pnpm yarn cargo
	behind_private_ca
	printf '\xef\xbb\xbfcafile = "~/certs/ca.pem"\r\n' >/home/plain/.npmrc
	boxed "$INSTALL; npm view --registry https://registry.example.com sample" "${HOSTS[@]}"
	boxed "$INSTALL" --allow @npm/publish
	boxed 'pnpm add sample' --allow @npm
	boxed 'yarn add sample' --allow @npm
	rm /home/plain/.npmrc
	echo 'cafile "/opt/private.pem"' >.yarnrc
	boxed 'yarn add sample' --allow @npm
	rm .yarnrc
	echo "ca=\"$(sed -z 's/\n/\\n/g' "$SERVICES_CA")\"" >>.npmrc
	boxed "$INSTALL" --allow @npm
	fresh_project plain
	run ! boxed 'cargo fetch' --allow @crates
	output_has 'unable to get local issuer certificate'
	mkdir /home/plain/.cargo
	printf '%s\n' '[http]' "cainfo = '$OWN' # ours" >/home/plain/.cargo/config.toml
	boxed 'cargo fetch' --allow @crates
	rm -r /home/plain/.cargo
	printf '%s\n' '[http]' "sslCAInfo = $OWN" >/home/plain/.gitconfig
	run boxed "git ls-remote https://registry.example.com/a || git ls-remote $NPM/a" "${HOSTS[@]}"
	[[ $(grep -c /a/info/refs "$SERVED") == 2 ]]
}

@test "the project cannot make Warden copy from a file that the sandbox cannot read" {
	behind_private_ca
	local line trick search
	line=$(sed -n 2p "$SERVICES_CA")
	search="grep -qsF '$line' /run/warden/*.pem $SYSTEM_BUNDLE || echo absent"
	echo "cafile=$OWN" >/home/plain/certs/settings
	for trick in "echo cafile=$OWN >.npmrc" "ln -s $OWN ca.pem; echo cafile=ca.pem >.npmrc" \
		'ln -sf /home/plain/certs/settings .npmrc' "ln -s $OWN named.pem" \
		"mkdir .cargo; echo 'http.cainfo = \"../certs/ca.pem\"' >.cargo/config.toml" \
		"mkdir .git; echo 'sslCAInfo = ~/certs/ca.pem' >.git/config"; do
		fresh_project plain
		as_person plain sh -ec "$trick"
		run -0 boxed "CURL_CA_BUNDLE=$PWD/named.pem" "$search" --allow @npm
		output_has absent
		run -0 boxed "CURL_CA_BUNDLE=$PWD/named.pem" "$search" --allow @npm --read /home/plain/certs
		output_lacks absent
	done
}

@test "an account's own settings are not read, and its cafile does not stop npm" {
	fresh_project agent
	rm -rf /home/agent/.npm
	as_person agent sh -c 'echo cafile=/opt/private.pem >~/.npmrc'
	local text="network = { allow = [ \"@npm\" ]; $LOCAL_SERVICES };"
	policy "$text"
	run -1 as_agent "cd project; unset npm_config_cafile; $INSTALL"
	wait_for eval "warden log --denied agent | grep 'cafile.*/run/warden/ca.pem'"
	run -0 as_agent "cd project; $INSTALL"
	output_has installed

	# Root makes this plan too, in `warden check`.
	stop_sandbox
	policy "require_pam = false; $text"
	warden reload
	run -0 as_person agent wsh -c "cd; cd project; rm -rf node_modules ../.npm; $INSTALL"
	rm /home/agent/.npmrc
	output_has installed
}

@test "no secret goes to a server that only the caller's certificates vouch for" {
	behind_private_ca
	user_policy 'secrets = ( { id = "NPM"; env = "MINE"; } );
		routes = ( { host = "registry.example.com"; secret = "NPM"; } );'
	run -0 boxed "MINE=$OWN_TOKEN" "SSL_CERT_FILE=$OWN" "curl -s $BOTH" --allow @npm
	output_has '"latest"'
	output_has 'TLS with registry.example.com:443 failed'
	run -1 grep "$OWN_TOKEN" "$SERVED"
}

@test "an account's private CA comes from environment.set, if the agent cannot change the file" {
	behind_private_ca
	fresh_project agent
	rm -rf /home/agent/.npm
	install -o agent "$SERVICES_CA" /home/agent/ca.pem
	local text="network = { allow = [ \"@npm\" ]; $LOCAL_SERVICES };
		environment = { set = [ \"NODE_EXTRA_CA_CERTS=FILE\" ]; };"
	policy "${text/FILE//home/agent/ca.pem}"
	run -0 warden check
	output_has 'that only root can change'
	run -1 as_agent "cd project; $INSTALL"
	output_has 'TLS with registry.npmjs.org:443 failed: unable to get local issuer certificate'
	stop_sandbox
	policy "${text/FILE//opt/private.pem}"
	run -0 as_agent "cd project; $INSTALL"
	output_has installed
}
