#!/usr/bin/env bats
# `resources`, on this host's cgroups. vm.bats has them under systemd.
# shellcheck disable=SC2016 # the agent's shell expands these

load helpers
load files

setup_file() {
	setup_host
}

setup() {
	stop_sandbox
	: >/var/log/warden/agent.jsonl
}

needs_controller() {
	[[ -w /sys/fs/cgroup/$1/tasks ]] || grep -qsw "${2:-$1}" /sys/fs/cgroup/cgroup.subtree_control ||
		skip "this host has no $1 cgroup to hand down"
}

limit_logged() {
	wait_for grep -q "\"event\":\"limit\".*\"rule\":\"resources.$1\"" /var/log/warden/agent.jsonl
}

# allocate MEGABYTES [SECONDS]
allocate() {
	echo "python3 -c 'import time; held = b\"x\" * ($1 << 20); print(\"held\", flush=True); time.sleep(${2:-0})'"
}

cgroup_count() {
	find /sys/fs/cgroup -type d -name 'warden-*' | wc -l
}

@test "a memory hog ends inside the sandbox, and is logged" {
	needs_controller memory
	policy 'resources = { memory_mb = 128; };'
	occupy
	run -0 as_agent "$(allocate 40)"
	run -137 as_agent "$(allocate 400)"
	output_lacks held
	limit_logged memory_mb
	pgrep -u agent -x sleep
}

@test "the limits are over all logins together" {
	needs_controller pids
	policy 'resources = { processes = 30; };'
	local spawn='import os, time
for made in range(20):
    try: os.fork() or os.closerange(0, 9) or time.sleep(600)
    except OSError: break
else: made = "all"
print(made)'
	run -0 runuser -u agent -- python3 -c "$spawn"
	output_is all
	run -0 runuser -u agent -- python3 -c "$spawn"
	[[ $output == [0-9] ]]
}

@test "a fork bomb stays at its limit, is logged, and warden stop ends it" {
	needs_controller pids
	needs_controller cpu
	policy 'resources = { processes = 40; cpu_cores = 0.2; };'
	# Bounded in any case: 2^8 processes, each trying 600 times.
	as_agent 'python3 -c "
import os, time
depth = 0
for _ in range(600):
    try: depth < 8 and (os.fork(), depth := depth + 1)
    except OSError: pass
    time.sleep(0.1)" >/dev/null 2>&1 </dev/null 3>&- &'
	limit_logged processes
	(($(pgrep -c -u agent) <= 41))
	run -0 warden stop agent
	run -1 pgrep -u agent -r R,S,D,T
	[[ $(cgroup_count) == 0 ]]
}

throttled() {
	cat /sys/fs/cgroup/{cpu/,}warden-*/cpu.stat 2>/dev/null | grep -q '^nr_throttled [1-9]'
}

@test "a busy process is throttled only under a CPU limit" {
	needs_controller cpu
	local work="python3 -c 'import time
while time.process_time() < 0.3: pass'"
	policy ''
	as_agent "$work"
	run ! throttled
	policy 'resources = { cpu_cores = 0.1; };'
	as_agent "$work"
	throttled
}

@test "the disk limit is set on the host's disks, and lifted by a reload" {
	needs_controller blkio io
	policy 'resources = { io_mb_per_s = 5; };'
	occupy
	local files=(/sys/fs/cgroup/{blkio/warden-*/blkio.throttle.{read,write}_bps_device,warden-*/io.max})
	run cat "${files[@]}"
	output_has 5242880
	policy ''
	warden reload agent
	run cat "${files[@]}"
	output_lacks 5242880
}

@test "/tmp and its like fill at their size, which a reload changes without emptying them" {
	policy 'resources = { tmp_mb = 4; };'
	for dir in /tmp /var/tmp /dev/shm; do
		run -0 as_agent "head -c 3M /dev/zero >$dir/a"
		run ! as_agent "head -c 3M /dev/zero >$dir/b"
		output_has 'No space left'
	done
	policy 'resources = { tmp_mb = 1; };'
	run -1 warden reload agent
	output_has 'the old policy stays in force: cannot apply resources.tmp_mb'
	policy 'resources = { tmp_mb = 16; };'
	warden reload agent
	run -0 as_agent 'test -s /tmp/a && head -c 3M /dev/zero >/tmp/b'
}

@test "a reload adds a limit to what is running" {
	needs_controller memory
	policy ''
	occupy
	run -0 as_agent "$(allocate 200)"
	policy 'resources = { memory_mb = 100; };'
	warden reload agent
	run -137 as_agent "$(allocate 200)"
}

@test "a limit that cannot be applied refuses the login, and no limit needs no cgroup" {
	hidden() { unshare -m sh -c 'mount -t tmpfs tmpfs /sys/fs/cgroup && exec runuser -u agent -- echo ran'; }
	policy 'resources = { memory_mb = 128; };'
	run ! hidden
	output_has 'warden.conf:1: cannot apply resources.memory_mb'
	wait_for sh -c '! pgrep -x warden-helper -r R,S'
	policy ''
	run -0 hidden
	run -1 warden freeze agent
	output_has 'no cgroup to freeze'
	run -0 as_agent true
}

@test "under warden exec a limit needs a cgroup that the caller may make" {
	needs_controller memory
	policy ''
	tree plain /srv/project/
	cd /srv/project
	echo 'resources = { memory_mb = 100; };' >.warden.conf
	run -125 dev warden exec -- true
	output_has 'cannot apply resources.memory_mb'
	output_has delegated
	run -0 warden exec -C /srv/project -- sh -c "$(allocate 20)"
	run -137 warden exec -C /srv/project -- sh -c "$(allocate 300)"
	output_lacks held
	[[ $(cgroup_count) == 0 ]]
}

@test "a project's file may lower a limit, and not raise it" {
	policy 'resources = { tmp_mb = 8; };'
	tree plain /srv/project/
	cd /srv/project
	echo 'resources = { tmp_mb = 2; };' >.warden.conf
	run -0 dev warden exec -- df --output=size -BM /tmp
	output_has 2M
	for size in 9 0; do
		echo "resources = { tmp_mb = $size; };" >.warden.conf
		run -125 dev warden exec -- true
		output_has 'cannot raise resources.tmp_mb'
	done
}

@test "limits that make no sense are refused" {
	for text in 'memory_mb = 1' 'memory_mb = "2G"' 'memory_mb = 1.5' 'cpu_cores = -1' 'processes = 2'; do
		policy "resources = { $text; };"
		run -1 warden check
	done
	policy 'resources = { tmp_mb = 5; }; filesystem = { write = [ "/tmp" ]; };'
	run -1 warden check
	output_has "cannot limit the host's /tmp"
}
