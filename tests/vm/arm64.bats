#!/usr/bin/env bats
# What depends on the architecture, in an emulated arm64 machine: `bootstrap arm64`.
# shellcheck disable=SC2016

load ../e2e/helpers
load ../e2e/vm
load vm

setup_file() {
	vm_with_warden </dev/null
	vm bash -e <<-EOF
		$(declare -f install_where)
		install_where
		mkdir -p /opt/warden/.build $CACHE
		touch /opt/warden/.build/lock
	EOF
	tar -C "$CHECKOUT" -c tests | vm 'tar -C /opt/warden -x --no-same-owner'
	tar -C "$BUILD" -c stage | vm 'tar -C /opt/warden/.build -x --no-same-owner'
}

# check_there FILE [BATS-OPTION...]: runs that file of tests/e2e in a private host of the machine's.
# It fails if no test is selected.
check_there() {
	local -
	set -o pipefail
	vm -n "cd /opt/warden && tests/host/enter tests/host/with-warden env WAIT_SECONDS=600 \
		bats --tap --print-output-on-failure tests/e2e/${*@Q} 2>&1" |
		sed -u 's/^/#     /; /1\.\.0$/q1' >&3
}

@test "an ssh login and warden exec are confined, and another account is not" {
	run -0 vm_ssh agent 'uname -m; where'
	output_is $'aarch64\ninside'
	run -0 vm_ssh plain 'where; mkdir project && cd project && warden exec -- where'
	output_is $'outside\ninside'
	no_failed_unit
}

@test "a 32-bit ARM program is no way round the filter" {
	# unshare(CLONE_NEWUSER), and exit with its result.
	vm 'arm-linux-gnueabihf-as -o arm.o && arm-linux-gnueabihf-ld -o /usr/local/bin/arm32 arm.o' <<-'EOF'
		.global _start
		_start:	mov r0, #0x10000000
			ldr r7, =337
			svc 0
			mov r7, #1
			svc 0
	EOF
	run -0 vm_ssh plain arm32
	run -0 --separate-stderr vm_ssh agent 'arm32; kill -l $?'
	output_is SYS
	run -0 --separate-stderr vm_ssh plain 'cd "$(mktemp -dp .)"; warden exec -- arm32; kill -l $?'
	output_is SYS
}

# Not share.bats: a private host's /home is a tmpfs, which takes no id mapping before Linux 6.3.
@test "a share maps its owner, and hides a secret" {
	vm 'chmod 700 ~plain && runuser -l plain -c "umask 077; mkdir app && echo secret >app/.env"'
	run -1 vm_agent 'cd /home/plain/app'
	output_has 'No such file or directory'
	vm 'warden share agent ~plain/app'
	run -0 vm_agent 'cd /home/plain/app && echo text >new && cat .env && stat -c %U new'
	output_is agent
	run -0 vm 'stat -c %U ~plain/app/new'
	output_is plain
}

# char is unsigned here. The other programs take minutes under emulation.
@test "the unit tests of the filter and of some parsers" {
	local unit
	for unit in filter git_config hosts http_feed jsonc; do
		vm "cat >$unit && chmod +x $unit && ./$unit" <"$BUILD/tests/unit/$unit"
	done
}

@test "the syscall filter" {
	check_there syscalls.bats
}

@test "a route" {
	check_there routes.bats -f 'every way into the proxy'
}

@test "the record of programs, whose probe is written from the kernel's BTF" {
	check_there programs.bats -f 'recorded unasked|search of PATH'
}
