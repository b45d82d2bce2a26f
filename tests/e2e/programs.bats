# The record of the programs that an account runs.
load helpers

AUDIT=/var/log/warden/agent.jsonl
PROGRAMS=/var/log/warden/agent+programs.jsonl

setup_file() {
	setup_host
	make_account other /usr/bin/wsh
	start_sshd
	# A program that makes its calls as hard to see as it can, and fails if one of them does.
	gcc -x c -o /usr/local/bin/restless - <<-'EOF'
		#include <signal.h>
		#include <stdlib.h>
		#include <stdio.h>
		#include <sys/prctl.h>
		#include <time.h>
		#include <unistd.h>
		static void tick(int number) {}
		int main(int argc, char **argv) {
			char left[16];
			if (atoi(argv[1]) == 0) return 0;
			sprintf(left, "%d", atoi(argv[1]) - 1);
			prctl(PR_SET_DUMPABLE, 0);
			timer_t timer;
			sigaction(SIGURG, &(struct sigaction){ .sa_handler = tick }, NULL);
			timer_create(1, &(struct sigevent){ .sigev_signo = SIGURG }, &timer);
			timer_settime(timer, 0, &(struct itimerspec){ { 0, 50000 }, { 0, 50000 } }, NULL);
			execl(argv[0], argv[0], left, NULL);
			perror("execl");
			return 1;
		}
	EOF
}

setup() {
	stop_sandbox
	policy ''
	rm -f /var/log/warden/*
}

teardown() {
	[[ -z ${stopped-} ]] || kill -CONT "$stopped" || true
	! mountpoint -q /sys/kernel/btf || umount /sys/kernel/btf
}

# recorded JQ-PROGRAM: ends the sandbox, and gives it all the records.
recorded() {
	stop_sandbox
	jq -es "$1" "$PROGRAMS" || { tail -n 20 "$PROGRAMS" "$AUDIT" && false; }
}

# runs PROGRAM: how many the log has of it, and then how many it says are unrecorded.
runs() {
	jq -rs --arg program "$1" '[map(select(.program == $program)), map(select(.reason == "unrecorded"))] |
		map(map(.count // 1) | add // 0) | join(" ")' "$PROGRAMS" "$AUDIT"
}

all_are_counted() {
	{ jq 'select(.reason == "unrecorded").count' "$AUDIT" && grep -aoP '\d+(?= programs ran unrecorded)' "$SYSLOG"; } |
		jq -es "add == $1"
}

# flood WORD: 500 different runs, each with a record of 6 kB.
flood() {
	as_agent "for i in {1..500}; do /bin/true $1 \$i $(printf 'é%.0s' {1..1000}); done"
}

# part_of_agent NAME: its pid.
part_of_agent() {
	pgrep -ax "$1" | awk '$NF == "agent" { print $1 }'
}

@test "an account's programs are recorded unasked, with their arguments and directory" {
	ssh_agent 'mkdir -p "a b/c" && cd "a b/c" && /bin/echo "x y" "" && cd /tmp && /bin/true tmp && cd / &&
		/bin/true top && cd && echo "#!/bin/sh -e" >script && chmod +x script && ./script one'
	wait_for grep -q script "$PROGRAMS"
	recorded 'any(.event == "exec" and .account == "agent" and .program == "/bin/echo" and
		.arguments == ["/bin/echo", "x y", ""] and .directory == "/home/agent/a b/c")'
	recorded 'map(select(.program == "/bin/true").directory) == ["/tmp", "/"]'
	recorded 'any(.program == "/home/agent/script" and .arguments == ["./script", "one"])'
	run -1 grep '"exec"' "$AUDIT"
	run -0 warden report agent
	output_has 'true (2)'
	[[ $(warden log --json | jq -s 'map(select(.program == "/bin/echo")) | length') == 1 ]]
}

@test "the host's programs and another account's are not, and a nested sandbox's are" {
	policy 'syscalls = { nested = true; };'
	as_agent 'unshare -Urpf /bin/true nested'
	/bin/true stranger
	as_user other '/bin/true stranger'
	stop_sandbox other
	recorded 'map(select(.program == "/bin/true").arguments[1]) == ["nested"]'
	grep -q stranger /var/log/warden/other+programs.jsonl
}

@test "a search of PATH is one record, and no way of starting a program escapes" {
	as_agent 'PATH=/none:/usr/share:/usr/bin env true found; env no-such-program
		ld.so /bin/true by-loader; python3 -c "import os
fd = os.memfd_create(\"m\"); os.write(fd, open(\"/bin/true\", \"rb\").read())
os.execve(fd, [\"true\", \"from-memory\"], {})"'
	recorded 'map(select(.arguments == ["true", "found"]).program) == ["/usr/bin/true"]'
	recorded 'all(.arguments[0] != "no-such-program")'
	recorded 'any(.arguments[-1] == "by-loader") and any(.arguments == ["true", "from-memory"])'
}

@test "hostile arguments and directories stay text and bounded, and credentials stay out" {
	# shellcheck disable=SC2016
	as_agent 's=ses; /bin/true --password "${s}ame" "$(printf "\e[2J\n\xff")"; /bin/true long {1..50000}
		for name in d "$(printf "%0250d" 0)"; do
			cd; for i in {1..70}; do mkdir -p "$name" && cd "$name" 2>/dev/null; done; /bin/true deep
		done'
	recorded 'any(.arguments == ["/bin/true", "--password", "[hidden]", "?[2J??"])'
	as_agent "/usr$(printf '/%.0s' {1..600})bin/true padded"
	recorded 'any(.arguments[1] == "padded" and (.program | endswith("/...")))'
	recorded 'any(.arguments[1] == "long" and .cut and (.arguments | length) == 128)'
	recorded 'map(select(.arguments[1] == "deep").directory[:5]) == [".../d", ".../0"]'
	run -1 env LC_ALL=C grep -E 'sesame|[^ -~]|.{4000}' "$PROGRAMS"
}

@test "signals fail no start, and every start is counted" {
	run -0 as_agent 'for i in 1 2 3 4; do /usr/local/bin/restless 500 || echo failed & done; wait'
	output_is ''
	stop_sandbox
	read -r seen missed < <(runs /usr/local/bin/restless)
	((seen > 500 && seen + missed == 2004))
	(($(wc -l <"$PROGRAMS") < 1500))
}

@test "while the broker is stopped programs run on, and the gap is logged" {
	as_agent true
	stopped=$(part_of_agent warden-broker)
	kill -STOP "$stopped"
	# shellcheck disable=SC2016
	as_agent 'long=$(printf "%02000d" 0); for i in {1..300}; do /bin/true "$long" || exit; done'
	kill -CONT "$stopped"
	stop_sandbox
	read -r seen missed < <(runs /bin/true)
	((seen > 50 && missed > 50 && seen + missed == 300))
	run -0 warden report agent
	output_has "$missed programs that ran unrecorded"
}

@test "a flood of programs is counted by name past its budget, and hides no denial" {
	local rounds=0
	# A busy machine may lose some of a round, which then spends less of the budget.
	until (($(stat -c %s "$PROGRAMS" || echo 0) >= 16 << 20)); do
		((++rounds < 40))
		flood "$rounds"
	done
	flood last
	as_agent 'unshare -U true 2>/dev/null; warden log >denials'
	grep -q 'syscall=unshare' /home/agent/denials
	recorded 'any(.program == "/bin/true" and .count and (has("arguments") | not))'
	read -r seen missed < <(runs /bin/true)
	((seen + missed >= 500 * (rounds + 1) && seen <= 500 * (rounds + 1)))
	(($(stat -c %s "$PROGRAMS") < 17 << 20 && $(stat -c %s "$AUDIT") < 32768))
	(($(warden log agent | wc -l) < 20 * (rounds + 5)))
}

@test "when their file takes nothing, programs run on, stay out of syslog, and are counted afterwards" {
	ln -s /dev/full "$PROGRAMS"
	clear_syslog
	as_agent '/bin/true unwritten-program'
	wait_for grep -q '"unrecorded"' "$AUDIT"
	stop_sandbox
	as_agent '/bin/true unwritten-program'
	stop_sandbox
	# The last count may come too late for the log.
	wait_for all_are_counted $((2 * 3)) # wsh, bash and true, twice
	run -1 grep -a unwritten-program "$SYSLOG"
}

@test "a reload turns the record off and on, and records nothing twice" {
	as_agent '/bin/true first'
	warden reload agent
	as_agent '/bin/true second'
	policy 'audit = { programs = false; };'
	as_agent '/bin/true unseen'
	policy 'audit = { programs = true; };'
	as_agent '/bin/true third'
	recorded 'map(select(.program == "/bin/true").arguments[1]) == ["first", "second", "third"]'
	[[ $(grep -c '"start"' "$AUDIT") == 1 ]]
}

@test "on a kernel that cannot tell, the default is a logged gap, and a rule refuses the login" {
	mount -t tmpfs none /sys/kernel/btf
	run -0 as_agent 'echo in'
	output_is in
	logged 'cannot open /sys/kernel/btf/vmlinux'
	wait_for grep -q no_recorder "$AUDIT"
	run -0 warden report agent --since 2999-01-01
	output_matches 'Not counted +programs, since Warden cannot open'
	stop_sandbox
	policy 'audit = { programs = true; };'
	run -1 as_agent 'echo in'
	output_has 'cannot enforce audit.programs: cannot open /sys/kernel/btf/vmlinux'
	output_has 'set audit.programs = false'
}
