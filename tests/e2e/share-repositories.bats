#!/usr/bin/env bats
# What counts as a git directory in a share.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	as_plain 'rm -rf hooks'
	reset_shares
}

add_repositories() {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib
		git -c protocol.file.allow=always submodule -q add ~/hooks lib && git commit -qm lib && git clone -q --bare . bare'
}

undo_mends_repositories() {
	owner 'echo true | tee script bare/hooks/update >.git/modules/lib/hooks/pre-commit
		ln -s ../../script bare/hooks/post-update
		git -C lib config core.sshCommand ssh && git -C bare config core.pager less
		mkdir myhooks && echo true >myhooks/update && git -C bare config core.hooksPath "$PWD/myhooks"'
	settle
	warden checkpoint agent
	local before
	before=$(cd "$APP" && find . \( -type f -o -type l \) -exec sha256sum {} + | sort)
	run -1 inside 'find . -delete'
	warden reload agent
	stop_sandbox
	inside true
	warden undo agent --yes
	settle
	diff <(echo "$before") <(cd "$APP" && find . \( -type f -o -type l \) -exec sha256sum {} + | sort)
}

@test "an undo mends the git directories that were emptied before a restart, and spares their parts" {
	add_repositories
	warden share agent "$APP"
	inside true
	undo_mends_repositories
}

@test "also those that the owner has added while the sandbox ran, and the account's own can be removed" {
	warden share agent "$APP"
	settle
	add_repositories
	inside 'git clone -q --bare . own'
	settle
	inside 'rm -r own'
	undo_mends_repositories
}

@test "what the account has left in a directory stays its own when the owner makes that a repository" {
	share_in_policy
	inside 'mkdir -p bare/hooks && echo planted | tee script >bare/hooks/update && ln -s ../../script bare/hooks/post-update
		git config -f bare/config core.pager planted'
	stop_sandbox
	settle
	owner 'mkdir bare/{objects,refs} && cp .git/HEAD bare'
	settle
	[[ $(set_aside) == 'bare/config bare/hooks/post-update bare/hooks/update' ]]
}

@test "nor does the account's pass for the owner's because only the owner has written or named it" {
	owner 'git config -f notes core.pager planted'
	share_in_policy
	inside 'mkdir -p bare/hooks && mv notes bare/config && ln -s ../../file bare/hooks/post-update'
	stop_sandbox
	settle
	owner 'mkdir bare/{objects,refs} && cp .git/HEAD bare'
	settle
	[[ $(set_aside) == 'bare/config bare/hooks/post-update' ]]
}

@test "what the settings of the owner's git directory name stays protected while that lacks its HEAD" {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib && git clone -q --bare . bare
		git -c protocol.file.allow=always submodule -q add ~/hooks lib && touch lib/watch script
		git -C lib config include.path ~/hooks/more && git config -f ~/hooks/more core.fsmonitor ./watch
		git -C bare config core.fsmonitor "$PWD/script"'
	share_in_policy
	inside 'rm {bare,.git/modules/lib}/HEAD'
	for name in {bare,.git/modules/lib}/{objects,refs}; do
		run -1 inside "mv $name gone"
		output_has 'Device or resource busy'
	done
	stop_sandbox
	cannot_write script lib/watch bare/config
	inside 'mkdir tree && echo planted >tree/watch && echo "gitdir: ../.git/modules/lib" >tree/.git'
	settle
	[[ $(set_aside) == tree/watch ]]
}

@test "the account's settings do not pass for the owner's because it has had them protected" {
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	inside 'mkdir -p .git/modules/y one two sub/.githooks && git config -f .gitmodules submodule.sub.path sub
		for dir in one two; do git config -f $dir/config core.pager planted; done
		git config -f .git/modules/y/config include.path $PWD/one/config && ln -s ../../two/config sub/.githooks/x'
	stop_sandbox
	inside ': >>one/config'
	cannot_write two/config
	settle
	inside 'mkdir {one,two}/{objects,refs}'
	settle
	[[ $(set_aside) == 'one/config two/config'* ]]
	[[ $(cat "$APP"/{one,two}/config) != *planted* ]]
}

@test "the owner's branches and sources may have the names of git's parts" {
	owner 'git clone -q --bare . ~/hooks && git remote add origin ~/hooks && git -C ~/hooks branch config
		git -C ~/hooks branch hooks/form && git fetch -q origin
		mkdir -p src/logs/hooks/useLogs src/{config,hooks/useRef} && echo debug >src/logs/config'
	share_in_policy
	settle
	owner 'git -C ~/hooks branch objects/store && git fetch -q origin && mkdir src/logs/objects src/{objects,refs}'
	settle
	[[ -z $(set_aside) ]]
}

@test "the owner's git completes no repository for the account, even while no sandbox runs" {
	share_in_policy
	inside 'cd .git && rm -r logs
		mkdir -p {logs,refs/remotes/up}/objects {lfs,refs/remotes/up}/refs && cp HEAD lfs
		for dir in logs lfs refs/remotes/up; do git config -f $dir/config core.fsmonitor planted; done'
	stop_sandbox
	[[ $(set_aside) == '.git/lfs/config .git/logs/config .git/refs/remotes/up/config' ]]
}

@test "a repository that the account completes before the first scan is judged as its own" {
	share_in_policy
	hold 'for dir in bare other renamed; do
			mkdir -p $dir/hooks && ln -s /bin/sh $dir/hooks/update && git config -f $dir/config core.pager planted
		done; mkdir sub {bare,other}/objects
		ln -s ../../file renamed/FETCH_HEAD
		mkdir ready && ln -s ../../file ready/HEAD' \
		'mv renamed sub/.git; mkdir {bare,other}/refs; rm -r .git/logs; mv ready .git/logs'
	sleep 0.1
	before_first_scan release
	[[ $(set_aside) == "$(echo .git/logs/.HEAD {bare,other}/{config,hooks/update} sub/.git/{FETCH_HEAD,config,hooks/update})" ]]
	[[ ! -L $APP/.git/logs/HEAD ]]
}

@test "the owner's repository that the account empties before the first scan is still known" {
	owner 'git clone -q --bare . bare && git -C bare config core.pager less'
	share_in_policy
	hold : 'rm bare/HEAD'
	before_first_scan release
	owner 'cp .git/HEAD bare'
	settle
	[[ -z $(set_aside) ]]
	is_read_only bare/config
}

@test "older hooks are set aside in a tree that becomes a work tree before the first scan" {
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	hold 'mkdir -p tree/.githooks && echo planted >tree/.githooks/pre-push && echo "gitdir: ../.git" >tree/pointer' \
		'mv tree/{pointer,.git}'
	sleep 0.1
	before_first_scan release
	[[ $(set_aside) == tree/.githooks/pre-push ]]
}

@test "the hooks of a repository that the owner adds are read-only as a whole, and not those of the account's" {
	share_in_policy
	settle
	owner 'git init -q mine && echo true >mine/.git/hooks/library.sh'
	inside 'git init -q own'
	settle
	cannot_write mine/.git/hooks/{library.sh,update}
	inside 'rm -r own'
}

@test "nor does the owner's git complete one in a git directory of any name, whichever came first" {
	share_in_policy
	inside 'git init -q --separate-git-dir store sub && mkdir -p {store,later}/logs later/objects
		echo ~/.git | tee {store,later}/logs/commondir'
	settle
	inside 'cp .git/HEAD later && mkdir later/refs'
	settle
	[[ $(set_aside) == 'later/refs store/logs/commondir' ]]
}

@test "the account cannot have what policy covers renamed, by dressing its directory up as git's" {
	owner 'mkdir -p keys links/logs secret ruled/hooks && echo token | tee keys/prod secret/config ruled/hooks/x
		ln -s ../keys/prod links/server.pem && ln -s ../../file links/logs/current'
	share_in_policy "hide = [ \"$APP/**/*.pem\", \"$APP/secret/config\" ];
		read = [ \"$APP/links/logs\", \"$APP/ruled/hooks\" ];"
	inside 'mkdir {links,secret,ruled}/objects && touch {links,secret,ruled}/HEAD'
	settle
	inside 'mkdir {links,secret,ruled}/refs'
	settle
	[[ $(set_aside) == 'links/refs ruled/refs secret/refs' ]]
	stop_sandbox
	[[ $(inside 'cat keys/prod secret/config* 2>&1') != *token* ]]
}

@test "git directories that are nested in each other do not multiply the watcher's work" {
	share_in_policy
	inside 'mkdir -p "$(printf "logs/%.0s" {1..40})" && cd "$_" && touch {1..1000}'
	settle
	strace -qq -c -U calls -o "$BATS_TEST_TMPDIR/calls" -p "$(pgrep -x warden-watcher)" 3>&- &
	wait_for grep -q '^TracerPid:.[1-9]' "/proc/$(pgrep -x warden-watcher)/status"
	inside 'cd "$(printf "logs/%.0s" {1..40})" && for _ in {1..39}; do cd .. && mkdir refs worktrees objects; done'
	settle
	kill $!
	wait $! || true
	(($(awk '$2 == "total" { print $1 }' "$BATS_TEST_TMPDIR/calls") < 40 * 1000))
}
