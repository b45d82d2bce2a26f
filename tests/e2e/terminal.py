"""terminal.py COMMAND...: works the login shell that COMMAND opens as a person would."""

import sys

import pexpect

shell = pexpect.spawn(sys.argv[1], sys.argv[2:], timeout=60, encoding="utf-8", dimensions=(24, 80))
shell.logfile_read = sys.stdout


def type_line(line, expected):
    shell.sendline(line)
    shell.expect(expected)


shell.expect(r"\$ ")
# Each answer is spelled differently from its command, whose echo would otherwise match.
type_line("python3 -c 'import time; print(6 * 7); time.sleep(300)'", "42")
shell.sendcontrol("z")
shell.expect("Stopped")
type_line("bg; jobs", "Running")
type_line("kill %1; wait %1; echo status=$?", "status=143")

type_line("python3 -c 'import time; print(6 * 8); [time.sleep(0.05) for _ in range(6000)]'", "48")
shell.sendintr()
shell.expect(r"(?s)KeyboardInterrupt.*\$ ")
type_line("echo status=$?", "status=130")

shell.setwinsize(50, 132)
type_line("until [ \"$(stty size)\" != '24 80' ]; do sleep 0.05; done; stty size", "50 132")

type_line('echo by-$((1 + 1))-names >"$(tty)"', "by-2-names")
type_line("echo by-$((1 + 2))-names >/dev/tty", "by-3-names")
type_line("exit 7", pexpect.EOF)
shell.close()
assert shell.exitstatus == 7, shell.exitstatus
