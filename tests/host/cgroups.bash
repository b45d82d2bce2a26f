# Gives a private host cgroups of its own, so that those of its sandboxes end with it.
# shellcheck shell=bash

# Prints "MOUNT DIRECTORY" for this process's cgroup in each mounted hierarchy.
cgroups_list() {
	local controllers path select mount top
	while IFS=: read -r _ controllers path; do
		select=(-t cgroup2)
		[[ -z $controllers ]] || select=(-t cgroup -O "$controllers")
		read -r mount top < <(findmnt -fnr -o TARGET,FSROOT "${select[@]}") || continue
		echo "$mount $mount${path#"${top%/}"}"
	done </proc/self/cgroup
}

# cgroups_thaw DIRECTORY...: under cgroup v1, not even SIGKILL ends a frozen process.
cgroups_thaw() {
	find "$@" -mindepth 2 -name freezer.state -exec sh -c 'echo THAWED >"$0"' {} \; 2>/dev/null ||
		true
}

# cgroups_remove DIRECTORY...: waits for the end of standard input, then for their processes.
cgroups_remove() {
	local dir deadline
	trap '' HUP INT TERM
	read -r _ || true
	deadline=$((SECONDS + 60))
	for dir; do
		until find "$dir" -depth -type d -delete 2>/dev/null || ((SECONDS > deadline)); do
			cgroups_thaw "$@"
			sleep 0.05
		done
	done
}

# Moves this process into a new child of each of its cgroups. They are removed once descriptor 7
# has closed, by a process with a session of its own, so however this one ends.
cgroups_enter() {
	local dir dirs=() file
	while read -r _ dir; do
		dir=$(mktemp -qd "$dir/warden-host.XXXXXX") && dirs+=("$dir")
	done < <(cgroups_list)
	((${#dirs[@]})) || return 0
	exec 7> >(exec setsid bash -c "$(declare -f cgroups_thaw cgroups_remove)"'; cgroups_remove "$@"' \
		cgroups_remove "${dirs[@]}" >/dev/null 2>&1 8>&- 9>&-)
	for dir in "${dirs[@]}"; do
		chmod 755 "$dir"
		# A new v1 cpuset is empty, and takes no process.
		for file in cpuset.cpus cpuset.mems; do
			[[ ! -f $dir/tasks || ! -f $dir/$file ]] || cat "$dir/../$file" >"$dir/$file"
		done
		echo $$ >"$dir/cgroup.procs"
	done
	export WARDEN_HOST_CGROUPS
	WARDEN_HOST_CGROUPS=$(cgroups_list | grep /warden-host)
}

# cgroups_mount ROOT: shows them where the machine has the whole hierarchies.
cgroups_mount() {
	local mount dir
	mount -t tmpfs -o mode=755 tmpfs "$1/sys/fs/cgroup"
	find /sys/fs/cgroup -maxdepth 1 -type l -exec cp -Pt "$1/sys/fs/cgroup" {} +
	while read -r mount dir; do
		[[ -z $dir ]] || mount --bind -o X-mount.mkdir "$dir" "$1$mount"
	done <<<"${WARDEN_HOST_CGROUPS-}"
}
