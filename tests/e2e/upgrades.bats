#!/usr/bin/env bats
# Updates of the packages whose PAM files Warden edits, by the real apt, dpkg and unattended-upgrades.
# shellcheck disable=SC2016

load helpers

DEB=/var/tmp/warden.deb
REPO=/var/tmp/repo
PACKAGES=(openssh-server sudo cron login util-linux)
SERVICES=(sshd sudo sudo-i cron login su runuser)

# update VERSION PACKAGE...: offers apt new versions, in which each PAM file ends with "# VERSION".
update() {
	local package
	for package in "${@:2}"; do
		rm -rf /var/tmp/next
		cp -al "/var/tmp/trees/$package" /var/tmp/next
		sed -i "s/^Version:.*/&+$1/" /var/tmp/next/DEBIAN/control
		sed -i "\$a # $1" /var/tmp/next/etc/pam.d/*
		dpkg-deb -Znone --build /var/tmp/next "$REPO/$package.deb" >/dev/null
	done
	(cd "$REPO" && apt-ftparchive packages . >Packages && apt-ftparchive release . >Release)
	apt-get -qq update
}

# have VERSION SERVICE...
have() {
	local service
	for service in "${@:2}"; do
		grep -x "# $1" "/etc/pam.d/$service"
	done
}

joins() {
	start_sshd
	for way in 'ssh agent@localhost' 'su agent -c' 'runuser agent -c' 'sudo -u agent' 'sudo -iu agent'; do
		# shellcheck disable=SC2086
		[[ $(setsid -w $way where </dev/null) == inside ]]
	done
	for service in cron login; do
		pamtester "$service" agent open_session </dev/null >/dev/null
	done
}

# As release 63cd861 left the host: blocks in the conffiles themselves, and nothing else.
set_up_as_the_first_release() {
	local first='# BEGIN warden, first: "warden setup" keeps this block at the top'
	local last='# BEGIN warden, last: "warden setup" keeps this block at the bottom'
	for file in /etc/pam.d/{common-session,common-session-noninteractive,runuser}; do
		printf '%s\n' "$first" "$(<etc/pam/gate)" '# END warden' | cat - "$file" >/var/tmp/file
		cp /var/tmp/file "$file"
	done
	for service in "${SERVICES[@]}"; do
		printf '\n%s\n%s\n%s\n' "$last" "$(<etc/pam/join)" '# END warden' >>"/etc/pam.d/$service"
	done
}

setup_file() {
	export DEBIAN_FRONTEND=noninteractive
	tests/vm/pack "$DEB"
	mkdir -p /var/tmp/trees "$REPO"
	(cd /var/tmp/trees && dpkg-repack --deb-option=-Znone "${PACKAGES[@]}" >/dev/null)
	for package in "${PACKAGES[@]}"; do
		dpkg-deb --raw-extract /var/tmp/trees/"$package"_*.deb "/var/tmp/trees/$package"
	done
	rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*
	# A container's image may answer dpkg's questions in advance.
	find /etc/dpkg -path '*dpkg.cfg*' -type f -exec sed -i '/^force-conf/d' {} +
	echo "deb [trusted=yes] copy:$REPO ./" >/etc/apt/sources.list
	printf 'Unattended-Upgrade::%s;\n' 'Origins-Pattern { "o=*"; }' 'MinimalSteps "false"' \
		'OnlyOnACPower "false"' 'Skip-Updates-On-Metered-Connections "false"' \
		'Remove-Unused-Kernel-Packages "false"' 'Remove-New-Unused-Dependencies "false"' \
		>/etc/apt/apt.conf.d/99test
	start_syslog
	make_ssh_keys
	install_where
	(ls /etc/{pam.d,apt/apt.conf.d} /usr/lib/pam.d && dpkg-divert --list) >/var/tmp/before
}

@test "on a host that the first release set up, the upgrade ends the holding back of updates" {
	set_up_as_the_first_release
	update 1 "${PACKAGES[@]}"
	run unattended-upgrade --dry-run --verbose
	for package in "${PACKAGES[@]}"; do
		output_has "Package $package has conffile prompt"
	done

	dpkg -i --force-confold "$DEB"
	warden add agent --key "$SSH_KEY.pub"
	unattended-upgrade --verbose
	for package in "${PACKAGES[@]}"; do
		[[ $(dpkg-query -Wf '${Version} ${Status}' "$package") == *'+1 install ok installed' ]]
	done
	have 1 "${SERVICES[@]}"
	joins
}

@test "dpkg asks nothing, and the services keep their lines until setup has run" {
	update 2 openssh-server util-linux
	dpkg -i --no-triggers "$REPO"/{openssh-server,util-linux}.deb </dev/null
	joins
	dpkg --triggers-only --pending
	have 2 sshd su runuser
	joins
}

@test "an administrator's edit outlasts an update, whose file lies beside it" {
	sed -i '1i # mine' /etc/pam.d/cron
	update 3 cron
	run -0 apt-get -y upgrade </dev/null
	output_has 'kept /etc/pam.d/cron, which you have edited'
	grep -x '# mine' /etc/pam.d/cron
	have 3 cron.dpkg-dist
	joins
}

@test "apt still asks about an administrator's edit, and the new file can be taken" {
	update 4 cron
	run -0 apt-get -y upgrade <<<Y
	output_has 'What would you like to do about it'
	have 4 cron
	grep -x '# mine' /etc/pam.d/cron.dpkg-old
	rm /etc/pam.d/cron.dpkg-*
	joins
}

@test "a purged package's file goes, and a purged or deleted one comes back with the package" {
	dpkg -P --force-depends cron
	[[ ! -e /etc/pam.d/cron ]]
	dpkg -i "$REPO/cron.deb" </dev/null
	have 4 cron
	rm /etc/pam.d/cron
	dpkg -i --force-confmiss "$REPO/cron.deb" </dev/null
	have 4 cron
	joins
}

@test "a file that the administrator writes after a purge stays" {
	dpkg -r --force-depends cron
	dpkg -P --force-depends --no-triggers cron
	echo '# Mine' >/etc/pam.d/cron
	warden setup
	grep -x '# Mine' /etc/pam.d/cron
	rm /etc/pam.d/cron
	dpkg -i "$REPO/cron.deb" </dev/null
	joins
}

@test "Warden can be removed and installed between the unpacking and the configuring of an update" {
	update 5 sudo
	dpkg --unpack "$REPO/sudo.deb"
	dpkg -r warden
	dpkg --configure sudo </dev/null
	have 5 sudo sudo-i

	update 6 sudo
	dpkg --unpack "$REPO/sudo.deb"
	dpkg -i "$DEB"
	dpkg --configure sudo </dev/null
	have 6 sudo sudo-i
	warden add agent --key "$SSH_KEY.pub"
	joins
}

@test "removal leaves each file as its package last brought it, and no diversion or setting" {
	dpkg -r warden
	(ls /etc/{pam.d,apt/apt.conf.d} /usr/lib/pam.d && dpkg-divert --list) | diff /var/tmp/before -
	dpkg-query -Wf '${Conffiles}\n' "${PACKAGES[@]}" | awk '/pam.d/ { print $2 "  " $1 }' | md5sum -c
	[[ ! -e /etc/warden/pam.d ]]
}
