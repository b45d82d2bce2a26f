#!/usr/bin/env bats
# The hooks and scripts in a share that the owner's git settings name, in a home of mode 700.
# shellcheck disable=SC2016,SC2088 # git expands the tildes

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	as_plain 'rm -rf .gitconfig .config work.conf hooks'
	reset_shares
}

reloads() {
	warden log agent | grep -c reload || true
}

@test "what the owner's global settings name is read-only, and nothing of them shows" {
	owner 'mkdir .githooks tools absolute free && touch tools/{watch,clean,other} extra.conf
		git config --global core.hooksPath .githooks
		git config --global includeIf.gitdir:~/app/.path work.conf
		git config -f ~/work.conf core.fsmonitor tools/watch
		git config -f ~/work.conf include.path "~/app/extra.conf"
		mkdir -p ~/.config/git && git config -f ~/.config/git/config filter.x.clean "sh tools/clean"
		git config init.templateDir "~/app/absolute"'
	run -0 warden share agent "$APP"
	output_has .githooks
	cannot_write .githooks/pre-commit tools/watch tools/clean extra.conf absolute/file
	inside 'echo mine | tee free/file >>tools/other'
	run -0 as_agent 'ls -A /home/plain'
	output_is app
	run -0 warden explain --account agent "$APP/tools/watch"
	output_matches 'watch: read'
}

@test "settings and hooks that are symlinks from the home into the share are read-only" {
	owner 'mkdir dotfiles real && touch dotfiles/gitconfig script && ln -s dotfiles/gitconfig link
		ln -s app/link ~/.gitconfig && ln -s app/real ~/hooks && ln -s ../script real/pre-push
		git config --global core.hooksPath "~/hooks"'
	share_in_policy
	cannot_write dotfiles/gitconfig real/pre-commit script
	run -1 inside 'rm link'
	output_has 'Device or resource busy'
	inside 'touch dotfiles/other'
}

@test "a script that they name is protected in a share with no repository" {
	owner 'rm -rf .git && touch tool && git config --global diff.external "~/app/tool"'
	share_in_policy
	cannot_write tool
	inside 'echo mine >>file'
}

@test "a change of the global settings reaches the running sandbox, however it is saved" {
	owner 'mkdir first second'
	share_in_policy
	inside 'touch first/file second/file'
	owner 'git config --global core.hooksPath first'
	wait_for is_read_only first
	owner 'echo "hooksPath = second" >>~/.gitconfig'
	wait_for is_read_only second
}

@test "the owner's settings are read with the owner's rights, and not root's" {
	printf '[core]\nhooksPath = named\n' | install -m 600 /dev/stdin /etc/private.conf
	owner 'mkdir named && git config --global include.path /etc/private.conf'
	share_in_policy
	inside 'touch named/file'
	chown plain /etc/private.conf
	warden reload agent
	cannot_write named/file
}

@test "a file in the closed home that the repository's settings include is read by the owner" {
	owner 'mkdir first second third fourth && git config include.path "~/work.conf"
		git config -f ~/work.conf core.hooksPath first'
	share_in_policy
	cannot_write first/pre-commit
	inside 'touch {second,third,fourth}/file && git worktree add -q tree && mkdir tree/first'
	inside 'echo planted >tree/first/pre-push'
	settle
	[[ $(set_aside) == tree/first/pre-push ]]
	owner 'git config -f ~/work.conf core.hooksPath second'
	wait_for is_read_only second
	owner 'git config -f ~/hooks core.hooksPath third && git config --add include.path ../../hooks'
	wait_for is_read_only third
	owner 'git config -f ~/hooks core.hooksPath fourth'
	wait_for is_read_only fourth
}

@test "so is one that is named between a plan and its watcher's first look, as is a hooks path" {
	owner 'mkdir first second third && touch team.conf && git config include.path ../team.conf'
	share_in_policy
	inside 'touch {first,second,third}/file'
	before_first_scan owner 'git config core.hooksPath first'
	wait_for is_read_only first
	before_first_scan owner 'echo "[core] hooksPath = second" >>team.conf'
	wait_for is_read_only second
	before_first_scan owner 'git config -f ~/hooks core.hooksPath third && git config --add include.path ../../hooks'
	wait_for is_read_only third
}

@test "the owner's edit of a protected file at that time stays, and is read-only" {
	owner 'echo one >.envrc'
	share_in_policy
	before_first_scan owner 'echo two >>.envrc'
	[[ -z $(set_aside) ]]
	cannot_write .envrc
}

@test "a change of an included file in the share reaches the running sandbox" {
	owner 'mkdir first second third && touch team.conf dotfile && git config include.path ../team.conf
		ln -s app/dotfile ~/.gitconfig'
	share_in_policy
	inside 'touch {first,second,third}/file'
	owner 'git config -f team.conf core.hooksPath first'
	wait_for is_read_only first
	owner 'echo "hooksPath = second" >>team.conf'
	wait_for is_read_only second
	owner 'git config --global core.hooksPath third'
	wait_for is_read_only third
}

@test "the account's file in the place of an included one names nothing, and causes no reload" {
	owner 'mkdir named && touch team.conf && git config include.path ../team.conf
		git config --global include.path "~/app/other.conf"'
	share_in_policy
	inside true
	local before
	before=$(reloads)
	owner 'rm team.conf'
	inside 'for _ in {1..200}; do printf "[core]\nhooksPath = named\n" | tee team.conf >other.conf; done'
	settle
	inside 'touch named/file'
	[[ $(reloads) == "$before" && ! -e $APP/team.conf ]]
}

@test "the account cannot have its own file read as settings by overflowing the watcher's queue" {
	owner 'mkdir -p named sub/deep && git config include.path ../sub/deep/later.conf'
	share_in_policy
	inside 'mkdir many && printf "[core]\nhooksPath = named\n" >prepared'
	settle
	kill -STOP "$(pgrep -x warden-watcher)"
	inside 'seq -f many/%g "$(</proc/sys/fs/inotify/max_queued_events)" | xargs mkdir
		mv prepared sub/deep/later.conf'
	kill -CONT "$(pgrep -x warden-watcher)"
	wait_for test -e "$APP/sub/deep/later.conf.warden-aside"
	settle
	inside 'touch named/file'
}

@test "what the owner's later settings in the repository name is protected at once" {
	owner 'mkdir old && touch script && ln -s ../script old/pre-push'
	share_in_policy
	inside 'touch old/file'
	owner 'git config core.hooksPath old && git config core.fsmonitor tools/watch
		git config include.path ../later.conf'
	wait_for is_read_only old
	settle
	owner 'ln -s ../file old/post-merge'
	settle
	cannot_write old/pre-commit script file
	inside 'mkdir tools && echo true | tee tools/watch >tools/other'
	owner 'touch later.conf'
	wait_for is_read_only later.conf
	settle
	[[ $(set_aside) == tools/watch ]]
}

@test "the account's worktree keeps copies of the owner's hooks, and no others" {
	owner 'mkdir .githooks && echo true | tee .githooks/{pre-commit,pre-push} && git add . &&
		git commit -qm hooks && git config core.hooksPath .githooks'
	share_in_policy
	inside 'git worktree add -q tree && git clone -q . clone && echo mine >clone/.githooks/pre-push'
	settle
	owner 'echo : >>.githooks/pre-commit'
	inside ': >>tree/.githooks/pre-commit'
	settle
	[[ -z $(set_aside) && -z $(inside 'git -C tree status --porcelain') ]]
	inside 'echo planted | tee tree/.githooks/post-commit >>tree/.githooks/pre-push
		cp tree/.githooks/{pre-commit,post-merge}
		mkdir -p ready/.githooks && echo planted >ready/.githooks/pre-commit
		mkdir linked && ln -s ../clone/.githooks linked/.githooks'
	settle
	inside 'for dir in ready linked; do echo "gitdir: ../.git" >$dir/.git; done'
	settle
	[[ $(set_aside) == 'linked/.githooks ready/.githooks/pre-commit tree/.githooks/post-commit tree/.githooks/post-merge tree/.githooks/pre-push' ]]
}

@test "a global core.hooksPath holds in new repositories, and the owner's own stay whole" {
	owner 'git config --global core.hooksPath .githooks && mkdir -p mine/.githooks && echo true >mine/.githooks/pre-commit'
	share_in_policy
	inside 'mkdir -p before/.githooks plain/.githooks && echo planted | tee {before,plain}/.githooks/pre-commit
		git init -q before && git init -q after && mkdir after/.githooks && echo planted >after/.githooks/pre-push'
	owner 'git init -q mine'
	wait_for is_read_only mine/.githooks
	settle
	[[ $(set_aside) == 'after/.githooks/pre-push before/.githooks/pre-commit' ]]
}

@test "a hook that is a symlink stays in a new worktree while it and its target are the owner's" {
	owner 'mkdir .githooks && echo true >script && ln -s ../script .githooks/pre-commit && git add . &&
		git commit -qm hooks && git config core.hooksPath .githooks'
	share_in_policy
	inside 'mkdir -p first/.githooks && echo planted >first/script && echo "gitdir: ../.git" >first/.git'
	settle
	inside 'cp -P {.,first}/.githooks/pre-commit && for tree in its edited moved; do git worktree add -q $tree; done'
	owner 'git worktree add -q mine'
	wait_for is_read_only mine/script
	inside 'echo planted >>edited/script && ln -sf ../file moved/.githooks/pre-commit
		ln -s ../script moved/.githooks/pre-push'
	settle
	[[ $(set_aside) == 'edited/script first/script moved/.githooks/pre-commit moved/.githooks/pre-push' ]]
	[[ -L $APP/its/.githooks/pre-commit && -z $(owner 'git -C its status --porcelain') ]]
}

# The branch "old" has another pre-push than the owner's checkout, and a post-merge.
commit_hooks() {
	owner 'mkdir .githooks && echo true | tee script .githooks/{commit-msg,post-merge} >.githooks/pre-push
		chmod +x script .githooks/* && git add . && git commit -qm old && git branch old
		echo : >>.githooks/pre-push && git rm -q .githooks/post-merge && git commit -qam new && git branch new'
}

is_clean() {
	settle
	[[ -z $(set_aside) && -z $(owner "git -C $1 status --porcelain") ]]
}

@test "the account's new worktree lacks the hooks that would be set aside, and is clean" {
	commit_hooks
	owner 'ln -s ../../outside .githooks/pre-commit && git add . && git commit -qm link'
	share_in_policy
	inside true
	owner 'git config core.hooksPath .githooks'
	settle
	run -0 inside 'git worktree add -q sub/tree'
	output_has '.githooks/pre-commit may not be made in this sandbox, so the worktree lacks it'
	[[ $(cd "$APP/sub/tree/.githooks" && echo *) == 'commit-msg pre-push' ]]
	inside 'cd sub/tree && echo two >file && git commit -qam two && git reset -q --hard'
	is_clean sub/tree
	[[ $(owner 'git show --format= --name-only tree') == file ]]
	for command in 'git worktree add old' 'cd sub && git worktree add -d ../a/ old' "git -C .githooks worktree add -b b $APP/b old"; do
		inside "$command"
	done
	for tree in old a b; do
		is_clean $tree
		[[ $(ls "$APP/$tree/.githooks") == commit-msg ]]
	done
	inside 'git worktree add -qd /tmp/elsewhere && test -L /tmp/elsewhere/.githooks/pre-commit'
}

@test "such a worktree runs post-checkout as git would, and a sparse one is refused" {
	commit_hooks
	owner 'git config core.hooksPath .githooks
		echo "echo \$PWD \$* \$GIT_DIR" >.githooks/post-checkout && chmod +x .githooks/post-checkout'
	share_in_policy
	run -0 inside 'git worktree add -q --checkout tree old'
	[[ ${lines[-1]} == "$APP/tree $(printf %040d 0) $(owner 'git rev-parse old') 1" ]]
	run -126 inside 'git -c core.sparseCheckout=true worktree add -d sparse old'
	output_has 'a sparse worktree could not leave out the hooks'
}

@test "a clone by a path that ends with a slash leaves the owner's uncommitted work alone" {
	owner 'echo edited >file && touch new && git add new'
	share_in_policy
	inside 'git clone -q . /tmp/up && git clone -q ../../../tmp/up/'
	[[ $(owner 'git status --porcelain') == $' M file\nA  new\n?? up/' && -e $APP/up/file ]]
}

@test "in its worktree the account cannot switch to other hooks than the owner's, and can to those" {
	commit_hooks
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	inside 'git worktree add -q tree && git worktree add -qb later later old'
	for command in 'switch old' 'reset --hard old' 'checkout old -- .githooks/pre-push'; do
		run -126 inside "git -C tree $command"
		output_matches 'would have to (change|create) .githooks/p'
	done
	run -126 inside 'git -C tree revert --no-edit HEAD'
	output_matches 'would have to (change|create) .githooks/p'
	owner 'ln -s ../script .githooks/pre-commit && git add .githooks && git commit -qm link && git branch -f new'
	inside 'git -C later rebase -q new && test -x later/.githooks/pre-push -a -x later/.githooks/pre-commit'
	is_clean tree
	is_clean later
}

@test "under a global core.hooksPath the account's clone lacks the hooks, and is clean" {
	commit_hooks
	owner 'git config --global core.hooksPath .githooks'
	share_in_policy
	run -0 inside 'git clone -q . clone'
	output_has '.githooks/pre-push may not be made in this sandbox, so the clone lacks it'
	is_clean clone
	inside 'mkdir from && git clone -q --bare . from/one.git && git clone -q . from/two && git bundle create -q from/three.bundle --all
		git clone -q --bare . from/four && mkdir to'
	for source in one.git/ two/.git three.bundle four//; do
		inside "cd to && git clone -q ../from/$source"
	done
	for name in one two three four; do
		[[ -e $APP/to/$name/file ]]
		is_clean to/$name
	done
	inside 'git clone -q . ~/clone && test -e ~/clone/.githooks/pre-push && rm -rf ~/clone'
}

@test "a hooks path that leads out of the account's worktree is watched" {
	owner 'git config core.hooksPath ../hooks'
	share_in_policy
	inside 'git worktree add -q a/tree && mkdir a/other'
	settle
	inside 'mkdir a/hooks && echo planted | tee a/hooks/pre-commit >a/other/pre-commit'
	settle
	[[ $(set_aside) == a/hooks ]]
	inside 'mkdir -p {b,c}/tree c/hooks && touch c/hooks/pre-push && ln -s . b/hooks
		echo "gitdir: ../../.git" | tee {b,c}/tree/.git'
	settle
	[[ $(set_aside) == 'a/hooks b/tree/.git c/tree/.git' ]]
}

@test "the account cannot move the owner's new repository to hooks of its own, and may move it whole" {
	share_in_policy
	inside true
	owner 'for name in one two; do
			git init -q $name && mkdir $name/.githooks && touch $name/.githooks/pre-push &&
				git -C $name config core.hooksPath .githooks
		done; git config core.hooksPath .githooks; git worktree add -q tree'
	wait_for is_read_only two/.githooks
	settle
	cannot_write .git/worktrees/tree/gitdir
	inside 'mkdir -p {new,other}/.githooks && echo planted | tee {new,other}/.githooks/pre-commit
		mv one/.git new/ && mv two whole
		mv .git/worktrees/{tree,renamed}
		echo "gitdir: $PWD/.git/worktrees/renamed" >other/.git'
	settle
	[[ $(set_aside) == 'new/.git new/.git/config.warden-aside other/.githooks/pre-commit' ]]
}

@test "settings that lead to /dev/null do not have the sandbox reloaded" {
	as_plain 'ln -s /dev/null .gitconfig'
	share_in_policy
	inside true
	local before
	before=$(reloads)
	settle
	inside 'echo >/dev/null'
	[[ $(reloads) == "$before" ]]
}

@test "what the owner's new symlink among the hooks leads to becomes read-only" {
	owner 'mkdir .githooks && touch one two three && git config init.templateDir .githooks'
	share_in_policy
	inside 'touch one two'
	owner 'ln -s ../../one .git/hooks/pre-commit && ln -s "$PWD/two" .githooks/pre-push'
	settle
	cannot_write one two
	inside 'touch three'
}

@test "the owner can put a symlink in the place of a directory of hooks" {
	owner 'mkdir shared && touch shared/pre-commit script && ln -s ../script shared/pre-push'
	share_in_policy
	hold : :
	owner 'rm -r .git/hooks && ln -s ../shared .git/hooks'
	settle
	cannot_write shared/pre-commit script
	release
	[[ -z $(set_aside) ]]
}

@test "an undo takes back the account's change to a file that has since become a hook" {
	owner 'mkdir .githooks && echo true | tee script .envrc >.githooks/pre-commit'
	warden share agent "$APP"
	inside 'echo planted | tee -a script .githooks/pre-commit >.githooks/pre-push'
	owner 'git config core.hooksPath .githooks && ln -s ../../script .git/hooks/pre-push && echo mine >.envrc
		git init -q lib && touch lib/script && ln -s ../../script lib/.git/hooks/pre-push'
	run -0 warden undo agent --yes
	output_has "changed  script  (named by git's hooks or settings)"
	output_has 'Kept: .envrc'
	local undone=${lines[-1]##* }
	run -0 owner 'cat script .githooks/* .envrc; test ! -e lib'
	output_is $'true\ntrue\nmine'
	warden undo agent --yes --to "$undone"
	run -0 owner 'cat script .githooks/pre-push; test -e lib/script'
	output_is $'true\nplanted\nplanted'
}

@test "diff sums up a submodule's objects in one line" {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib
		git -c protocol.file.allow=always submodule -q add ~/hooks vendor/lib'
	warden share agent "$APP"
	inside 'cd vendor/lib && echo new >file && git add file && git commit -qm new'
	run -0 warden diff agent
	output_has 'changed  .git/modules/vendor/lib/objects/  (in it: '
	output_has 'added    vendor/lib/file'
}

@test "diff says that an undo would detach the owner's new worktree outside" {
	warden share agent "$APP"
	owner 'git worktree add -q ~/hooks && git worktree add -q within'
	run -0 warden diff agent
	output_has 'An undo detaches the new worktree /home/plain/hooks,'
	[[ $output != *'new worktree /home/plain/app'* ]]
	run -0 warden undo agent --yes
	output_has 'An undo detaches the new worktree /home/plain/hooks,'
}

@test "the account cannot have a hidden file renamed, as what a hook of a moved repository leads to" {
	owner 'echo secret >site.key'
	share_in_policy
	inside true
	owner 'git init -q lib && git -C lib config core.hooksPath .githooks'
	settle
	inside 'mkdir -p new/.githooks && ln -s ../../site.key new/.githooks/pre-commit
		name=$(printf %0200d 0); for _ in {1..23}; do mkdir $name && cd -P $name; done 2>/dev/null
		mv /home/plain/app/lib/.git deep && sleep 0.6 && mv deep /home/plain/app/new/.git'
	settle
	[[ -e $APP/site.key && -d $APP/new/.git.warden-aside && ! -e $APP/new/.git ]]
}

@test "the account cannot keep a file from an undo by linking a hook to it" {
	owner 'git config core.hooksPath .githooks'
	warden share agent "$APP"
	inside 'touch one two && git init -q own && ln -s ../../../one own/.git/hooks/x.sample
		mkdir -p sub/.githooks && ln -s ../../two sub/.githooks/pre-commit
		git config -f .gitmodules submodule.sub.path sub'
	settle
	warden undo agent --yes
	run -0 ls -A "$APP"
	output_is $'.git\nfile'
}

@test "hooks are judged in the account's worktree under a hidden name, and a secret keeps its name" {
	owner 'git config core.hooksPath .githooks && mkdir -p old/.githooks && echo secret >old/.githooks/site.key'
	share_in_policy
	inside 'mkdir -p tree.key/.githooks && echo "gitdir: ../.git" >tree.key/.git'
	settle
	inside 'echo planted >tree.key/.githooks/pre-push'
	owner 'mkdir -p new/.githooks && echo secret >new/.githooks/site.key'
	wait_for is_masked new/.githooks/site.key
	inside 'echo "gitdir: ../.git" | tee {old,new}/.git'
	settle
	[[ $(set_aside) == 'new/.git tree.key/.githooks/pre-push' && -e $APP/old/.githooks/site.key ]]
}

@test "the owner can rename a repository whose hooks are symlinks, or are still to come" {
	owner 'git init -q one && mkdir one/.githooks && touch one/lint && ln -s ../lint one/.githooks/pre-commit
		git init -q two && for name in one two; do git -C $name config core.hooksPath .githooks; done'
	share_in_policy
	inside true
	owner 'mkdir two/.githooks'
	settle
	owner 'mv one first && mv two second'
	settle
	[[ -z $(set_aside) ]]
	cannot_write first/lint second/.githooks/pre-commit
}

@test "a thousand relative scripts are all watched, and with more the share is read-only" {
	owner 'seq -f "[filter \"f\"]clean = tools/%g" 1000 >>.git/config'
	share_in_policy
	inside 'git worktree add -q tree && mkdir tree/tools && echo planted | tee tree/tools/{1000,1001}'
	settle
	[[ $(set_aside) == tree/tools/1000 ]]
	inside 'mkdir -p .git/modules/x && printf "[core]\nfsmonitor = a/b\n" >.git/modules/x/config'
	stop_sandbox
	inside 'echo mine >>file'
	stop_sandbox
	owner 'git config core.fsmonitor a/b'
	cannot_write file
	run warden check
	output_has "git's settings name over 1000 hooks and scripts by a relative path, so $APP is read-only"
}

@test "the account cannot choose which file of the closed home is read as settings" {
	owner 'git config -f ~/work.conf core.fsmonitor private/name && git config include.path local'
	share_in_policy
	inside 'mkdir -p .git/modules/x && git config -f .git/modules/x/config include.path /home/plain/work.conf
		git init -q ~/own && git -C ~/own config include.path /home/plain/work.conf
		git config -f .gitmodules submodule.own.path ~/own
		mkdir .git/modules/y && ln -s ../../config .git/modules/y/config && cp .git/modules/{x/config,y/local}'
	stop_sandbox
	run -1 inside 'grep -c private/name /run/warden/paths'
	output_is 0
	owner 'git config include.path "~/work.conf"'
	wait_for inside 'grep -q private/name /run/warden/paths'
}

@test "a push runs hooks in the git directory, so a relative path is watched there too" {
	owner 'git config core.hooksPath .githooks && git config --global core.fsmonitor tools/watch
		git config --global init.templateDir hooks'
	share_in_policy
	inside 'git worktree add -q tree && git init -q --bare own.git && mkdir -p {.git,.git/worktrees/tree,own.git}/.githooks
		mkdir -p ready/{tools,objects} own.git/tools
		echo planted | tee {.git/worktrees/tree,own.git}/.githooks/update {ready,own.git}/tools/watch >ready/HEAD
		echo planted >.git/.githooks/update || true'
	settle
	inside 'mkdir ready/refs'
	settle
	[[ $(set_aside) == '.git/.githooks .git/worktrees/tree/.githooks/update own.git/tools/watch ready/tools/watch' ]]
}

@test "the hooks of a repository that is not shared are read-only in the part of it that is" {
	owner 'mkdir -p web/{.githooks,later} && touch web/{lint,free} && ln -s ../../web/lint .git/hooks/pre-push
		git config core.hooksPath web/.githooks'
	APP=$APP/web share_in_policy
	APP=$APP/web cannot_write .githooks/pre-commit lint
	inside 'touch web/{free,later/file}'
	owner 'git config core.hooksPath web/later'
	wait_for is_read_only web/later
}

@test "so are those of a linked worktree that is shared alone, or is made in a share" {
	commit_hooks
	owner 'git config core.hooksPath .githooks && git worktree add -q ~/hooks old'
	local tree=/home/plain/hooks
	APP=$tree share_in_policy
	APP=$tree cannot_write .githooks/pre-push
	APP=$tree inside 'echo mine >>file'
	owner "git worktree add -q $tree/later new"
	APP=$tree wait_for is_read_only later/.githooks
}

@test "the account cannot lead a shared subdirectory to another repository, and so free its hooks" {
	owner 'mkdir -p web/.githooks && git config core.hooksPath web/.githooks && git init -q ~/hooks'
	policy "filesystem = { share = [ \"$APP/web\", \"/home/plain/hooks\" ]; };"
	inside 'echo "gitdir: /home/plain/hooks/.git" >web/.git'
	stop_sandbox
	cannot_write web/.githooks/pre-commit
	inside 'touch web/free'
}

@test "the account's .git is not read as the owner where it leads to another writable tree" {
	owner 'git config -f ~/work.conf core.fsmonitor ~/app/private'
	mkdir -p /srv/open && chown plain /srv/open && chmod 777 /srv/open
	as_plain 'git init -q /srv/open'
	share_in_policy 'write = [ "/srv/open" ];'
	inside 'mkdir sub /srv/open/own && touch private && cd /srv/open/own && mkdir other
		git config -f other/config include.path /home/plain/work.conf'
	inside 'echo "gitdir: /srv/open/own/other" >sub/.git'
	settle
	inside 'chmod 055 /srv/open/own/other'
	stop_sandbox
	inside 'echo mine >private'
	[[ -z $(set_aside) ]]
}

@test "a new worktree is checked out whatever way its path takes, and an old one is never reset" {
	commit_hooks
	owner 'git config core.hooksPath .githooks && echo edited >file'
	share_in_policy
	inside 'git worktree add -q missing/../tree old || test ! -e tree'
	[[ ! -e $APP/tree || -e $APP/tree/file ]]
	run -128 inside 'git worktree add -q . old'
	[[ $(<"$APP/file") == edited ]]
}

@test "an undo brings back the hooks that the account has lost from its worktree" {
	commit_hooks
	owner 'git config core.hooksPath .githooks'
	warden share agent "$APP"
	inside 'for tree in one two three; do git worktree add -qd $tree; done'
	warden checkpoint agent
	inside 'git worktree remove one && rm -r two/.githooks && echo planted >>three/.githooks/pre-push'
	owner 'rm .githooks/commit-msg'
	settle
	run -0 warden undo agent --yes
	output_has 'commit-msg  (read-only in the sandbox, so undo leaves it deleted)'
	for tree in one two three; do
		[[ -x $APP/$tree/.githooks/pre-push && -x $APP/$tree/.githooks/commit-msg ]]
		is_clean $tree
	done
}

@test "the owner can edit in place the account's copy of a hook, unless the account has it open" {
	commit_hooks
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	inside 'git worktree add -q tree && git clone -q . clone'
	hold 'exec 5>>tree/.githooks/commit-msg' :
	# The watcher reads such files twice a second.
	sleep 2
	owner 'echo : | tee -a tree/.githooks/pre-push >>tree/.githooks/commit-msg
		printf "[alias]\nl = !ls\n" >>clone/.git/config'
	settle
	[[ $(set_aside) == tree/.githooks/commit-msg ]]
	cannot_write tree/.githooks/pre-push clone/.git/config
	release
}
