#!/usr/bin/env bats
# filesystem.share: the mount, and what is refused.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	reset_shares
}

@test "the account works in a share as its owner, and nothing else of a closed home shows" {
	run -1 inside true
	output_has 'No such file or directory'
	share_in_policy
	run -0 inside 'echo two >>file && mkdir dir && echo new >dir/new && chmod 750 file &&
		git add . && git commit -qm second && stat -c %U:%G . file .git/config && ls -A ..'
	output_is $'agent:agent\nagent:agent\nagent:agent\napp'
	run -0 find "$APP" ! -user plain -o ! -group plain
	output_is ''
	run -0 owner 'echo three >>dir/new && git commit -qam third && git log --format=%s && stat -c %a file ..'
	output_is $'third\nsecond\nfirst\n750\n700'
}

@test "a share is mapped and reached inside another grant, which shows no more of the home" {
	share_in_policy 'read = [ "/home" ];'
	run -0 inside 'echo two >file && ls -A ..'
	output_is app
	install -d -o plain -m 700 /srv/open/mine
	policy 'filesystem = { write = [ "/srv/open" ]; };'
	run -1 as_agent 'touch /srv/open/mine/file'
	output_has 'Permission denied'
	policy 'filesystem = { write = [ "/srv/open" ]; share = [ "/srv/open/mine" ]; };'
	as_agent 'touch /srv/open/mine/file'
}

@test "a tree that becomes a share in a running sandbox is mapped, and no longer once it is none" {
	install -d -o plain /srv/turns
	policy 'filesystem = { write = [ "/srv/turns" ]; };'
	run -0 as_agent 'touch /tmp/mark; stat -c %U /srv/turns'
	output_is plain
	policy 'filesystem = { share = [ "/srv/turns" ]; };'
	run -0 as_agent 'rm /tmp/mark && touch /tmp/mark && stat -c %U /srv/turns'
	output_is agent
	policy 'filesystem = { write = [ "/srv/turns" ]; };'
	run -0 as_agent 'rm /tmp/mark && stat -c %U /srv/turns'
	output_is plain
}

@test "plan, explain and check see a share as the account does" {
	owner 'echo secret >.env'
	share_in_policy
	run -0 warden check
	output_is 'The policy is valid'
	run -0 warden explain --account agent "$APP/file"
	output_has "$APP/file: writable"
	output_has "decided by share \"$APP\""
	run -0 warden explain --account agent "$APP/.env"
	output_has "$APP/.env: hidden"
	run -0 warden explain --account agent /home/plain/diary
	output_has 'diary: hidden'
	share_in_policy "read = [ \"$APP\" ];"
	run -0 warden plan --account agent --json
	[[ $(jq -r ".paths[] | select(.path == \"$APP\").access" <<<"$output") == read ]]
	run -1 grep plain /proc/self/mountinfo
}

@test "files of another group or owner work as they do for the owner" {
	groupadd -f team
	install -d -o plain -g team -m 2770 "$APP/team"
	install -o plain -g team -m 600 /dev/null "$APP/team/file"
	install -m 644 /dev/null "$APP/roots"
	install -o daemon -m 644 /dev/null "$APP/daemons"
	share_in_policy
	run -1 inside 'echo text >roots'
	output_has 'Permission denied'
	inside 'echo text >team/file && touch team/new && rm -f roots daemons'
	run -0 stat -c %U:%G "$APP/team/new"
	output_is plain:team
}

# refused DIR TEXT: both `warden check` and a login say TEXT of it.
refused() {
	policy "filesystem = { share = [ \"$1\" ]; };"
	run -1 warden check
	output_has "$2"
	stop_sandbox
	clear_syslog
	run ! as_agent true
	logged "$2"
}

@test "a tree of root's, a system directory, a home and a file system without mapping are refused" {
	mkdir -p /srv/roots /srv/ram
	refused /srv/roots 'it belongs to root'
	refused /usr/local/lib 'is a system directory, and cannot be shared'
	refused /home/plain 'it holds the whole home of plain; share a project in it'
	mount -t ramfs ram /srv/ram
	chown plain /srv/ram /srv/roots
	refused /srv/ram 'cannot map owners; move it to ext4'
	umount /srv/ram
	policy 'filesystem = { share = [ "/srv/roots", "/srv/gone" ]; };'
	run -0 warden check
	output_has 'skipped share "/srv/gone": it does not exist'
	as_agent 'touch /srv/roots/file'
}

@test "a symlink or a directory that is swapped in on the way to a share leads nowhere" {
	as_plain 'mkdir -p way/app other/app && echo private >other/app/file'
	policy 'filesystem = { share = [ "/home/plain/way/app" ]; };'
	as_agent 'touch /home/plain/way/app/mine'
	as_plain 'mv way was && ln -s other way'
	run -1 warden reload agent
	output_has 'it is not a directory, or its path has a symlink; name the real path'
	run -0 --separate-stderr as_agent 'ls /home/plain/way/app'
	output_is mine
	refused /home/plain/way/app 'its path has a symlink'

	install -d -m 777 /srv/common
	install -d -o plain /srv/common/app
	refused /srv/common/app 'the account can write /srv/common, and so put another directory'
	chmod +t /srv/common
	as_agent 'touch /srv/common/app/file'
}

@test "a share is refused where it cannot be enforced" {
	share_in_policy
	run -125 as_plain 'cd app && warden exec -- true'
	output_has '"warden exec" has no shares'
	policy "accounts = ( { name = \"agent\"; filesystem = { share = [ \"$APP\" ]; }; } );"
	as_plain 'cd app && warden exec -- true'
	echo 'backend = "podman"; require_pam = false;' >>/etc/warden.conf
	run -1 warden check
	output_has 'use the backend bubblewrap'
}

@test "the account cannot leave a set-ID program of the owner's" {
	share_in_policy
	run -1 inside 'cp /bin/true program && chmod 755 program && chmod 4755 program'
	output_has 'Operation not permitted'
	run -1 inside 'chmod 2755 program'
	output_has 'Operation not permitted'
	echo 'syscalls = { set_id = true; };' >>/etc/warden.conf
	run -1 warden check
	output_has 'with syscalls.set_id, the account could leave a set-ID program'
	share_in_policy
	echo 'syscalls = { nested = true; };' >>/etc/warden.conf
	run -1 warden check
	output_matches 'with syscalls.nested.*set syscalls.nested = false, or use filesystem.write'
	for call in clone3 openat2 io_uring_setup; do
		share_in_policy
		echo "syscalls = { allow = [ \"$call\" ]; };" >>/etc/warden.conf
		run -1 warden check
		output_has "with $call, the account could"
	done

	stop_sandbox
	policy 'syscalls = { set_id = true; };'
	as_agent true
	share_in_policy
	run -1 warden reload agent
	output_has 'the syscall filter changes only at a restart'
	stop_sandbox
	inside true
}

@test "a share has @secrets, @git and @editors unasked, and other grants do not" {
	local hidden='.env sub/.env.local .env.production .env.test .env.private sub/tls.key aws.pem .npmrc'
	local shown='.env.example .env.local.sample .env.template .env.dist .env.tmpl cacert.pem id_rsa.pub'
	shown+=' node_modules/test.key'
	install -d -o agent /srv/grant
	echo text >/srv/grant/.env
	owner "mkdir sub .vscode node_modules; rm -r .git/hooks; for name in $hidden $shown .vscode/tasks.json; do echo text >\$name; done"
	share_in_policy 'write = [ "/srv/grant" ];'
	run -0 inside "grep -l text $hidden $shown /srv/grant/.env | xargs"
	output_is "$shown /srv/grant/.env"
	is_read_only .git/config
	is_read_only .git/hooks
	is_read_only .vscode/tasks.json
	[[ $(stat -c %U "$APP/.git/hooks") == plain ]]

	share_in_policy 'write = [ "/srv/grant" ]; read = [ "/home/plain/app/.npmrc" ];'
	inside 'grep -q text .npmrc'
	share_in_policy 'write = [ "/srv/grant" ]; presets = [ "!@secrets", "!@editors" ];'
	inside 'grep -q text .env && touch .vscode/tasks.json'
	policy 'filesystem = { write = [ "/srv/grant" ]; presets = [ "@secrets" ]; };'
	run -0 as_agent 'cat /srv/grant/.env'
	output_is ''
	policy 'filesystem = { presets = [ "@secrets" ]; };'
	run -0 as_plain 'cd app && warden exec -- grep -l text .env .env.example'
	output_is .env.example
}

@test "an undo gives back the owner's groups, and names a file whose owner or group it cannot" {
	groupadd -f team
	usermod -aG team plain
	install -d -o plain -g team -m 2775 "$APP/team"
	install -o plain -g team -m 640 /dev/null "$APP/settings"
	install -o plain -g team -m 640 /dev/null "$APP/same"
	install -o plain -g daemon -m 640 /dev/null "$APP/foreign"
	install -m 644 /dev/null "$APP/roots"
	warden share agent "$APP"
	inside 'echo text | tee settings >foreign; chmod u+w team; chgrp agent same; rm -f roots'
	run -0 warden undo agent --yes
	gpasswd -d plain team
	[[ $(sed -n 's/^Restored without its owner.*: //p' <<<"$output" | xargs) == 'foreign roots' ]]
	run -0 stat -c '%a %U:%G' "$APP"/{team,settings,same,foreign}
	output_is $'2775 plain:team\n640 plain:team\n640 plain:team\n640 plain:plain'
}

@test "the command that an undo of some paths prints takes back that undo alone" {
	warden share agent "$APP"
	inside "echo agent >\"it's\""
	run -0 warden undo agent --yes -- "it's"
	owner 'touch later'
	eval "${lines[-1]#*sudo }" <<<y
	[[ $(<"$APP/it's") == agent && -e $APP/later ]]
}
