# `warden report`.
load helpers
load network

setup_file() {
	setup_host
	start_servers
}

setup() {
	use_network 'allow = [ "a.example.com" ];'
	rm -f /var/log/warden/*
}

teardown() {
	put_back
}

# record AGE FIELDS: a line of a log, from so long ago.
record() {
	jq -cn --arg time "$(date -ud "$1 ago" +%FT%T.000Z)" "{time: \$time, verdict: \"allow\", $2}"
}

# reported JQ-PROGRAM OPTION...
reported() {
	warden report agent --json "${@:2}" >"$BATS_TEST_TMPDIR/report"
	jq -e "$1" "$BATS_TEST_TMPDIR/report" || { cat "$BATS_TEST_TMPDIR/report" && false; }
}

# diff_prints FILE: makes that the answer of `warden diff`. Warden itself is then $REAL.
diff_prints() {
	move_aside /usr/bin/warden
	REAL=/usr/bin/warden.aside
	printf '#!/bin/sh\necho "$*" >/root/asked\nexec cat %s\n' "$1" >/usr/bin/warden
	chmod +x /usr/bin/warden
}

@test "a report says who logged in, which hosts were reached, and what was refused" {
	as_agent 'curl -s http://{a,b}.example.com/{1,2,3}
		curl -s https://a.example.com/; unshare -U true; true'
	stop_sandbox
	run -0 warden report agent --since 12h
	output_matches 'Logins +1: runuser'
	output_matches 'Hosts +1 host: 3 requests, 1 tunnel; [0-9.]+ k?B out'
	output_has 'a.example.com (4)'
	output_matches 'Refused +4: request b.example.com:80 \(3\), syscall unshare'
	output_matches 'Files +not known: [a-z]'
	output_matches 'Busy +\| {47}█\| 15 min a bar'
	output_lacks 'Not counted'
	reported '.traffic.requests == 3 and .traffic.received > 100 and .refused.total == 4'
	reported '.logins.total == 0 and .hosts.each == []' --since 2999-01-01
}

@test "counts take in sums and the rotated files, and what is missing is named" {
	local programs=/var/log/warden/agent+programs.jsonl
	record '30 hours' 'event: "exec", program: "/usr/bin/old"' >"$programs.1"
	record '630 minutes' 'event: "exec", program: "/usr/bin/cc", count: 1200' >>"$programs.1"
	record '1 minute' 'event: "exec", program: "/usr/bin/cc"' >"$programs"
	record '1 minute' 'event: "exec", program: "/usr/../tmp/cc"' >>"$programs"
	record '5 hours' 'event: "checkpoint", action: "take", id: "1"' >"$AUDIT.1"
	{
		echo 'not a record'
		record '2 hours' 'event: "limit", verdict: "deny", reason: "processes", count: 7'
		record '2 hours' 'event: "limit", verdict: "deny", reason: "flood", count: 4000'
		record '2 hours' 'event: "limit", reason: "unrecorded", count: 9'
	} >"$AUDIT"
	touch -d '13 hours ago' "$AUDIT.2.gz"
	run -0 warden report agent --since 12h
	output_has '1,202: cc (1,201), /usr/../tmp/cc'
	output_matches 'Checkpoints +1 taken'
	output_matches 'Limits +7: processes'
	output_matches 'Not counted +4,000 refusals in a flood'
	output_has '9 programs that ran unrecorded'
	output_lacks 'rotated away'
	run -0 warden report agent
	output_has 'rotated away'
	reported '.programs.total == 1203' --since 2d
	reported '.timeline.events[5:7] | add == 1200' --since 12h
}

@test "whatever the agent has named, a report is text and fits one screen" {
	jq -cn --arg time "$(date -u +%FT%T.000Z)" 'range(300) as $i | ("\u001b[2J\n\u202e" * 40 + "\($i)") as $name |
		{time: $time, verdict: "allow"} + ({event: "exec", program: $name}, {event: "login", service: "sshd", from: $name},
		{event: "request", host: $name}, {event: "file", verdict: "deny", path: $name})' >"$AUDIT"
	jq -n '{checkpoints: [], changes: [range(300) as $i |
		{change: "added", path: ("/\u001b[2J\n" * 40), type: "file", runs: ($i < 9)}]}' >/root/changes
	diff_prints /root/changes
	run -0 env LC_ALL=C "$REAL" report agent
	output_has 'and 29'
	((${#lines[@]} <= 24))
	run -1 env LC_ALL=C grep -E '[^ -~]|.{81}' <<<"$output"
}

@test "changed files come from warden diff, and those that tools will run are first" {
	jq -n '{checkpoints: [{id: "3", time: "2026-01-31T14:02:11Z"}], changes: [
		{change: "changed", path: "/srv/app/.git/index", runs: false},
		{change: "changed", path: "/srv/app/.venv/x", runs: false, noise: true},
		{change: "deleted", path: "/srv/app/notes", runs: false},
		{change: "changed", path: "/srv/app/Makefile", runs: true}]}' >/root/changes
	diff_prints /root/changes
	run -0 env TZ=UTC "$REAL" report agent --since 2026-02-01
	output_matches 'Files +0 added, 3 changed, 1 deleted since 2026-01-31 14:02
 +Your tools will run: /srv/app/Makefile
 +Others: -/srv/app/notes, and 2 more'
	[[ $(</root/asked) == 'diff agent --since 2026-02-01T00:00:00Z --json' ]]
	echo garbage >/root/changes
	run -0 "$REAL" report agent
	output_has 'not known: cannot read the answer'
}

@test "a report follows a real checkpoint" {
	as_plain 'mkdir saved && cd saved && echo text >notes &&
		warden exec --checkpoint -- sh -c "rm notes; echo all: >Makefile"'
	run -0 as_plain 'cd saved && warden report'
	output_matches 'Files +1 added, 0 changed, 1 deleted'
	output_has 'Your tools will run: +/home/plain/saved/Makefile'
	output_matches 'Checkpoints +1 taken'
}

@test "without a name it is about warden exec in this project" {
	as_plain "mkdir -p one/sub two && git init -q one && echo 'audit = { programs = true; };' >on.conf
		cd one/sub && warden exec --config ~/on.conf -- curl -s http://b.example.com/
		cd ../../two && warden exec -- curl -s http://c.example.com/"
	run -0 as_plain 'cd one && warden report'
	output_has 'warden exec in /home/plain/one'
	output_matches 'Programs +1: curl'
	output_has b.example.com
	output_lacks c.example.com
	run -0 as_plain 'cd two && warden report'
	output_has c.example.com
	output_has 'audit.programs = true records them'
}

@test "an account's report is for root, and outside" {
	run -1 as_plain 'warden report agent'
	output_has sudo
	run -1 as_agent 'warden report'
	output_has 'only its own denials'
	run -1 warden report nobody-at-all
	output_has nobody-at-all
	run -2 warden report agent --since soon
}

@test "a program is listed once, by whichever of the system's paths it ran" {
	local path
	for path in {/run/warden/real/usr/bin,/run/warden/named/2,/usr/bin,/usr/lib/git-core,/tmp,/run/warden/real/../../../tmp}/git; do
		record '1 minute' "event: \"exec\", program: \"$path\""
	done >/var/log/warden/agent+programs.jsonl
	run -0 warden report agent
	output_has '6: git (4), /tmp/git, /run/warden/real/../'
}
