"""seatbelt.py OPERATION PATH...: what the profile on standard input says of each path.

A model of Seatbelt, from what public profiles rely on: the last rule that matches wins, and the
rules that name an operation come before those for its family. The operation "can" prints write,
read or none, as the program of that name does.
"""

import re
import sys

TOKEN = re.compile(r'\s+|;[^\n]*|("(?:\\.|[^"\\])*"|[()]|[^\s()";]+)', re.S)
ESCAPE = re.compile(r"\\(?:x(..)|(.))", re.S)


def parse(text):
    stack = [[]]
    at = 0
    while at < len(text):
        found = TOKEN.match(text, at)
        at, token = found.end(), found[1]
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done)
        elif token and token[0] == '"':
            stack[-1].append(ESCAPE.sub(lambda m: m[2] or chr(int(m[1], 16)), token[1:-1]))
        elif token:
            stack[-1].append(token)
    (forms,) = stack
    assert all(form[0] in ("version", "allow", "deny") for form in forms)
    return forms


def holds(test, path):
    kind, *arguments = test
    if kind == "require-all":
        return all(holds(each, path) for each in arguments)
    if kind == "require-not":
        return not holds(arguments[0], path)
    if kind == "subpath":
        return (path + "/").startswith(arguments[0] + "/")
    if kind == "literal":
        return path == arguments[0]
    if kind == "regex":
        return re.search(arguments[0].replace("$)", r"\Z)"), path) is not None
    # The path is a regular file, for which the sandbox has no extension.
    assert kind in ("vnode-type", "extension"), kind
    return False


def allows(forms, operation, path):
    for name in operation, operation.rpartition("-")[0] + "*", "default":
        for verdict, *rest in reversed(forms):
            tests = [each for each in rest if isinstance(each, list)]
            if name in rest and (not tests or any(holds(test, path) for test in tests)):
                return verdict == "allow"
    raise AssertionError("the profile has no default")


def answer(forms, operation, path):
    if operation != "can":
        return "yes" if allows(forms, operation, path) else "no"
    if allows(forms, "file-write-data", path):
        return "write"
    return "read" if allows(forms, "file-read-data", path) else "none"


profile = parse(sys.stdin.read())
print(*(answer(profile, sys.argv[1], path) for path in sys.argv[2:]))
