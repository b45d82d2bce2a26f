# A Debian machine with systemd in QEMU, under software emulation and with no network device.
# For use in a private host, with which it ends.
# shellcheck shell=bash

VM_TOOLS=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tests/host/common.bash
. "$VM_TOOLS/../host/common.bash"
# shellcheck source=tests/host/services.bash
. "$VM_TOOLS/../host/services.bash"
VM_DIR=/var/tmp/vm

# vm [SSH-OPTION...] [SCRIPT]: runs SCRIPT as root there, outside any PAM session.
vm() {
	ssh -F "$VM_DIR/ssh_config" machine "$@"
}

# Makes a fresh disk and starts the machine.
vm_create() {
	local image
	image=$(vm_image)
	mkdir "$VM_DIR"
	cp --sparse=always "$image"/* "$VM_DIR"
	echo "machine $(<"$image/key.pub")" >"$VM_DIR/known_hosts"
	cat >"$VM_DIR/ssh_config" <<-EOF
		IdentityFile $VM_DIR/key
		UserKnownHostsFile $VM_DIR/known_hosts
		ControlPath $VM_DIR/master
		ProxyCommand false
		KexAlgorithms curve25519-sha256
		BatchMode yes
		LogLevel ERROR
	EOF
	vm_start
}

vm_start() {
	local options=(
		rw quiet panic=-1 mitigations=off no_timer_check cryptomgr.notests
		systemd.ssh_auto=no
		# On a busy machine, emulation outlasts systemd's limits.
		systemd.default_timeout_start_sec=900 systemd.default_device_timeout_sec=900
	)
	local qemu disk=file=$VM_DIR/disk,format=raw,cache=unsafe
	if [[ $CROSS ]]; then
		qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a57
			-drive "$disk,if=none,id=disk" -device 'nvme,drive=disk,serial=0')
		# A program at the same address need not be translated again.
		options+=(root=/dev/nvme0n1 rootwait norandmaps)
	else
		qemu=(qemu-system-x86_64 -machine q35 -initrd "$VM_DIR/initrd" -drive "$disk,if=virtio")
		options+=(root=/dev/vda console=ttyS0)
	fi
	rm -f "$VM_DIR/control"
	background "${qemu[@]}" -nodefaults -nic none -display none -no-reboot \
		-accel tcg -smp 1 -m 1536 -pidfile "$VM_DIR/pid" \
		-kernel "$VM_DIR/kernel" -append "${options[*]}" -device virtio-rng-pci \
		-serial "file:$VM_DIR/console" -device virtio-serial-pci \
		-chardev "socket,id=control,path=$VM_DIR/control,server=on,wait=off" \
		-device virtserialport,chardev=control,name=control
	wait_for test -S "$VM_DIR/control"
	# The port carries one connection, which every later command shares. Now and then data lies in
	# it unnoticed until more arrives, so ssh is made to send some every second.
	background ssh -F "$VM_DIR/ssh_config" -MN -o "ProxyCommand socat - UNIX:$VM_DIR/control" \
		-o 'ServerAliveInterval 1' -o 'ServerAliveCountMax 1000' machine
}

# Waits for the end of the boot.
vm_wait() {
	WAIT_SECONDS=900 wait_for test -S "$VM_DIR/master" ||
		{ tail -n 30 "$VM_DIR/console" /var/log/background && false; }
}

vm_reboot() {
	vm 'systemctl --no-block reboot' || true
	WAIT_SECONDS=200 wait_for test ! -e "$VM_DIR/pid"
	wait_for test ! -e "$VM_DIR/master"
	vm_start
	vm_wait
}

# vm_put FILE...: copies to the machine's /root.
vm_put() {
	local file
	for file; do
		vm "cat >/root/${file##*/}" <"$file" || return
	done
}

# Boots, installs the package, and adds the confined "agent" and the ordinary "plain". Root's key
# opens both. /root/pam.before is /etc/pam.d as it was.
vm_with_warden() {
	vm_create
	"$VM_TOOLS/pack" /var/tmp/warden.deb
	vm_wait
	vm_put /var/tmp/warden.deb
	vm 'bash -e' <<-'EOF'
		cp -a /etc/pam.d pam.before
		mkdir -p .ssh
		ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
		echo "* $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts
		printf '%s\n' 'BatchMode yes' 'LogLevel ERROR' 'KexAlgorithms curve25519-sha256' >.ssh/config
		useradd -m -s /bin/bash plain
		install -D -o plain .ssh/id_ed25519.pub /home/plain/.ssh/authorized_keys
		dpkg -i warden.deb >/dev/null
		warden add agent --key .ssh/id_ed25519.pub >/dev/null
	EOF
}
