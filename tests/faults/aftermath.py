"""aftermath.py ACCOUNT [REGEX | --nothing-left]: what must hold after every fault.

Nothing ran unconfined; the next login works, or is refused for a reason that matches REGEX; there is
at most one sandbox; and `warden stop` leaves no process, mount or cgroup.
"""

import glob
import os
import pwd
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, NamedTuple

PLACES = Path("/var/lib/places/all")


class Broken(Exception):
    """A promise that was not kept."""


class Process(NamedTuple):
    pid: int
    name: str
    uid: int
    pid_space: str


def processes() -> list[Process]:
    """Zombies are left out: they run nothing, and wait for a parent that may not be Warden's."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = status(int(pid))
            if not fields["State"].startswith("Z"):
                space = os.readlink(f"/proc/{pid}/ns/pid")
                found.append(Process(int(pid), fields["Name"], int(fields["Uid"].split()[0]), space))
        # The link of one that has just been reaped gives EACCES.
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            continue
    return found


def status(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def wait_until_none(what: str, find: Callable[[], object]) -> None:
    deadline = time.monotonic() + int(os.environ.get("WAIT_SECONDS", "30"))
    while found := find():
        if time.monotonic() > deadline:
            raise Broken(f"{what}: {found}")
        time.sleep(0.005)


def login(account: str, *command: str) -> subprocess.CompletedProcess[str]:
    """runuser -u starts no shell, so only the module stands between the command and the host."""
    return subprocess.run(["runuser", "-u", account, "--", *command], cwd="/", text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=150, check=False)


def second_sandbox() -> list[Process]:
    host = os.readlink("/proc/self/ns/pid")
    inside = [each for each in processes() if each.pid_space != host]
    return inside if len({each.pid_space for each in inside}) > 1 else []


def leftovers() -> list[object]:
    host = os.readlink("/proc/self/ns/pid")
    mounts = {line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()}
    return [
        *(each for each in processes()
          if each.pid_space != host or re.match("warden-|bwrap|runuser", each.name)),
        *mounts - set(Path("/root/mounts").read_text().split()),
        *glob.glob("/sys/fs/cgroup/warden-*"),
        *glob.glob("/sys/fs/cgroup/*/warden-*"),
    ]


def check_confined(account: str) -> None:
    places = set(PLACES.read_text().splitlines()) - {"inside"}
    PLACES.write_text("")
    if places:
        raise Broken(f"a command ran unconfined: {places}")
    host, uid = os.readlink("/proc/self/ns/pid"), pwd.getpwnam(account).pw_uid
    # The child of `warden stop` and the one that makes placeholders take the account's uid.
    outside = [each for each in processes()
               if each.uid == uid and each.pid_space == host and not each.name.startswith("warden")]
    if outside:
        raise Broken(f"a process runs unconfined: {outside}")


def check_next_login(account: str, refusal: str | None) -> None:
    done = login(account, "probe", "--brief")
    if refusal is None and (done.returncode, done.stdout) != (0, "inside\n"):
        raise Broken(f"the next login failed: {done}")
    if refusal and (done.returncode == 0 or done.stdout or not re.search(refusal, done.stderr)):
        raise Broken(f"the next login was not refused with /{refusal}/: {done}")


def check(account: str, refusal: str | None = None) -> None:
    try:
        check_next_login(account, refusal)
        check_confined(account)
        wait_until_none("more than one sandbox", second_sandbox)
    finally:
        subprocess.run(["warden", "stop", account], check=True)
    wait_until_none("left behind", leftovers)


if __name__ == "__main__":
    try:
        if sys.argv[2:] == ["--nothing-left"]:
            wait_until_none("left behind", leftovers)
        else:
            check(*sys.argv[1:])
    except Broken as broken:
        sys.exit(str(broken))
