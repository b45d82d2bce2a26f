"""Works `warden watch` as an administrator would, while the agent's requests come and go."""

import json
import signal
import subprocess
import sys

import pexpect
from pexpect.popen_spawn import PopenSpawn

KEYS = " a: allow 1h"


def fetch(name):
    command = ["setsid", "-w", "runuser", "agent", "-c", f"exec curl -s http://{name}/"]
    return PopenSpawn(command, timeout=60, cwd="/home/agent")


def grants():
    status = json.loads(subprocess.check_output(["warden", "status", "agent", "--json"]))
    return {grant["rule"]: grant["verdict"] for grant in status[0]["sandbox"]["grants"]}


def type_early(question, key):
    """Types KEY while QUESTION offers no keys. After a stall, a paste takes the offer back."""
    for _ in range(20):
        watch.expect_exact(question + "\033[m")
        watch.kill(signal.SIGSTOP)
        late = watch.expect_exact([pexpect.TIMEOUT, KEYS], timeout=0.2)
        watch.send("xx" if late else key)
        watch.kill(signal.SIGCONT)
        if not late:
            return
    sys.exit("the keys were always on offer")


watch = pexpect.spawn("warden watch", timeout=60, encoding="utf-8")
watch.logfile_read = sys.stdout
watch.expect("Watching")

# A question outlasts its request, so one that the agent slips in cannot take the key.
first = fetch("a.example.com")
watch.expect_exact("agent a.example.com:80 is held." + KEYS)
subprocess.run(["kill", subprocess.check_output("pgrep -u agent -x curl".split()).strip()], check=True)
second = fetch("b.example.com")
watch.expect_exact("agent a.example.com:80 was held (1 more)." + KEYS)
watch.send("a")
watch.expect_exact("a.example.com:80 is allowed until")

# Nor does pasted text answer the next question.
watch.send("aa")
watch.expect_exact("agent b.example.com:80 is held." + KEYS)
assert grants() == {"a.example.com:80": "allow"}, grants()
watch.send("d")
# After a stall the paste comes late, and the question is asked again.
while watch.expect_exact(["b.example.com:80 is blocked until", "b.example.com:80 is held." + KEYS]):
    watch.send("d")
second.expect("blocked by an administrator")

# Nor does a key that was typed before the question could be read.
third = fetch("c.example.com")
type_early("agent c.example.com:80 is held.", "a")
watch.expect_exact("agent c.example.com:80 is held." + KEYS)
watch.send("s")
watch.expect("Watching")
fourth = fetch("d.example.com")
watch.expect_exact("agent d.example.com:80 is held (1 more)." + KEYS)
watch.send("a")
fourth.expect("hello from d.example.com")
watch.expect("agent allow request d.example.com:80")
assert third.proc.poll() is None and "c.example.com:80" not in grants()

watch.send("q")
watch.expect(pexpect.EOF)
watch.close()
assert watch.exitstatus == 0, watch.exitstatus
