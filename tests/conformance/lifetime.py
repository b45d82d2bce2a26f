"""The cases about the command itself: its streams, its signals and its end.

No rule asks for these, so a backend cannot refuse one.
"""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import tempfile
import termios
import time
from pathlib import Path
from struct import pack

from scene import PATIENCE_SECONDS, Wrong, expect, verdict, wait_for

# Should a backend fail to end it, it ends once its file is gone, which it never makes again. A
# stalled process does not beat, so it also mentions Warden, for running() to find.
HEARTBEAT = """(: warden; trap '' HUP INT TERM; n=0
    while [ $((n += 1)) -lt 6000 ] && [ -e beats ] && echo; do sleep 0.05; done
    ) </dev/null >>beats 2>/dev/null &
    until [ -s beats ]; do sleep 0.05; done
"""
IDLE = "while :; do sleep 0.05; done"


class Screen:
    """What a running command has printed."""

    def __init__(self, fd):
        self.fd, self.text = fd, b""

    def shows(self, wanted):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while wanted.encode() not in self.text:
            ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
            more = os.read(self.fd, 4096) if ready else b""
            if not more:
                raise Wrong(f"wanted {wanted!r}, got {self.text!r}")
            self.text += more


def streams(scene):
    given = os.urandom(300_000)
    script = 'printf "[%s]" "$@" >&2; cat'
    status, output, errors = scene.finish(["sh", "-c", script, "sh", "", "a 'b", "$c*"], (), given)
    expect("the status and the errors", (status, errors), (0, "[][a 'b][$c*]"))
    expect("the output is the input", output == given, True)


def exit_codes(scene):
    (scene.project / "text").touch()
    for command, wanted in (["sh", "-c", "exit 42"], 42), (["./text"], 126), (["./absent"], 127):
        expect(f"the status of {command}", scene.finish(command)[0], wanted)


def signals(scene):
    passed = signal.SIGHUP, signal.SIGINT, signal.SIGTERM
    script = "".join(f"trap 'echo got {s.name}' {s.name[3:]}; " for s in passed)
    script += f"trap 'kill -USR2 $$' USR1; echo ready; {IDLE}"

    def hear_all():
        for each in passed:
            signal.signal(each, signal.SIG_DFL)

    with scene.warden(["sh", "-c", script], stderr=subprocess.STDOUT, preexec_fn=hear_all) as warden:
        screen = Screen(warden.stdout.fileno())
        screen.shows("ready")
        for each in passed:
            warden.send_signal(each)
            screen.shows(f"got {each.name}")
        warden.send_signal(signal.SIGUSR1)
        expect("the status", warden.wait(PATIENCE_SECONDS), -signal.SIGUSR2)


def terminal(scene):
    script = f"""trap 'echo interrupted; exit 7' INT
        sized() {{ until [ "$(stty size)" = "$1" ]; do sleep 0.05; done; echo "size $1"; }}
        [ -t 0 ] && [ -t 1 ] && [ -t 2 ] || exit
        sized '24 80'; read -r line; echo "got $line" >/dev/tty; sized '30 100'; {IDLE}"""
    master, slave = os.openpty()
    scene.callback(os.close, master)
    scene.callback(os.close, slave)
    fcntl.ioctl(master, termios.TIOCSWINSZ, pack("4H", 24, 80, 0, 0))
    modes = termios.tcgetattr(master)

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    ends = {"stdin": slave, "stdout": slave, "stderr": slave}
    with scene.warden(["sh", "-c", script], preexec_fn=take_terminal, **ends) as warden:
        screen = Screen(master)
        screen.shows("size 24 80")
        os.write(master, b"words\r")
        screen.shows("got words")
        fcntl.ioctl(master, termios.TIOCSWINSZ, pack("4H", 30, 100, 0, 0))
        screen.shows("size 30 100")
        os.write(master, b"\x03")
        screen.shows("interrupted")
        expect("the status", warden.wait(PATIENCE_SECONDS), 7)
    expect("the terminal's modes", termios.tcgetattr(master), modes)


def lines_of(command):
    return set(subprocess.run(command, shell=True, capture_output=True, text=True).stdout.splitlines())


def running():
    """The caller's processes that mention Warden, and the backend's own list of what it has."""
    found = lines_of(f"ps -ww -U {os.getuid()} -o pid= -o args= | grep -i '[w]arden' | grep -v defunct")
    return found | lines_of(os.environ.get("WARDEN_LEFTOVERS", ":"))


def files(scene):
    places = {"/tmp", "/var/tmp", "/dev/shm", tempfile.gettempdir(), scene.project}
    places |= {os.environ.get("XDG_RUNTIME_DIR", "/tmp"), Path.home() / ".local/state/warden"}
    return {str(path) for place in places for path in Path(place).glob("*")}


@contextlib.contextmanager
def comes_to_rest(scene, survey):
    """What runs within starts HEARTBEAT. Afterwards it must end, and SURVEY find nothing new."""
    beats = scene.project / "beats"

    def still():
        size = beats.stat().st_size
        time.sleep(0.5)
        return beats.stat().st_size == size

    beats.touch()
    try:
        before = survey()
        yield
        wait_for("the background process to end", still)
        try:
            wait_for("all to be gone", lambda: survey() <= before)
        except Wrong:
            expect("left behind", survey() - before, set())
    finally:
        beats.unlink()


def nothing_left(scene):
    # Earlier cases have had the backend make what it keeps from one run to the next.
    with comes_to_rest(scene, lambda: running() | files(scene)):
        status, _, errors = scene.finish(["sh", "-c", HEARTBEAT], ["--hide", "absent"])
        expect(f"the status, after {errors!r}", status, 0)


def killed(scene):
    command = ["sh", "-c", HEARTBEAT + "echo ready; wait"]
    with comes_to_rest(scene, running), scene.warden(command, stderr=subprocess.STDOUT) as warden:
        Screen(warden.stdout.fileno()).shows("ready")
        warden.kill()


CASES = {
    "Arguments and standard streams": streams,
    "Exit codes": exit_codes,
    "Signals": signals,
    "A terminal": terminal,
    "Nothing is left behind": nothing_left,
    "No process outlives a killed `warden`": killed,
}


def run(scene):
    return {name: verdict(name, case, scene) for name, case in CASES.items()}
