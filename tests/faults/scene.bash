# The private host of the fault tests. Needs tests/e2e/helpers.bash.
# shellcheck shell=bash

FAULTS=$(dirname "${BASH_SOURCE[0]}")
export PYTHONDONTWRITEBYTECODE=1

# One of each kind of protection.
scene_policy() {
	policy <<-EOF
		filesystem = {
		  write = [ "/var/lib/places" ];
		  read  = [ "~/project/docs" ];
		  hide  = [ "/etc/hidden-link", "~/project/**/.env" ];
		};
		network = {
		  allow           = [ "allowed.test:8000", "*.example.com:8000" ];
		  allow_addresses = [ "127.0.0.2" ];
		};
		routes      = ( { host = "routed.test"; } );
		environment = { set = [ "SCENE=1" ]; };
		resources   = { tmp_mb = 64; $([[ ! -e /sys/fs/cgroup/pids ]] || echo 'processes = 4000;') };
	EOF
}

# "member" is confined by its group alone, so wsh is not there to catch a login that slips through.
setup_scene() {
	local account
	setup_host
	make_account member /bin/bash -G warden
	install_where
	install "$FAULTS/probe" /usr/local/bin
	install -D -m 666 /dev/null /var/lib/places/all
	echo secret >/etc/hidden
	ln -s hidden /etc/hidden-link
	for account in agent member; do
		mkdir -p "/home/$account"/project/{docs,deep}
		echo secret >"/home/$account/project/deep/.env"
		chown -R "$account:" "/home/$account"
	done
	echo '127.0.0.2 allowed.test denied.test' >>/etc/hosts
	background traffic serve 127.0.0.2 8000
	wait_for listening 127.0.0.2:8000
	scene_policy
	cut -d ' ' -f 5 /proc/self/mountinfo >/root/mounts
}
