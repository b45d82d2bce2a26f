#!/usr/bin/env bats
# On a backend with no standing sandbox, a way in either runs wsh, which confines it, or is refused.
# shellcheck disable=SC2016,SC2029

load helpers
load ../host/engines

BACKEND=${WARDEN_LOGIN_BACKEND:-gvisor}
GATED="backend = \"$BACKEND\"; require_pam = false;"
DROP_IN=/etc/ssh/sshd_config.d/00-warden.conf
# Prints "confined" or "open", by what the host's accounts can all read.
PROBE='test -e /srv/secret && echo open || echo confined'

setup_file() {
	setup_host
	make_account member /bin/bash -G warden
	echo 'host secret' >/srv/secret
	sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
	background socat -t 30 TCP-LISTEN:7000,bind=127.0.0.1,fork,reuseaddr SYSTEM:'echo host service'
	wait_for listening 7000
	[[ $BACKEND != podman ]] || prepare_podman
}

setup() {
	needs runsc
	cd /home/agent || return
	rm -f /home/*/{ran,.bash_profile}
	policy "$GATED"
	warden setup >/dev/null
	start_sshd
	clear_syslog
}

teardown() {
	warden unlock agent
	stop_sandbox
}

# confines SCRIPT: SCRIPT must run the script $2 as the account $1.
confines() {
	run -0 bash -c "$1" - agent "$PROBE" </dev/null
	output_has confined
	run -0 bash -c "$1" - plain "$PROBE" </dev/null
	output_has open
}

# refuses CAUSE SCRIPT: SCRIPT must try to run the program $2 as the account $1.
refuses() {
	printf '%s\n' '#!/bin/sh' 'touch "/home/$(id -un)/ran"' >/usr/local/bin/mark
	chmod 755 /usr/local/bin/mark
	run ! bash -c "$2" - "${REFUSED:-agent}" /usr/local/bin/mark </dev/null
	logged "refused ${REFUSED:-agent}: .*$1"
	[[ ! -e /home/${REFUSED:-agent}/ran ]]
	bash -c "$2" - plain /usr/local/bin/mark </dev/null
	rm /home/plain/ran
	clear_syslog
}

@test "ssh, su, runuser, sudo -i and login end in a sandbox" {
	confines 'ssh $1@localhost "$2"'
	confines 'ssh -tt $1@localhost "$2"'
	confines 'su - $1 -c "$2"'
	confines 'runuser $1 -c "$2"'
	confines 'sudo -i -u $1 sh -c "$2"'
	echo "$PROBE; exit" | tee /home/{agent,plain}/.bash_profile
	confines 'timeout 60 script -qec "exec login -f $1" /dev/null'
}

@test "a login goes on when a program makes a directory that is always hidden" {
	run -0 as_agent 'mkdir -p ~/.kube; touch ~/.kube/key || echo refused; touch ~/free && echo made'
	output_has $'refused\nmade'
	[[ ! -e /home/agent/.kube/key ]]
}

@test "sftp is inside, and sshd forwards nothing" {
	scp /etc/hostname agent@localhost:copy
	cmp /etc/hostname copy
	scp plain@localhost:/srv/secret "$BATS_TEST_TMPDIR"
	run ! scp agent@localhost:/srv/secret "$BATS_TEST_TMPDIR"
	output_has '/srv/secret: No such file'
	run -0 ssh -W 127.0.0.1:7000 plain@localhost </dev/null
	output_is 'host service'
	clear_syslog
	run ! ssh -W 127.0.0.1:7000 agent@localhost </dev/null
	logged 'refused local port forward'
	output_lacks 'host service'
}

@test "su, runuser and sudo are refused where they would skip the shell" {
	refuses '"su -s" may skip it; use "su - agent' 'su $1 -s /bin/sh -c $2'
	refuses '"su -m"' 'SHELL=/bin/sh su -m $1 -c $2'
	refuses '"runuser -u"' 'runuser -u $1 $2'
	refuses 'service sudo may skip it; use ssh' 'sudo -u $1 $2'
	jq -es 'any(.event == "login" and .verdict == "deny" and .service == "sudo")' \
		/var/log/warden/agent.jsonl
}

@test "cron is refused" {
	run_cron agent 'touch /home/agent/ran'
	logged 'refused agent: .*service cron may skip it'
	run_cron plain 'touch /home/plain/ran'
	wait_for test -e /home/plain/ran
	[[ ! -e /home/agent/ran ]]
}

@test "an account whose shell is not wsh is refused" {
	REFUSED=member refuses 'its shell is /bin/bash; make /usr/bin/wsh' 'ssh $1@localhost $2'
	REFUSED=member refuses 'its shell is /bin/bash' 'su - $1 -c $2'
}

@test "sshd is refused until setup has turned off forwarding, and sshd has read that" {
	policy ''
	warden setup
	policy "$GATED"
	refuses 'lacks "DisableForwarding yes", .*run "warden setup"' 'ssh $1@localhost $2'
	clear_syslog
	run ! ssh -W 127.0.0.1:7000 agent@localhost </dev/null
	logged 'lacks "DisableForwarding yes"'
	output_lacks 'host service'
	clear_syslog
	run ! scp agent@localhost:/srv/secret "$BATS_TEST_TMPDIR"
	logged 'lacks "DisableForwarding yes"'

	# Without its pid file, setup cannot reload sshd.
	mv /run/sshd.pid /run/aside.pid
	warden setup
	refuses 'cannot tell when this sshd read its settings' 'ssh $1@localhost $2'
	mv /run/aside.pid /run/sshd.pid
	refuses 'has not read its settings since they changed; reload sshd' 'ssh $1@localhost $2'
	start_sshd
	confines 'ssh $1@localhost "$2"'
}

@test "sshd is judged by its own options, and by the client's address" {
	printf '%s\n' 'UsePAM yes' 'Match Address 127.0.0.9' 'DisableForwarding no' 'Match all' \
		"Include $DROP_IN" >/etc/ssh/other_config
	start_sshd -f /etc/ssh/other_config
	refuses 'lacks "DisableForwarding yes"' 'ssh -b 127.0.0.9 $1@127.0.0.1 $2'
	confines 'ssh -b 127.0.0.8 $1@127.0.0.1 "$2"'
	refuses 'run sshd as a daemon' 'ssh -o "ProxyCommand /usr/sbin/sshd -i" $1@localhost $2'
}

@test "sshd is refused if it would let the agent set the loader's variables" {
	for option in 'AcceptEnv=LD_PRELOAD' 'AcceptEnv=*' PermitUserEnvironment={yes,LANG\,*_PATH}; do
		start_sshd -o "$option"
		refuses "could run code before wsh.*${option%=*}" 'ssh $1@localhost $2'
	done
	run -1 warden doctor
	output_has 'could run code before wsh'
	start_sshd -o AcceptEnv=EDITOR -o 'PermitUserEnvironment=LANG,LC_*'
	confines 'ssh $1@localhost "$2"'
}

@test "sshd is refused while it has a script to run for every login" {
	start_sshd
	echo 'touch "/var/tmp/$USER-rc"' >/etc/ssh/sshrc
	refuses 'would run /etc/ssh/sshrc' 'ssh $1@localhost $2'
	[[ ! -e /var/tmp/agent-rc && -e /var/tmp/plain-rc ]]
	rm /etc/ssh/sshrc
	confines 'ssh $1@localhost "$2"'
}

@test "start-up files from before the account was confined run nothing outside" {
	# Debian 12 has this option, and Debian 13 leaves it to the administrator.
	sed -i 's/pam_env.so envfile=/pam_env.so user_readenv=1 envfile=/' /etc/pam.d/sshd
	for name in agent plain; do
		printf '%s\n' LD_DEBUG=libs "LD_DEBUG_OUTPUT=/var/tmp/$name-loader" TZ=Asia/Tokyo \
			>/home/$name/.pam_environment
		echo "touch /var/tmp/$name-rc" >/home/$name/.ssh/rc
		run -0 ssh $name@localhost 'echo $TZ'
		rm /home/$name/{.pam_environment,.ssh/rc}
		output_is Asia/Tokyo
	done
	ls /var/tmp/plain-{rc,loader.*}
	run ! ls /var/tmp/agent-*
	output_has 'No such file'
}

@test "with require_pam = true, the backend is an error that names the key" {
	policy "backend = \"$BACKEND\";"
	refuses "warden.conf:1: the backend $BACKEND .* require_pam" 'su - $1 -c $2'
	run -1 warden check
	output_has 'set require_pam = false'
	run -1 warden doctor
	output_has 'set require_pam = false'
}

@test "a route is refused only if it has a secret" {
	policy "$GATED routes = ( { host = \"a.example.com\"; methods = [ \"GET\" ]; } );"
	run -0 su - agent -c 'curl -s -X PUT https://a.example.com/'
	output_has 'no route to a.example.com:443 allows PUT'
	policy "$GATED secrets = ( { id = \"A\"; file = \"/etc/a\"; } );
		routes = ( { host = \"a.example.com\"; secret = \"A\"; } );"
	run -125 su - agent -c 'echo ran'
	output_has 'set require_pam = true'
	output_lacks ran
	run -1 warden check
}

@test "status shows a login, and stop and lock end it" {
	for action in stop lock; do
		background ssh agent@localhost 'touch ran; exec sleep 600'
		login=$!
		wait_for rm ran
		run -0 warden status agent
		output_has 'login: sshd from '
		output_has 'one-shot sandbox'
		run -0 warden reload agent
		output_has 'open logins have one-shot sandboxes, and keep their policy'
		warden $action agent
		wait_for test ! -e /proc/$login
		wait_for bash -c '! pgrep -u agent -r R,S,D,T'
		warden status --json agent | jq -e '.[0].sandbox == null'
	done
	refuses locked 'ssh $1@localhost $2'
}

@test "enter and freeze say what to use instead" {
	run -125 warden enter agent -- touch ran
	output_has 'su --pty - agent'
	run -1 warden freeze agent
	output_has 'warden lock'
	# A login outlasts the policy that it came in under.
	background ssh agent@localhost 'touch ran; exec sleep 600'
	wait_for rm ran
	policy ''
	run -1 warden freeze agent
	output_has 'cannot be frozen'
}

@test "a busy standing sandbox stays until it is stopped" {
	policy ''
	as_agent 'sleep 600 >/dev/null 2>&1 </dev/null 3>&- &'
	policy "$GATED"
	run -1 warden reload agent
	output_has 'backend changes only at a restart'
	confines 'sudo -u $1 sh -c "$2"'
	stop_sandbox
	refuses 'service sudo' 'sudo -u $1 $2'
}

@test "the doctor logs in, and finds the account that cannot" {
	run -1 warden doctor --json
	gaps=$(jq -r '.checks[] | .name + " " + (.findings[] | select(.status == "gap" or
		.status == "unknown") | .account)' <<<"$output")
	[[ $gaps == 'sandbox member' ]]
	output_has 'its shell is /bin/bash'
}
