#!/usr/bin/env bats
# No root process reads a file that the agent points at. The files are in /root/private, and a read
# shows in their access time. The twin opens that directory to the account, and sees them read.

load helpers

PRIVATE=/root/private
APP=/srv/work/app
WAYS=(
	'as_agent true'
	'warden reload agent'
	'warden check'
	'warden plan --account agent'
	"warden explain --account agent $APP/file"
	'doctor'
)

setup_file() {
	setup_host
	chmod 711 /root
}

setup() {
	stop_sandbox
	rm -rf $PRIVATE /srv/work
	mkdir -p $PRIVATE
	git init -q $PRIVATE/repository
	printf '[core]\nhooksPath = sesame\n' | tee $PRIVATE/config >>$PRIVATE/repository/.git/config
	git init -q $APP
	touch $APP/file
	chown -R agent: /srv/work
	policy "filesystem = { presets = [ \"@git\" ]; write = [ \"$APP\" ]; };"
}

# What it finds wrong with this host does not matter here.
doctor() {
	warden doctor || (($? == 1))
}

# plant SCRIPT: as the account, as if an earlier policy had protected nothing.
plant() {
	(cd $APP && setpriv --reuid agent --regid agent --init-groups sh -ec "$1")
}

# reads_by COMMAND: runs it, and sets READ to what it has read in $PRIVATE.
reads_by() {
	local all
	mapfile -t all < <(find $PRIVATE)
	touch -ha -d @0 "${all[@]}"
	# shellcheck disable=SC2086
	run -0 $1
	READ=$(stat -c '%X %n' "${all[@]}" | sed '/^0 /d; s/^[0-9]* //')
}

nothing_is_read() {
	local way
	chmod 700 $PRIVATE
	stop_sandbox
	for way in "${WAYS[@]}"; do
		reads_by "$way"
		[[ -z $READ ]] || { echo "$way has read $READ" && false; }
		output_lacks sesame
	done
}

# is_read_only_as_the_account FILE
is_read_only_as_the_account() {
	local way
	nothing_is_read
	chmod 755 $PRIVATE
	stop_sandbox
	for way in "${WAYS[@]}"; do
		reads_by "$way"
		grep -qxF "$1" <<<"$READ" || { echo "$way has not read $1" && false; }
	done
}

@test "an include in a repository's config is read only with the account's rights" {
	plant "printf '[include]\npath = $PRIVATE/config\n' >>.git/config"
	is_read_only_as_the_account $PRIVATE/config
}

@test "an include in the config of root's repository is not read with root's rights either" {
	plant "printf '[include]\npath = $PRIVATE/config\n' >>.git/config"
	chown root $APP/.git
	is_read_only_as_the_account $PRIVATE/config
}

@test "a gitdir pointer is followed only with the account's rights" {
	plant "rm -r .git; echo 'gitdir: $PRIVATE/repository/.git' >.git"
	is_read_only_as_the_account $PRIVATE/repository/.git/config
}

@test "a commondir pointer is followed only with the account's rights" {
	plant "echo $PRIVATE/repository/.git >.git/commondir"
	is_read_only_as_the_account $PRIVATE/repository/.git/config
}

@test "a symlink in place of the config is followed only with the account's rights" {
	plant "ln -sf $PRIVATE/config .git/config"
	is_read_only_as_the_account $PRIVATE/config
}

@test "a symlink in place of .git is followed only with the account's rights" {
	plant "rm -r .git; ln -s $PRIVATE/repository/.git .git"
	is_read_only_as_the_account $PRIVATE/repository/.git/config
}

@test "root reads through no other symlink in the project or the home" {
	plant "rm -r .git/hooks; mkdir -p /home/agent/.config/git /home/agent/.config/warden
		for dir in .git/hooks .git/modules .git/worktrees .vscode /home/agent/.local; do
			ln -s $PRIVATE/repository \$dir
		done
		for file in .gitmodules .git/config.worktree .git/packed-refs .warden.conf; do
			ln -s $PRIVATE/config \$file
		done
		cd /home/agent
		for file in .gitconfig .config/git/config .config/warden/warden.conf .ssh/authorized_keys .ssh/config; do
			ln -sf $PRIVATE/config \$file
		done"
	nothing_is_read
	reads_by "cat $APP/.gitmodules"
	[[ $READ == "$PRIVATE/config" ]]
}
