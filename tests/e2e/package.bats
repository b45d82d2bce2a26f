#!/usr/bin/env bats
# The Debian package, built from the release tarball, from installation to purge.
# shellcheck disable=SC2016

load helpers

DEB=/var/tmp/warden.deb
LATER=(openssh-server sudo cron)

build_from_tarball() {
	mkdir -p /var/tmp/{dist/warden,build}
	tar --exclude .git --exclude .build -c . | tar -C /var/tmp/dist/warden -x
	(cd /var/tmp/dist/warden && ./configure && make dist)
	tar -C /var/tmp/build -xf /var/tmp/dist/warden/warden-*.tar.gz
	(cd /var/tmp/build/warden-*/ && DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage --no-sign)
	cp /var/tmp/build/warden_*.deb "$DEB"
}

# Prints all that Warden may change and must put back.
system_files() {
	tail -n +1 /etc/pam.d/* /etc/shells /etc/ssh/sshd_config
	ls /etc/ssh/sshd_config.d
	getent passwd warden-proxy || getent group warden warden-proxy || true
}

start_job() {
	ssh_agent 'setsid sleep 1000 >/dev/null 2>&1 </dev/null &'
	wait_for pgrep -u agent -x sleep
}

setup_file() {
	export DEBIAN_FRONTEND=noninteractive
	(cd .build/stage && find . -type f -printf '/%P\0') | xargs -0 rm
	rm -r /usr/{libexec,share,share/doc}/warden
	build_from_tarball >/var/tmp/build.log 2>&1 || { tail -n 40 /var/tmp/build.log && false; }
	start_syslog
	make_account plain /bin/bash
	userdel -f agent 2>/dev/null || true
	install_where
	system_files >/var/tmp/before
}

@test "lintian finds nothing in the source or the binary package" {
	run -0 lintian --allow-root --fail-on error,warning --display-info --pedantic /var/tmp/build/warden_*.changes
}

@test "after installation, warden add is the only step left" {
	start_sshd
	dpkg -i "$DEB"
	warden add agent --key "$SSH_KEY.pub"
	[[ $(ssh_agent where) == inside && $(ssh plain@localhost where) == outside ]]
	# On a booted host, that would call the firewall's units "disabled or static".
	run -1 grep deb-systemd-invoke /var/lib/dpkg/info/warden.postinst
}

@test "the package has the programs, manuals, completions and log rotation, and nothing setuid" {
	run -0 dpkg -c "$DEB"
	for file in libexec/warden/warden-{admit,broker,helper,init,planner,proxy} \
		docs/*.md warden.1.gz wsh.1.gz warden.conf.5.gz pam_warden.8.gz \
		bash-completion/completions/warden zsh/vendor-completions/_warden; do
		output_has "/$file"
	done
	run ! grep -iE '^.{3}s|^.{6}s' <<<"$output"
	logrotate -f -s /root/state /etc/logrotate.d/warden
	ssh_agent true
	grep -q '"login"' /var/log/warden/agent.jsonl.1
	wait_for grep '"login"' /var/log/warden/agent.jsonl
}

@test "an upgrade keeps the policy and a running sandbox, and names that sandbox" {
	policy 'filesystem = { hide = [ "~/file" ]; };'
	start_job
	local job
	job=$(pgrep -u agent -x sleep)
	tests/vm/pack /var/tmp/next.deb 99
	run -0 dpkg -i /var/tmp/next.deb
	output_has 'warden stop agent'
	grep -q hide /etc/warden.conf
	[[ $(pgrep -u agent -x sleep) == "$job" ]]
	run -0 ssh_agent 'where; pgrep -c -x sleep; curl -s -o /dev/null -w "%{http_code}" example.com'
	output_is $'inside\n1\n403'
	stop_sandbox
	run -0 dpkg -i "$DEB"
	output_lacks 'warden stop'
}

@test "removal is refused while an account cannot be closed" {
	useradd -s /usr/bin/wsh stubborn
	move_aside /usr/sbin/usermod
	run dpkg -r warden
	put_back
	userdel stubborn
	((status != 0))
	output_has 'would leave'
	[[ $(ssh_agent where) == inside ]]
}

@test "removal closes every confined account and restores PAM and sshd, even with a broken policy" {
	make_account by-shell /usr/bin/wsh
	make_account by-group /bin/bash -G warden
	[[ $(ssh by-group@localhost where) == inside ]]
	start_job
	policy 'broken'
	dpkg -r warden
	system_files | diff /var/tmp/before -
	run -1 pgrep -u agent
	for name in agent by-shell by-group; do
		clear_syslog
		run ! ssh "$name@localhost" true
		# The agent's key was Warden's to remove; the others keep their own.
		if [[ $name == agent ]]; then
			output_has 'Permission denied (publickey'
		else
			logged "account $name has expired"
		fi
		clear_syslog
		run ! pamtester cron "$name" acct_mgmt
		logged "account $name has expired"
	done
	[[ $(ssh plain@localhost where) == outside ]]
	pamtester cron plain acct_mgmt
	[[ -s /etc/warden.conf && -s /var/log/warden/agent.jsonl && -d /home/agent ]]
}

@test "installing again and adding the account reopens it, confined" {
	policy ''
	dpkg -i "$DEB"
	run ! ssh_agent true
	output_has 'Permission denied (publickey'
	warden add agent --key "$SSH_KEY.pub"
	[[ $(ssh_agent where) == inside ]]
}

@test "purge leaves nothing of Warden's" {
	echo secret >/etc/warden/secrets/api
	dpkg -P warden
	system_files | diff /var/tmp/before -
	run -0 find /etc /run /usr/{bin,libexec,share} /usr/lib/{systemd,*/security} /var/{lib,log} \
		-maxdepth 3 \( -name 'warden-host*' -o -name warden-vm \) -prune -o -name '*warden*' -print
	output_is ''
}

@test "sshd, sudo and cron join when they are installed after Warden" {
	mkdir /var/tmp/later
	(cd /var/tmp/later && dpkg-repack --deb-option=-Znone "${LATER[@]}")
	kill "$(</run/sshd.pid)"
	wait_for test ! -e /run/sshd.pid
	cp -a /etc/ssh/ssh_host_ed25519_key* /var/tmp
	SUDO_FORCE_REMOVE=yes dpkg -P --force-depends "${LATER[@]}"
	dpkg -i "$DEB"
	warden add agent --key "$SSH_KEY.pub"
	[[ ! -e /etc/pam.d/sshd && ! -e /etc/ssh/sshd_config.d/00-warden.conf ]]

	cp -a /var/tmp/ssh_host_ed25519_key* /etc/ssh
	dpkg -i /var/tmp/later/*.deb
	start_sshd
	[[ $(ssh_agent where) == inside && $(sudo -u agent where) == inside ]]
	run_cron agent '/usr/local/bin/where >cron.out'
	wait_for grep -x inside /home/agent/cron.out
}

@test "a PAM file that an upgrade replaces gets its lines back" {
	rm /etc/pam.d/sshd
	dpkg -i --force-confmiss /var/tmp/later/openssh-server*.deb
	[[ $(ssh_agent where) == inside ]]
}

@test "a fault in policy does not fail another package's installation" {
	policy 'broken'
	run -0 dpkg -i /var/tmp/later/cron*.deb
	output_has /etc/warden.conf:
}
