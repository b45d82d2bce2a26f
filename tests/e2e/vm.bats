#!/usr/bin/env bats
# The package on a real host: Debian's kernel, systemd, logind and cgroup v2, in one virtual machine.
# shellcheck disable=SC2016

load helpers
load ../vm/vm
load vm

setup_file() {
	vm_supported || return 0
	vm_with_warden </dev/null
	vm bash -e <<-EOF
		$(declare -f install_where)
		install_where
		mkdir /etc/systemd/logind.conf.d
		printf '[Login]\nKillUserProcesses=yes\nUserStopDelaySec=0\n' >/etc/systemd/logind.conf.d/test.conf
		systemctl restart systemd-logind
	EOF
}

setup() {
	vm_supported || skip "the virtual machine needs Debian 12 or 13 on x86-64"
}

@test "ssh, su, sudo and cron are confined, and another account is not" {
	vm 'echo "@reboot agent /usr/local/bin/where >cron.out" >/etc/cron.d/test; rm /run/crond.reboot; systemctl restart cron'
	run -0 vm 'cd /; ssh agent@localhost where; ssh -tt agent@localhost where | tr -d "\r"
		su - agent -c where; sudo -u agent where; ssh plain@localhost where'
	output_is $'inside\ninside\ninside\ninside\noutside'
	vm_until 'grep -x inside /home/agent/cron.out'
}

@test "the account has no user manager and no process outside, and no unit is left failed" {
	run -0 vm_ssh plain 'systemd-run --user -qP where'
	output_is outside
	run -1 vm_ssh agent 'XDG_RUNTIME_DIR=/run/user/$(id -u) systemd-run --user -qP where'
	output_matches 'Failed to connect to (user scope )?bus'

	vm 'loginctl enable-linger agent'
	vm_ssh agent 'tmux new-session -d "sleep 1000"'
	run -0 vm 'ps -u agent -o pidns= | sort -u; ps -p 1 -o pidns='
	((${#lines[@]} == 2 && lines[0] != lines[1]))
	no_failed_unit
}

@test "with the drop-in's program missing, the gate still refuses a user manager and others get one" {
	vm 'mv /usr/libexec/warden/warden-confined /root'
	run --separate-stderr vm 'unit=user@$(id -u agent); systemctl start $unit; systemctl is-active $unit
		systemctl reset-failed $unit; ssh plain@localhost systemctl --user is-active default.target'
	vm 'mv warden-confined /usr/libexec/warden; loginctl disable-linger agent'
	[[ ${lines[-2]} == failed && ${lines[-1]} == active ]]
}

@test "tmux survives logout with KillUserProcesses=yes, which ends another account's" {
	vm 'warden stop agent'
	vm_ssh agent 'tmux new-session -d -s work "sleep 1000"'
	vm_ssh plain 'tmux new-session -d -s work "sleep 1000"'
	vm_until '! pgrep -u plain tmux && [[ -z $(loginctl list-sessions --no-legend) ]]'
	vm_ssh agent 'tmux has-session -t work'
}

@test "a sandbox survives a restart of sshd, journald, logind and cron, and still logs" {
	vm 'systemctl restart ssh systemd-journald systemd-logind cron && systemctl daemon-reexec'
	vm 'journalctl -n 0 --cursor-file cursor' >/dev/null
	vm_ssh agent 'tmux has-session -t work && curl -s -o /dev/null http://after.example.com/'
	vm_until 'journalctl --after-cursor "$(<cursor)" | grep "sshd.*session closed for user agent"'
	vm_until 'journalctl -t warden-helper --facility authpriv | grep after.example.com'
}

@test "a sandbox that a cron job started survives the end of cron" {
	vm 'warden stop agent; echo "@reboot agent tmux new-session -d -s job sleep 1000" >/etc/cron.d/test
		rm /run/crond.reboot; systemctl restart cron'
	vm_until 'pgrep -u agent -x sleep'
	vm 'rm /etc/cron.d/test; systemctl kill -s KILL cron'
	vm_agent 'tmux has-session -t job'
}

@test "file rules hold on this kernel, and reload changes them under a running process" {
	vm 'install -d -o agent /srv/project /srv/docs; echo hunter2 | tee /srv/project/{.env,notes} >/srv/docs/page'
	vm_policy 'filesystem = { write = [ "/srv/project" ]; read = [ "/srv/docs" ]; hide = [ "/srv/project/**/.env" ]; };'
	run -0 vm_agent 'tmux new-session -d sleep 1000; cd /srv; grep -ls hunter2 project/{.env,notes} docs/page
		for dir in project docs /usr; do touch $dir/new 2>/dev/null && echo wrote $dir; done
		mv project/.env project/moved 2>/dev/null || echo pinned'
	output_is $'project/notes\ndocs/page\nwrote project\npinned'

	vm 'cat >/etc/warden.conf; warden reload' \
		<<<'filesystem = { write = [ "/srv/project", "/srv/docs" ]; hide = [ "/srv/project/notes" ]; };'
	run -0 vm_agent 'cd /srv; tmux has-session && touch docs/new && grep -ls hunter2 project/{.env,notes} || true'
	output_is project/.env
}

@test "on this kernel no open reads a later match, the account's own works, and a revoked tree is gone" {
	vm 'install -d -o agent /srv/late'
	vm_policy 'filesystem = { write = [ "/srv/late" ]; hide = [ "/srv/late/**/*.env" ]; };'
	vm_agent 'cd /srv/late; echo mine >own.env; echo more >>own.env; grep -q more own.env
		(touch ready; until [ -e done ]; do read -r line <.env && echo "$line"; done; touch over; exec sleep 600) >~/seen 2>/dev/null </dev/null &'
	vm_until 'test -e /srv/late/ready'
	vm 'cd /srv/late; for i in $(seq 300); do echo SECRET >.env; rm .env; done; echo SECRET >>own.env; touch done'
	vm_until 'test -e /srv/late/over'
	run -0 vm_agent 'cat ~/seen /srv/late/own.env 2>/dev/null; true'
	output_is ''
	run -0 vm ': >/etc/warden.conf; warden reload'
	output_has 'ended 1 process that stood in a changed path'
}

@test "the proxy reaches an allowed server by each route, and nothing else" {
	vm 'echo 127.0.0.2 good.example.com bad.example.com >>/etc/hosts
		systemd-run -q python3 -m http.server -b 127.0.0.2 -d /srv/docs 80'
	vm_until 'curl -fs good.example.com/page'
	vm_policy 'network = { allow = [ "good.example.com" ]; allow_addresses = [ "127.0.0.2/32" ]; };'
	run -0 vm_agent 'for host in good.example.com bad.example.com 127.0.0.2; do
			for way in -g -p "-x socks5h://127.0.0.1:3128" "--noproxy *"; do
				(set -f; curl -fs $way http://$host/page >/dev/null) && printf y || printf n
			done
			echo
		done'
	output_is $'yyyy\nnnnn\nnnnn'
	vm_until 'warden log agent --denied | grep bad.example.com'
}

@test "a refused syscall is logged by name" {
	run -1 vm_agent 'unshare -U true'
	output_has 'unshare failed: Operation not permitted'
	vm_until 'warden log agent --denied | grep "syscall.*unshare"'
}

@test "on this kernel a program is recorded, with its arguments and directory" {
	vm_agent 'cd /usr/share && /bin/true recorded'
	vm_until 'warden log agent --programs | grep "exec /bin/true .*recorded.*directory=/usr/share"'
}

@test "warden exec confines an ordinary user's command" {
	run -0 vm_ssh plain 'mkdir -p work .aws && echo key >.aws/credentials && cd work && git init -q &&
		warden exec --allow good.example.com -- sh -c "warden inside && touch new && curl -fs good.example.com/page
			cat ~/.aws/credentials; touch ~/new .git/hooks/new; true" 2>/dev/null; ls new ~/new .git/hooks/new 2>/dev/null; true'
	output_is $'hunter2\nnew'
}

@test "the memory limit ends a hog inside, with swap to spare, and is logged" {
	local hog='python3 -c "bytes([1]) * (200 << 20)"'
	vm 'fallocate -l 400M /swap && chmod 600 /swap && mkswap -q /swap && swapon /swap'
	vm_agent "$hog"
	vm_policy 'resources = { memory_mb = 96; };'
	run -0 vm_ssh agent "tmux new-session -d sleep 1000; $hog; echo \$?; tmux has-session"
	grep -qx 137 <<<"$output"
	limit_logged memory
}

@test "a login and warden exec see their own memory.max, and cannot change it" {
	local script='cd /sys/fs/cgroup; echo max >memory.max; cat memory.max'
	vm_policy 'resources = { memory_mb = 96; };'
	run -0 vm_agent "$script"
	output_has 'memory.max: Read-only file system'
	grep -qx $((96 << 20)) <<<"$output"
	# This cgroup belongs to the user, so only the mount protects it.
	run -0 vm_ssh plain "mkdir -p work && cd work && warden exec -- bash -c ${script@Q}"
	output_has 'memory.max: Read-only file system'
	grep -qx $((96 << 20)) <<<"$output"
}

@test "the process limit covers all logins together, is logged, and warden stop still works" {
	local fill='python3 -c "
import os, time
for count in range(60):
    try:
        if os.fork() == 0:
            os.closerange(0, 3), time.sleep(1000)
    except OSError:
        break
print(count)"'
	vm_policy 'resources = { processes = 90; };'
	run -0 vm_agent "$fill"
	output_is 59
	vm 'systemctl daemon-reload'
	run -0 vm_ssh agent "$fill"
	((output < 30))
	limit_logged processes
	vm 'warden stop agent'
	nothing_left
}

@test "the CPU, disk and /tmp limits bite" {
	vm_policy 'resources = { cpu_cores = 0.25; io_mb_per_s = 2; tmp_mb = 8; };'
	# A limit puts a floor under a time, which no load on the machine can break.
	run -0 vm_agent 'tmux new-session -d sleep 1000; python3 -c "
import time
start = time.time(), time.process_time()
while time.process_time() - start[1] < 1: pass
print(int(time.time() - start[0]))"
		start=$SECONDS; dd if=/dev/zero of=big bs=1M count=12 oflag=direct status=none; echo $((SECONDS - start))
		head -c 4M /dev/zero >/tmp/small && ! head -c 9M /dev/zero 2>/dev/null >/tmp/big'
	((lines[0] >= 3 && lines[1] >= 4))
	vm 'grep -r "^nr_throttled [1-9]" --include cpu.stat /sys/fs/cgroup | grep warden'
}

@test "warden exec has limits through the user's systemd, and fails without one" {
	local hog='mkdir -p work && cd work && warden exec -- python3 -c "bytes([1]) * (200 << 20)"; echo $?'
	vm_policy 'resources = { memory_mb = 400; };'
	run -0 vm_ssh plain "$hog"
	output_is 0
	vm_policy 'resources = { memory_mb = 96; };'
	run -0 vm_ssh plain "$hog"
	grep -qx 137 <<<"$output"
	vm_until 'grep limit.*memory ~plain/.local/state/warden/exec.jsonl && ! pgrep -u plain'
	run -0 vm "cd ~plain && setpriv --reuid plain --regid plain --init-groups --reset-env sh -c ${hog@Q}"
	output_has resources
	grep -qx 125 <<<"$output"
	nothing_left
}

@test "freeze pauses all that runs and refuses logins, until thaw" {
	vm_policy ''
	vm_ssh agent 'tmux new-session -d "while sleep 0.1; do echo >>ticks; done"'
	vm_until 'test -s ~agent/ticks'
	vm 'warden freeze agent && : >~agent/ticks'
	run -254 vm_ssh agent true
	output_has 'an administrator has frozen the account'
	vm 'test ! -s ~agent/ticks && warden thaw agent'
	vm_until 'test -s ~agent/ticks'
	vm 'warden freeze agent && warden stop agent'
	nothing_left
}

@test "a killed helper takes its sandbox with it, and the next login gets a new one" {
	vm_agent 'tmux new-session -d sleep 1000'
	vm 'kill -KILL "$(pgrep -x warden-helper)"'
	nothing_left
	[[ $(vm_agent where) == inside ]]
}

@test "status and enter see the sandbox" {
	vm_agent 'tmux new-session -d -s work sleep 1000'
	run -0 vm 'warden status --json | jq -e . >/dev/null && warden status'
	output_has agent
	run -0 vm 'warden enter agent -- sh -c "tmux has-session -t work && where"'
	output_has inside
}

@test "doctor finds no gap here, and finds a unit that runs as the account" {
	vm_policy ''
	vm 'warden doctor'
	vm 'systemd-run -q -u leak --uid agent sleep 1000'
	run -1 vm 'warden doctor; code=$?; systemctl stop leak; exit $code'
	output_has 'the unit leak.service has User=agent'
	output_has 'outside the sandbox'
}

@test "an upgrade keeps the sandbox, and says that it runs the previous version" {
	vm_agent 'tmux new-session -d -s upgrade sleep 1000'
	tests/vm/pack /var/tmp/next.deb 99
	vm_put /var/tmp/next.deb
	run -0 vm 'dpkg -i next.deb'
	output_has 'warden stop agent'
	vm_ssh agent 'tmux has-session -t upgrade'
}

@test "a share maps its owner, and the owner's new files are told from the account's" {
	vm_policy ''
	vm bash -e <<-'EOF'
		chmod 700 ~plain
		runuser -l plain -c 'umask 077; git init -q app && echo secret >app/.env && echo one >app/file'
		runuser -l plain -c 'mkdir app/hooks && touch app/linked && git config --global core.hooksPath hooks'
		install -m 644 /dev/null ~plain/app/roots
		runuser -l agent -c 'touch /tmp/mark'
		warden share agent ~plain/app
	EOF
	run -0 vm_agent 'cd /home/plain/app && rm -f /tmp/mark roots && echo two >file && git add file &&
		git -c user.name=A -c user.email=a@example.com commit -qm first && cat .env && ls -A .. &&
		echo {} >.mcp.json && mkdir own && echo mine >own/.env && cat own/.env'
	output_is $'app\nmine'
	vm 'runuser -l plain -c "cd app && echo text >.envrc && echo secret >.env.local && git config core.editor vim"'
	vm 'runuser -l plain -c "ln -s linked app/.exrc"'
	vm_until 'runuser -l agent -c "findmnt /home/plain/app/linked && findmnt /home/plain/app/hooks"'
	vm_agent 'ln -s file /home/plain/app/.nvim.lua'
	vm_until 'rm ~plain/app/.nvim.lua.warden-aside'
	vm_until 'runuser -l agent -c "findmnt /home/plain/app/.envrc && findmnt /home/plain/app/.env.local"'
	run -0 vm 'cd ~plain/app; find . ! -user plain -o ! -group plain -o -name "*.warden-aside"; grep -c vim .git/config'
	output_is $'./.mcp.json.warden-aside\n1'

	vm 'runuser -l plain -c "echo stored >store && ln store app/copied && echo kept >other &&
		mkdir app/closed && touch app/closed/kept && chmod 555 app/closed"; ln -f ~plain/other ~plain/app/closed/kept'
	vm_until 'test "$(stat -c %h ~plain/store)" = 1'
	run -0 vm_agent 'cd /home/plain/app && echo more >>copied && cat closed/kept && ! (echo more >>closed/kept) 2>/dev/null &&
		tmux -S socket new-session -d sleep 100 && sleep 1 && tmux -S socket kill-server'
	output_is kept

	# Linux cannot map the owners in a ramfs.
	run -1 vm 'mkdir /srv/memory && mount -t ramfs memory /srv/memory && chown plain: /srv/memory &&
		warden share agent /srv/memory'
	output_has 'cannot map owners'
	vm 'umount /srv/memory; warden unshare agent ~plain/app; chmod 755 ~plain; rm ~plain/.gitconfig'
	run -2 vm_agent 'ls /home/plain/app'
	output_has 'No such file or directory'
}

@test "the example unit logs, and after a crash or a kill there is one agent and no more" {
	vm bash -e <<-'EOF'
		install -D -o agent /dev/stdin ~agent/.local/bin/run-agent <<-'END'
			#!/bin/sh
			echo "start with $(pgrep -cf '^sleep 700') left, $(where)"
			setsid sh -c 'setsid sleep 7001 &'
			trap 'echo "<0>stopping" >/dev/stderr; exit 143' TERM
			sh -c 'exec sleep 7002' || exit 9
		END
		sed 's/^RestartSec=.*/RestartSec=0/' /usr/share/doc/warden/examples/agent.service >/etc/systemd/system/agent.service
		systemctl enable -q --now agent
	EOF
	vm_agent 'tmux new-session -d -s other sleep 1000'
	unit_has_started 1
	vm 'pkill -KILL -f "^sleep 7002"'
	unit_has_started 2
	vm 'systemctl kill -s KILL agent'
	unit_has_started 3
	vm 'systemctl stop agent && ! pgrep -f "^sleep 700" && ! systemctl is-failed agent'
	vm_agent 'tmux has-session -t other'
	run -0 vm 'journalctl --sync; journalctl -u agent -o cat; systemctl start agent'
	output_has status=9/n/a
	# journald has not taken this for an emergency.
	output_has '<0>stopping'
}

@test "after a reboot, logins are confined, a locked account is still refused, and the unit runs" {
	vm 'warden add other --key .ssh/id_ed25519.pub && warden lock other'
	vm bash -e <<-'EOF'
		printf '%s\n' '[Service]' Type=oneshot User=%i SuccessExitStatus=1 StandardError=truncate:/run/dial-%i \
			'ExecStart=bash -c "echo >/dev/udp/127.0.0.1/9 && echo sent >&2"' '[Install]' WantedBy=multi-user.target \
			>/etc/systemd/system/dial@.service
		systemctl -q enable --no-reload nftables dial@{agent,other,plain}
	EOF
	vm_reboot
	# The sandbox did not hold up the shutdown.
	run -0 vm 'journalctl -b -1 -t systemd -o cat | grep "^warden-agent.*scope: " | tail -n 2'
	output_has 'Deactivated successfully'
	[[ $(vm_ssh agent where) == inside ]]
	run -254 vm_ssh other true
	output_has 'an administrator has locked the account'
	vm 'warden unlock other'
	[[ $(vm_ssh other where) == inside ]]
	unit_has_started 1
	vm 'systemctl disable -q --now agent'
	no_failed_unit
}

@test "a unit with User= had no network at that boot, nor has it after nftables.service flushes" {
	vm_until 'test -s /run/dial-agent -a -s /run/dial-other -a -s /run/dial-plain'
	run -0 vm 'grep -ho -e sent -e "not permitted" /run/dial-{agent,other,plain}'
	output_is $'not permitted\nnot permitted\nsent'
	run -0 vm 'for verb in reload restart stop; do systemctl $verb nftables && systemctl start dial@agent &&
		grep -o "not permitted" /run/dial-agent; done'
	output_is $'not permitted\nnot permitted\nnot permitted'
}

@test "purge restores the PAM files, and leaves the account no way in" {
	vm_ssh agent 'tmux new-session -d sleep 1000'
	vm 'dpkg -P warden && diff -r pam.before /etc/pam.d'
	run -1 vm 'nft list table inet warden'
	output_has 'No such file or directory'
	nothing_left
	[[ -z $(vm 'systemctl list-units --no-legend "warden-*"') ]]
	run -255 vm_ssh agent true
	output_has 'Permission denied (publickey'
	run -1 vm 'systemctl start user@$(id -u agent)'
	# systemd's status for a unit that PAM refuses.
	[[ $(vm 'systemctl show -P ExecMainStatus user@$(id -u agent)') == 224 ]]
	[[ $(vm_ssh plain where) == outside ]]
}
