#!/usr/bin/env bats
# A private host's cgroups, made here one level further down.
# shellcheck disable=SC2016

load helpers

none_left() {
	[[ -z $(find /sys/fs/cgroup -name 'warden-host.*') ]]
}

@test "a killed host's cgroups are removed, with a frozen one below them" {
	[[ $(findmnt -t cgroup,cgroup2) ]] || skip "this machine gives a host no cgroup"
	run -137 bash -ec '. tests/host/cgroups.bash
		cgroups_enter
		cat /proc/self/cgroup
		sleep 1000 >/dev/null 2>&1 3>&- 7>&- &
		until grep -qx sleep /proc/$!/comm; do sleep 0.01; done
		while read -r _ dir; do
			mkdir "$dir/below"
			[[ -f $dir/freezer.state ]] || continue
			echo $! >"$dir/below/cgroup.procs"
			echo FROZEN >"$dir/below/freezer.state"
		done <<<"$WARDEN_HOST_CGROUPS"
		kill -KILL $! $$'
	output_has /warden-host.
	wait_for none_left
}
