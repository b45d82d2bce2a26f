#!/usr/bin/env bats
# warden key.

load helpers

setup_file() {
	setup_host
	warden add bot
	start_sshd
	for name in one two; do
		ssh-keygen -q -t ed25519 -N '' -C "$name" -f "/root/$name"
	done
}

setup() {
	rm -rf /etc/warden/keys/bot /home/bot/.ssh/authorized_keys
	: >/var/log/warden/bot.jsonl
	one=$(ssh-keygen -lf /root/one.pub | cut -d ' ' -f 2)
}

login() {
	ssh -o IdentitiesOnly=yes -i "/root/$1" bot@localhost true
}

@test "an added key logs in until it is removed, and the other stays" {
	run ! login one
	output_has 'Permission denied (publickey'
	warden key add bot /root/one.pub
	warden key add bot - </root/two.pub
	login one
	run -0 warden key list bot
	output_is "$(ssh-keygen -lf /root/one.pub && ssh-keygen -lf /root/two.pub)"
	warden key remove bot "$one"
	run ! login one
	output_has 'Permission denied (publickey'
	login two
	warden key remove bot /root/two.pub
	run ! login two
	output_has 'Permission denied (publickey'
	run -0 warden key list bot
	output_is ''
}

@test "each change is in the audit log, and nothing else is" {
	warden add bot --key /root/one.pub
	warden key add bot /root/one.pub
	warden key list bot
	warden key remove bot "${one#SHA256:}"
	run -1 warden key remove bot "$one"
	output_has 'no such key'
	run -0 jq -r 'select(.event == "admin") | .action + " " + .fingerprint' /var/log/warden/bot.jsonl
	output_is "key-add $one"$'\n'"key-remove $one"
}

@test "remove takes every line of a key, whatever its options, and keeps other lines" {
	printf '%s\n' '# by hand' "restrict $(</root/one.pub)" 'not a key' "$(</root/one.pub) again" >/etc/warden/keys/bot
	run -0 warden key remove bot /root/one.pub
	output_has '2 keys'
	[[ $(</etc/warden/keys/bot) == $'# by hand\nnot a key' ]]
}

@test "a key in the account's own file is listed as text, and removal says that it stays" {
	mkdir -p /home/bot/.ssh
	echo "$(</root/one.pub)"$'\e[2J' >/home/bot/.ssh/authorized_keys
	run -0 warden key list bot
	output_has "$one"
	output_has /home/bot/.ssh/authorized_keys
	output_lacks $'\e'
	warden key add bot /root/one.pub
	run -1 warden key remove bot "$one"
	output_has 'can still log in'
	ln -sf /root/two.pub /home/bot/.ssh/authorized_keys
	run -1 warden key list bot
	output_lacks SHA256
}

@test "changes at the same time are all kept" {
	for n in 1 2 3 4 5 6; do
		ssh-keygen -q -t ed25519 -N '' -f "$BATS_TEST_TMPDIR/$n"
	done
	printf '%s\n' "$BATS_TEST_TMPDIR"/*.pub | xargs -P 6 -n 1 warden key add bot
	[[ $(warden key list bot | wc -l) == 6 ]]
}

# agrees VERDICT KEY LINE: sshd and `warden key add` both accept LINE, or both refuse it.
agrees() {
	local by_sshd=refuses by_warden=refuses offer=()
	# OpenSSH 10 has no DSA, and refuses this option.
	[[ $2 != dsa ]] || offer=(-o PubkeyAcceptedAlgorithms=+ssh-dss)
	echo "$3" >/etc/warden/keys/bot
	ssh -o IdentitiesOnly=yes "${offer[@]}" -i "/root/$2" bot@localhost true && by_sshd=accepts
	rm /etc/warden/keys/bot
	run warden key add bot - <<<"$3"
	[[ ! -e /etc/warden/keys/bot ]] || by_warden=accepts
	echo "sshd $by_sshd and Warden $by_warden: $3"
	[[ $by_sshd == "$1" && $by_warden == "$1" ]]
	[[ $1 == accepts ]] || output_matches '^warden: -:1: '
}

@test "a key's options are refused just where sshd would refuse them" {
	local options
	for options in restrict,PTY no-pty,no-X11-forwarding,no-touch-required 'restrict,' \
		'command="echo \"a, b\" AAAA"' 'from="127.0.0.0/8,::1,!10.0.0.1"' 'environment="A_1=b c"' \
		'expiry-time="29990101"' 'expiry-time="299901011200Z"' 'tunnel="0"' \
		'permitopen="[::1]:80",permitopen="a:*",permitlisten="8080"'; do
		agrees accepts one "$options $(</root/one.pub)"
	done
	for options in - '*' 1. '>' '$' key: example.com 'restrict pty' 'restrict, pty' no-restrict restricted \
		command=true 'command="a"b' 'command="a",command="b"' 'pty="yes"' 'principals="bot"' \
		'expiry-time="20200101"' 'expiry-time="2999-01-01"' 'expiry-time="29991301"' 'environment="A"' \
		'from=""' 'from="!10.0.0.1"' 'from="127.0.0.1/8,::1/0"' 'permitopen="a"' 'permitopen="a:0"' \
		'permitlisten="a"' 'tunnel="x"'; do
		agrees refuses one "$options $(</root/one.pub)"
	done
}

@test "so is a kind of key that this sshd does not take" {
	ssh-keygen -q -t rsa -b 2048 -N '' -f /root/rsa
	ssh-keygen -q -t ecdsa -N '' -f /root/ecdsa
	agrees accepts rsa "$(</root/rsa.pub)"
	agrees accepts ecdsa "$(</root/ecdsa.pub)"
	ssh-keygen -q -s /root/two -I id -n bot /root/ecdsa.pub
	agrees refuses ecdsa "$(</root/ecdsa-cert.pub)"
	agrees accepts ecdsa "cert-authority,principals=\"bot\" $(</root/two.pub)"
	if ssh-keygen -q -t dsa -N '' -f /root/dsa; then
		agrees refuses dsa "$(</root/dsa.pub)"
	fi
	start_sshd -o RequiredRSASize=3072 -o 'PubkeyAcceptedAlgorithms=-ecdsa*'
	agrees refuses rsa "$(</root/rsa.pub)"
	agrees refuses ecdsa "$(</root/ecdsa.pub)"
	start_sshd
}

@test "a line that cannot log in can still be removed by its file" {
	echo "- $(</root/one.pub)" | tee /etc/warden/keys/bot >/root/listed
	warden key remove bot /root/listed
	[[ ! -e /etc/warden/keys/bot ]]
}

@test "a key file with CR line ends is read" {
	printf '# mine\r%s\r' "$(</root/one.pub)" | warden key add bot -
	cmp /root/one.pub /etc/warden/keys/bot
	warden key remove bot /root/one.pub
}

@test "what cannot work is refused by name" {
	refused() {
		run -1 warden key "${@:2}"
		output_has "$1"
	}
	refused 'private key' add bot /root/one
	refused ':1: it is not a public key: it is in quotes' add bot - <<<"'$(</root/one.pub)'"
	refused 'it has a no-break space' add bot - < <(sed 's/ /\xc2\xa0/' /root/one.pub)
	refused 'cut short, or wrapped; put each key on one line' add bot - < <(fold -w 50 /root/one.pub)
	refused 'not a confined account' add plain /root/one.pub
	refused 'no account' list nobody-here
	refused 'not a usable account name' list ../bot
	refused 'warden add agent' add agent /root/one.pub
	refused 'whole fingerprint' remove bot "${one:0:20}"
	[[ -z $(ls /etc/warden/keys) ]]
	run -2 warden key
	run -2 warden key add bot
	run -2 warden key rotate bot
}
