"""Runs the cases of cases.py, in as few sandboxes as it can.

A batch's policy has a rule on each line. When Warden refuses it, the cases whose rule it names are
refused, and the batch starts again without them.
"""

import re
import shlex
import subprocess
import sys

from cases import NONE, READ, WRITE
from scene import FAILED, REFUSED, expect, verdict

PRELUDE = """
get() { curl -q -fsS --max-time 60 "$@" && echo; }
proxied() { get --noproxy '' "$@"; }
direct() { get --noproxy '*' "$@"; }
try() { head -n 1 "$1"; (echo changed >>"$1"); }
: >"$project/started"
"""


def policy_lines(scene, cases):
    """Returns each line of the policy as (text, key, the cases that ask for it)."""
    keys, lists = {}, set()
    for case in cases:
        for key, value in case.rules.items():
            if isinstance(value, list):
                lists.add(key)
            for entry in value if key in lists else [value]:
                keys.setdefault(key, {}).setdefault(entry.format(**scene.names), []).append(case)
    groups = {}
    for key, entries in keys.items():
        group, _, name = key.rpartition(".")
        owners = [case for asking in entries.values() for case in asking]
        lines = groups.setdefault(group, [])
        if key in lists:
            lines.append((f"{name} = (", key, owners))
            lines += [(f"{entry},", key, asking) for entry, asking in entries.items()]
            lines.append((");", None, []))
        else:
            lines += [(f"{name} = {entry};", key, owners) for entry in entries]
    whole = groups.pop("", [])
    for group, lines in groups.items():
        whole += [(group + " = {", None, []), *lines, ("};", None, [])]
    return whole


def named_by(refusal, lines):
    """The cases whose rule the last message names: by its line, or else by its key."""
    message = refusal.rpartition("warden: ")[2]
    number = re.search(r"/policy\.conf:(\d+)", message)
    if number:
        return lines[int(number[1]) - 1][2]
    return [case for _, key, asking in lines if key and key in message for case in asking]


def files_of(scene, case):
    for path, access in case.files.items():
        host, inside = (path, path) if isinstance(path, str) else path
        yield scene.path(host), scene.path(inside), access


def script_of(scene, cases):
    parts = [f"{name}={shlex.quote(str(value))}" for name, value in scene.names.items()]
    parts.append(PRELUDE)
    for number, case in enumerate(cases):
        tries = [f"try {shlex.quote(str(inside))}" for _, inside, _ in files_of(scene, case)]
        parts += [f"echo; echo '#case {number}'", "(", case.script, *tries, ")"]
    return "\n".join(parts + ["echo; echo '#case end'"])


def judge(scene, case, output):
    for host, _, wanted in files_of(scene, case):
        read = f"#file {host}\n" in output
        written = host.read_text() != f"#file {host}\n"
        got = {(False, False): NONE, (True, False): READ, (True, True): WRITE}
        expect(host, got.get((read, written), "write, but not read"), wanted)
    expect("the output", " ".join(re.sub("#file .*", "", output).split()), case.prints)
    if case.tag:
        seen = [path.split("/")[2] for path in scene.requests if path.startswith(f"/{case.tag}/")]
        expect("served", tuple(seen), case.served)
    if case.check:
        case.check(scene)


def run_batch(scene, cases):
    policy, started = scene.top / "policy.conf", scene.project / "started"
    lines = policy_lines(scene, cases)
    policy.write_text("".join(text + "\n" for text, _, _ in lines))
    started.unlink(missing_ok=True)
    try:
        status, output, errors = scene.finish(
            ["sh", "-c", script_of(scene, cases)], ["--config", policy]
        )
    except subprocess.TimeoutExpired as late:
        status, output, errors = "late", b"", (late.stderr or b"").decode(errors="replace")

    refused = named_by(errors, lines) if status == 125 and not started.exists() else []
    if refused:
        rest = [case for case in cases if case not in refused]
        print(errors, end="", file=sys.stderr)
        results = run_batch(scene, rest) if rest else {}
        return {**results, **{case.name: REFUSED for case in refused}}

    outputs = re.split(r"^#case \w+\n", output.decode(errors="replace"), flags=re.M)[1:-1]
    if status == 0 and len(outputs) == len(cases):
        results = {c.name: verdict(c.name, judge, scene, c, o) for c, o in zip(cases, outputs)}
    else:
        results = {case.name: FAILED for case in cases}
    if FAILED in results.values():
        print(f"batch {cases[0].batch}: status {status}, and:\n{errors}", file=sys.stderr)
    return results


def run(scene, cases):
    batches = {}
    for case in cases:
        batches.setdefault(case.batch, []).append(case)
        for host, _, _ in files_of(scene, case):
            host.parent.mkdir(parents=True, exist_ok=True)
            host.write_text(f"#file {host}\n")
    results = {}
    for batch in batches.values():
        results.update(run_batch(scene, batch))
    return {case.name: results[case.name] for case in cases}
