#!/usr/bin/env bats
# warden add and warden remove.

load helpers

setup_file() {
	setup_host
	start_sshd
	install_where
}

setup() {
	name=bot$BATS_TEST_NUMBER
	key=$BATS_TEST_TMPDIR/key
}

log_in() {
	ssh "$name@localhost" where
}

@test "add makes an account that logs in with a key that it cannot change" {
	warden add "$name" --key "$SSH_KEY.pub"
	[[ $(log_in) == inside ]]
	[[ $(stat -c '%U %a' "/etc/warden/keys/$name") == 'root 644' ]]
	[[ $(getent passwd "$name") == *:/usr/bin/wsh ]]
	ssh-keygen -q -t ed25519 -N '' -f "$key"
	as_user "$name" "echo '$(<"$key.pub")' >>.ssh/authorized_keys"
	run ! ssh -o IdentitiesOnly=yes -i "$key" "$name@localhost" true
	output_has 'Permission denied (publickey'
}

@test "add again changes nothing, and another key joins the first" {
	warden add "$name" --key "$SSH_KEY.pub"
	warden add "$name" --key "$SSH_KEY.pub"
	cmp "$SSH_KEY.pub" "/etc/warden/keys/$name"
	ssh-keygen -q -t ed25519 -N '' -f "$key"
	warden add "$name" --key - <"$key.pub"
	ssh -o IdentitiesOnly=yes -i "$key" "$name@localhost" true
	log_in
}

@test "add adopts an account, with its files and its own keys" {
	make_account "$name" /bin/bash
	[[ $(log_in) == outside ]]
	warden add "$name"
	[[ $(log_in) == inside ]]
}

@test "a key with a BOM, CRLF, blank lines or no final newline is stored clean" {
	for format in '\xef\xbb\xbf%s\r\n' '\n  %s  \n\n' '# mine\n%s'; do
		rm -f "/etc/warden/keys/$name"
		# shellcheck disable=SC2059
		printf "$format" "$(<"$SSH_KEY.pub")" >"$key"
		warden add "$name" --key "$key"
		cmp "$SSH_KEY.pub" "/etc/warden/keys/$name"
	done
}

@test "what is not a public key is refused by name, before an account is made" {
	refused() {
		run -1 warden add "$name" --key "$1"
		output_has "$2"
		run -1 id "$name"
	}
	refused "$SSH_KEY" 'private key'
	refused /no/such/file 'No such file'
	refused /dev/null 'no key'
	refused /dev/zero 'larger than'
	ssh-keygen -e -f "$SSH_KEY.pub" >"$key"
	refused "$key" 'ssh-keygen -i'
	iconv -t UTF-16 "$SSH_KEY.pub" >"$key"
	refused "$key" UTF-8
	{ cat "$SSH_KEY.pub" && cut -c -40 "$SSH_KEY.pub"; } >"$key"
	refused "$key" "$key:2"
}

@test "add refuses root, the caller's own account, Warden's, and a name that is no name" {
	for bad in root warden-proxy ../etc 'a b' 'a,b' ''; do
		run -1 warden add "$bad"
	done
	SUDO_USER=plain run -1 warden add plain
	[[ $(as_plain where) == outside ]]
	run -2 warden add
	run -2 warden add one two
}

@test "add refuses while PAM would not confine the account" {
	move_aside /etc/pam.d/common-session
	sed '/BEGIN warden/,/END warden/d' /etc/pam.d/common-session.aside >/etc/pam.d/common-session
	run warden add "$name"
	put_back
	[[ $status == 1 ]]
	output_has 'warden setup'
}

@test "remove ends the account's processes, keeps its files, and leaves no way in" {
	make_account "$name" /bin/bash
	warden add "$name" --key "$SSH_KEY.pub"
	as_user "$name" 'echo kept >file; setsid sleep 300 >/dev/null 2>&1 3>&- &'
	wait_for pgrep -u "$name" -x sleep
	warden remove "$name"
	wait_for sh -c "! pgrep -u $name"
	[[ $(<"/home/$name/file") == kept && ! -e /etc/warden/keys/$name ]]
	[[ $(id -Gn "$name") == "$name" ]]
	run ! log_in
	run ! ssh -W localhost:22 "$name@localhost" </dev/null
	output_lacks SSH-2.0
	clear_syslog
	run_cron "$name" 'touch ran'
	logged "account $name has expired"
	[[ ! -e /home/$name/ran ]]
}

@test "a removed account can be added again, or opened as remove says" {
	make_account "$name" /usr/bin/wsh
	warden remove "$name"
	warden add "$name"
	[[ $(log_in) == inside ]]
	run -0 warden remove "$name"
	eval "$(grep -o 'usermod .*' <<<"$output")"
	[[ $(log_in) == outside ]]
}

@test "remove forgets the account's lock and grants" {
	make_account "$name" /usr/bin/wsh
	warden allow "$name" example.com
	warden lock "$name"
	run -0 warden explain --account "$name" example.com
	output_has allowed
	warden remove "$name"
	warden add "$name"
	[[ $(log_in) == inside ]]
	run warden explain --account "$name" example.com
	output_has denied
}

@test "remove leaves an account that is not confined alone" {
	run -1 warden remove plain
	output_has 'not confined'
	run -1 warden remove nobody-at-all
	ssh plain@localhost true
}

@test "remove changes nothing while warden is the primary group, and says how to go on" {
	useradd -m -g warden "$name"
	before=$(getent shadow "$name")
	run -1 warden remove "$name"
	output_has "usermod -g GROUP -aG warden $name"
	[[ $(getent shadow "$name") == "$before" ]]
	usermod -g users -aG warden "$name"
	warden remove "$name"
}
