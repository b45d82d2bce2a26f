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

@test "what cannot work is refused by name" {
	refused() {
		run -1 warden key "${@:2}"
		output_has "$1"
	}
	refused 'private key' add bot /root/one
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
