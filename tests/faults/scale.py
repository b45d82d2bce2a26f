"""Measures each kind of size at a tenth and in full, and one agent's proxy under another's load.

Fails if ten times the work costs over twenty times as much, or if a request waits for a second.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

import aftermath
import measure
from aftermath import Broken
from measure import SERVER

Figures = dict[str, float]
GROWTH_LIMIT = 20
WARDEN = "warden-|bwrap"
POLICY = Path("/etc/warden.conf")
NETWORK = 'network = { allow = [ "allowed.test:*" ]; allow_addresses = [ "127.0.0.2" ]; };'
# Prints the median and the longest time of 2,000 requests on new connections, in milliseconds.
TIMED_CLIENT = """
import socket, time
times = []
for _ in range(2000):
    start = time.monotonic()
    with socket.create_connection(("127.0.0.1", 3128)) as proxy:
        proxy.sendall(b"GET http://allowed.test:8000/0 HTTP/1.0\\r\\n\\r\\n")
        assert b" 200 " in proxy.recv(100)
    times.append((time.monotonic() - start) * 1000)
print(sorted(times)[1000], max(times))
"""


def make_accounts(count: int) -> list[str]:
    names = [f"scale{number}" for number in range(count)]
    for uid, name in enumerate(names, 20000):
        home = Path("/home", name)
        if home.exists():
            continue
        home.mkdir()
        os.chown(home, uid, uid)
        for file, line in ("passwd", f"x:{uid}:{uid}::{home}:/usr/bin/wsh"), ("group", f"x:{uid}:"):
            with open(f"/etc/{file}", "a", encoding="ascii") as entries:
                entries.write(f"{name}:{line}\n")
    return names


def stop(names: list[str]) -> None:
    for name in names:
        measure.warden("stop", name)
    aftermath.wait_until_none("left behind", aftermath.leftovers)


def connect_once(name: str) -> None:
    measure.run(name, "traffic", "connections", "connect", *SERVER, "1")


def cost(action: Callable[[], object]) -> float:
    before = measure.host_cpu_ms()
    action()
    return measure.host_cpu_ms() - before


def accounts(count: int) -> Figures:
    names = make_accounts(count)
    # A first start also makes the account's state, which is not what is measured.
    for name in names:
        measure.run(name, "true")
        measure.warden("stop", name)
    figures = {"starting them, CPU ms": sum(cost(lambda: connect_once(name)) for name in names),
               "all their processes, PSS KiB": measure.kib("Pss", measure.pids(WARDEN))}
    states = [each["state"] for each in json.loads(measure.warden("status", "--json"))]
    if states.count("running") != count or len(measure.pids("warden-proxy")) != count:
        raise Broken(f"not {count} sandboxes with a proxy each: {states}")
    return figures | {"stopping them, CPU ms": cost(lambda: stop(names))}


def logins(count: int) -> Figures:
    measure.run("agent", "true")
    helper = measure.pids("warden-helper")
    cpu, host, memory = measure.cpu_ms(helper), measure.host_cpu_ms(), measure.kib("Anonymous", helper)
    sessions = [measure.start("agent", "sh", "-c", "echo in; exec cat") for _ in range(count)]
    if any(not each.stdout or each.stdout.readline() != "in\n" for each in sessions):
        raise Broken("a login failed")
    figures = {"everything, CPU ms": measure.host_cpu_ms() - host,
               "the helper, CPU ms": measure.cpu_ms(helper) - cpu,
               "the helper's growth, KiB": measure.kib("Anonymous", helper) - memory}
    if len(json.loads(measure.warden("status", "agent", "--json"))[0]["sandbox"]["logins"]) != count:
        raise Broken(f"the helper does not count {count} logins")
    for each in sessions:
        each.communicate()
    stop(["agent"])
    return figures


def hold_connections(name: str, count: int) -> subprocess.Popen[str]:
    holder = measure.start(name, "traffic", "idle", "connect", *SERVER, str(count))
    if not holder.stdout or holder.stdout.readline() != "ready\n":
        raise Broken(f"{name} cannot open {count} connections")
    return holder


def connections(count: int) -> Figures:
    names = make_accounts(4)
    for name in names:
        connect_once(name)
    proxies = measure.pids("warden-proxy")
    cpu, memory = measure.cpu_ms(proxies), measure.kib("Anonymous", proxies)
    holders = [hold_connections(name, count // len(names)) for name in names]
    figures = {"the proxies, CPU ms": measure.cpu_ms(proxies) - cpu,
               "the proxies' growth, KiB": measure.kib("Anonymous", proxies) - memory}
    if measure.descriptors(proxies) < 2 * count:
        raise Broken(f"the proxies do not hold {count} connections")
    for holder in holders:
        holder.communicate()
    stop(names)
    return figures


def write_large_policy(hosts: int) -> list[Path]:
    """A tenth as many paths as hosts: a third each writable, read-only and hidden."""
    paths = [Path(f"/srv/tree/{number // 3}", ["", "docs", "keys"][number % 3])
             for number in range(hosts // 10)]
    for path in paths:
        path.mkdir(parents=True, exist_ok=True)
        (path / "file").touch()
    rules = {key: json.dumps([str(path) for path in paths[index::3]])
             for index, key in enumerate(["write", "read", "hide"])}
    names = json.dumps([f"host{number}.example.org" for number in range(hosts - 1)] + ["allowed.test:*"])
    POLICY.write_text(f'network = {{ allow = {names}; allow_addresses = [ "127.0.0.2" ]; }};\n'
                      f"filesystem = {{ {' '.join(f'{k} = {v};' for k, v in rules.items())} }};\n")
    return paths


def policy(hosts: int) -> Figures:
    paths = write_large_policy(hosts)
    figures = {"warden check, CPU ms": min(cost(lambda: measure.warden("check")) for _ in range(3)),
               "first login and connection, CPU ms": cost(lambda: connect_once("agent")),
               "all its processes, PSS KiB": measure.kib("Pss", measure.pids(WARDEN)),
               "a later login, CPU ms": min(cost(lambda: measure.run("agent", "true")) for _ in range(3)),
               "warden reload, CPU ms": cost(lambda: measure.warden("reload", "agent"))}
    measure.run("agent", "test", "-e", f"{paths[1::3][-1]}/file", "-a", "!", "-e", f"{paths[2::3][-1]}/file")
    stop(["agent"])
    POLICY.write_text(NETWORK)
    return figures


def compare(name: str, work: Callable[[int], Figures], full: int) -> bool:
    small, large = work(full // 10), work(full)
    print(f"{name:40} {full // 10:>9,} {full:>9,}")
    linear = True
    for what, figure in large.items():
        # Memory comes in pages, and a few fit in the heap's slack.
        growth = figure / max(small[what], 64 if "KiB" in what else 0)
        linear &= growth <= GROWTH_LIMIT
        print(f"  {what:38} {small[what]:>9,.0f} {figure:>9,.0f}   x {growth:.1f}", flush=True)
    return linear


def time_requests(label: str) -> bool:
    median, longest = map(float, measure.run("member", "python3", "-c", TIMED_CLIENT).split())
    print(f"  {label:38} {median:>9.2f} {longest:>9.1f}", flush=True)
    return longest < 1000


def fairness() -> bool:
    print(f"{'another agent: a request, ms':40} {'median':>9} {'longest':>9}")
    served = time_requests("alone")
    ports = [str(port) for port in range(8001, 8006)]
    servers = [subprocess.Popen(["traffic", "serve", "127.0.0.2", port]) for port in ports]
    connect_once("agent")
    tasks = [["idle", "8000"], *[["download", str(1 << 38)]] * 2, *[["connections", "1000000"]] * 2]
    loads = [measure.start("agent", "traffic", task, "connect", SERVER[0], port, amount)
             for (task, amount), port in zip(tasks, ports)]
    if not loads[0].stdout or loads[0].stdout.readline() != "ready\n":
        raise Broken("the load did not start")
    served &= time_requests("beside a saturated proxy")
    if any(load.poll() is not None for load in loads):
        raise Broken("the load ended early")
    measure.warden("stop", "agent")
    for each in servers + loads:
        each.kill()
        each.wait()
    stop(["member"])
    return served


def main() -> None:
    parts: dict[str, Callable[[], bool]] = {
        "logins": lambda: compare("logins to one account", logins, 500),
        "connections": lambda: compare("connections, over four accounts", connections, 10000),
        "policy": lambda: compare("hosts, and a tenth as many paths", policy, 10000),
        "fairness": fairness,
        "accounts": lambda: compare("accounts", accounts, 200),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(parts))
    POLICY.write_text(NETWORK)
    started = time.monotonic()
    missed = [name for name in parser.parse_args().only or parts if not parts[name]()]
    print(f"{time.monotonic() - started:.0f} s")
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
