#!/usr/bin/env bats
# What a plain account has on hosts that differ from a fresh Debian.
# shellcheck disable=SC2016,SC2029

load helpers

setup_file() {
	setup_host
	start_sshd
}

teardown() {
	policy ''
	stop_sandbox
}

@test "Java and Node size themselves by the sandbox's limits, which they cannot change" {
	[[ -w /sys/fs/cgroup/memory/tasks ]] || skip 'this host has no memory cgroup to hand down'
	local sizes='java -XX:+PrintFlagsFinal -version 2>/dev/null | awk "/ MaxHeapSize/ { print \$4 / 2^20 }"'
	(($(as_agent "$sizes" | cut -d . -f 1) > 128))
	policy 'resources = { memory_mb = 512; };'
	[[ $(as_agent "$sizes") == 128 ]]
	[[ $(as_agent 'node -p "process.constrainedMemory() >> 20"') == 512 ]]
	run -1 as_agent 'echo -1 >/sys/fs/cgroup/memory/memory.limit_in_bytes'
	output_has 'Read-only file system'
	[[ -z $(as_agent 'find /sys/fs/cgroup -mindepth 2 -type d') ]]
	mkdir -p /srv/work
	[[ $(cd /srv/work && warden exec -- sh -c "$sizes") == 128 ]]
}

start_directory() {
	mkdir /var/tmp/ldap
	cat >/var/tmp/slapd.conf <<-EOF
		$(printf 'include /etc/ldap/schema/%s.schema\n' core cosine nis)
		modulepath /usr/lib/ldap
		moduleload back_mdb
		database mdb
		suffix dc=example
		directory /var/tmp/ldap
	EOF
	slapadd -f /var/tmp/slapd.conf <<-'EOF'
		dn: dc=example
		objectClass: domain

		dn: uid=remote,dc=example
		objectClass: account
		objectClass: posixAccount
		cn: remote
		gecos: Remote Agent
		uidNumber: 50001
		gidNumber: 50001
		homeDirectory: /home/remote
		loginShell: /usr/bin/wsh

		dn: uid=stranger,dc=example
		objectClass: account
		objectClass: posixAccount
		cn: stranger
		uidNumber: 50002
		gidNumber: 50002
		homeDirectory: /home/stranger
		loginShell: /bin/bash

		dn: cn=remotes,dc=example
		objectClass: posixGroup
		gidNumber: 50001

		dn: cn=team,dc=example
		objectClass: posixGroup
		gidNumber: 50002
		memberUid: remote
		memberUid: stranger
	EOF
	background slapd -d 0 -f /var/tmp/slapd.conf -h ldap://127.0.0.1
	wait_for listening 389
	printf '%s\n' 'uri ldap://127.0.0.1' 'base dc=example' >/etc/nslcd.conf
	mkdir -p /run/nslcd
	background nslcd -n
	sed -Ei 's/^(passwd|group|shadow):.*/\1: files ldap/' /etc/nsswitch.conf
	wait_for id remote
}

@test "an account of a directory service can be added, and has its name and groups, and nobody else's" {
	start_directory
	install -d -o remote -g remotes /home/remote
	install -d -o stranger -g remotes -m 777 /home/stranger/{,work}
	warden add remote --key "$SSH_KEY.pub"
	local facts='whoami; id -Gn; getent passwd remote | cut -d : -f 5; ssh -TG host | grep "^user "'
	run -0 ssh remote@localhost "$facts; ! getent passwd stranger && getent group team"
	output_is $'remote\nremotes warden team\nRemote Agent\nuser remote\nteam:x:50002:remote'
	useradd later
	wait_for ssh remote@localhost 'id later && whoami'
	[[ $(runuser remote -c 'id -Gn') == 'remotes warden team' ]]
	warden stop remote
	chown stranger /home/stranger/work
	[[ $(cd /home/stranger/work && runuser -u stranger -- warden exec -- whoami) == stranger ]]

	run -0 warden add stranger --key "$SSH_KEY.pub" --kill
	output_has 'its shell stays /bin/bash'
	run -1 warden remove stranger
	output_has 'run "warden lock stranger"'
	ssh stranger@localhost warden inside
	warden lock stranger
	run ! ssh stranger@localhost true
	gpasswd --delete stranger warden
	run -1 warden remove stranger
	output_has 'stranger is not confined'
}

@test "Homebrew's prefix, Nix's profiles and software that was moved to /var are there, read-only" {
	local path tools=(/home/linuxbrew/.linuxbrew/bin/brew /nix/var/nix/profiles/default/bin/nix
		/opt/tool/tool /usr/local/moved/tool)
	mkdir -p /var/opt/tool /var/usrlocal /var/log/tool /srv/tool /nix/store/abc-profile /nix/var/nix/profiles
	ln -s /var/opt/tool /opt/tool
	ln -s ../../var/usrlocal /usr/local/moved
	ln -s /nix/store/abc-profile /nix/var/nix/profiles/default
	ln -s /var/log/tool /opt/logs
	ln -s /srv/tool /opt/data
	for path in "${tools[@]}"; do
		install -D -m 777 /bin/true "$path"
		stop_sandbox
		run -1 as_agent "$path && echo >$path"
		output_has 'Read-only file system'
	done
	run -2 as_agent 'ls /opt/logs/ /opt/data/'
	[[ $(grep -c 'No such file' <<<"$output") == 2 ]]
	policy 'filesystem = { hide = [ "/var/opt/*" ]; };'
	run -127 as_agent /opt/tool/tool
	policy 'filesystem = { hide = [ "/var/opt" ]; };'
	run -127 as_agent /opt/tool/tool
}

@test "a device comes with its part of /sys, and no other's" {
	local look='cat /sys/dev/char/1:11/dev /sys/class/mem/kmsg/dev'
	[[ $(eval "$look" | xargs) == '1:11 1:11' ]] || skip 'this host has no sysfs'
	mknod /dev/card c 1 11
	run -1 as_agent "$look"
	policy 'filesystem = { devices = [ "/dev/card" ]; };'
	run -0 as_agent "$look; ls /sys/class /sys/class/mem"
	output_is $'1:11\n1:11\n/sys/class:\nmem\n\n/sys/class/mem:\nkmsg'
}

@test "~/.config may be a symlink into a dotfiles folder, where what the host obeys stays read-only" {
	rm -rf /home/agent/.config
	install -d -o agent /home/agent/dotfiles{,/config}
	ln -s dotfiles/config /home/agent/.config
	chown -h agent /home/agent/.config
	ssh_agent 'mkdir .config/tool && test -d dotfiles/config/tool'
	run -1 ssh_agent 'mkdir .config/systemd/user'
	output_has 'Read-only file system'
	run -1 ssh_agent 'rm .config; mv dotfiles old; mv dotfiles/config dotfiles/old'
	[[ $(grep -c 'Device or resource busy' <<<"$output") == 3 ]]
	rmdir /home/agent/.config/systemd
	wait_for ssh_agent 'test -d .config/systemd && ! test -w .config/systemd'
}

@test "a ~/.config that leads out of the home refuses the login, with a remedy of one step" {
	rm -rf /home/agent/.config
	install -d -o agent /srv/config
	ln -s /srv/config /home/agent/.config
	run ! ssh_agent true
	output_has "move the link's target into the home, or remove the link"
	rm /home/agent/.config
	mv /srv/config /home/agent/.config
	ssh_agent 'touch .config/mine'
}

@test "cron's output goes to ~/mbox, and no mail leaves" {
	printf '#!/bin/sh\ncat >/tmp/mailed\n' >/usr/sbin/mailer
	chmod +x /usr/sbin/mailer
	ln -sf mailer /usr/sbin/sendmail
	run_cron agent 'echo "From the job"'
	wait_for grep '^>From the job' /home/agent/mbox
	grep -q '^Subject: Cron <agent@' /home/agent/mbox
	run -69 as_agent 'echo text | /usr/sbin/sendmail someone@example.com'
	output_has 'mail cannot leave the sandbox'
	run_cron plain 'echo mailed'
	wait_for grep -x mailed /tmp/mailed
}

@test "Podman runs a local image with syscalls.nested, within the sandbox's rules, and else says why not" {
	mkdir /srv/image
	# shellcheck disable=SC2046
	cp --parents /bin/dash $(ldd /bin/dash | grep -o '/[^ ]*') /srv/image
	install -o 42 /dev/null /srv/image/owned
	tar -C /srv/image -cf /opt/image.tar .
	run -125 as_agent 'podman info'
	output_has 'need syscalls.nested = true'

	echo secret >/home/agent/secret
	policy 'syscalls = { nested = true; }; filesystem = { hide = [ "~/secret" ]; };'
	stop_sandbox
	as_agent 'podman import -q /opt/image.tar image && echo shown >~/shown'
	run -0 as_agent 'podman run --rm -v ~:/work image /bin/dash -c "
		read -r first </work/shown; read -r second </work/secret; echo \"<\$first\$second>\""'
	output_has '<shown>'

	# The manual's two ways to run an image whose user is not root.
	as_agent 'podman import -q -c "USER 999" /opt/image.tar other'
	as_agent 'podman run --rm --user 0 other /bin/dash -c :'
	run -0 as_agent "set -- /bin/dash -c 'echo >/owned && read -r map </proc/self/uid_map && echo \"<\$map>\"'
		$(grep -A 1 '^root=.*podman' docs/reference.md | sed 's/IMAGE/other/; s/COMMAND/"$@"/')"
	output_matches '<999 +0 +1>'
}
