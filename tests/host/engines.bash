# Sets up the container engines in a private host, as root. Needs services.bash.
# shellcheck shell=bash

# Neither engine can keep its layers on an overlay.
mount_engine_store() {
	mountpoint -q "$1" || mount -t tmpfs -o mode=700,X-mount.mkdir tmpfs "$1"
}

prepare_podman() {
	command -v podman >/dev/null || return
	mount_engine_store /var/lib/containers
	mkdir -p /etc/containers
	printf '%s\n' '[engine]' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"' \
		>/etc/containers/containers.conf
}

# start_docker USER: Debian's own daemon, with no network to manage. USER may use it.
start_docker() {
	command -v dockerd >/dev/null || return
	usermod -aG docker "$1"
	[[ ! -S /run/docker.sock ]] || return 0
	mount_engine_store /var/lib/docker
	background dockerd --storage-driver=vfs --bridge=none --iptables=false --ip-forward=false \
		--ip-masq=false
	WAIT_SECONDS=90 wait_for docker version
}
