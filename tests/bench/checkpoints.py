"""Checkpoints of a large tree, beside other ways to keep a copy."""
import random
import shutil
from pathlib import Path

import scene
from scene import sample, timer
from table import Way, at_most, medians, ratio_row

# Not in a tmpfs, where every file is read each time. The copies all go to one.
TREE = "/opt/saved"
STORES = "/home/plain/.local/state/warden/checkpoints"
RESTIC = "restic --quiet --no-cache --password-command 'echo bench' --repo ~/restic"
GIT = "git --git-dir ~/shadow --work-tree . -c user.name=Bench -c user.email=bench@example.com"
COMMIT = f'sh -c "{GIT} add -Af && {GIT} -c gc.auto=0 commit -qm Files --allow-empty"'


def plant(first: int, last: int) -> None:
    """Those directories, each with 20 files of 1 to 4,000 random bytes."""
    chance = random.Random(first)
    for number in range(first, last):
        directory = Path(f"{TREE}/d{number // 100}/e{number % 100}")
        directory.mkdir(parents=True)
        for file in range(20):
            (directory / f"file{file}.txt").write_bytes(chance.randbytes(chance.randint(1, 4000)))
    scene.run(f"chown -R plain: {TREE}")


def afresh(prepare: str, command: str) -> Way:
    return sample(f"{prepare}; exec stopwatch {command}", "plain", TREE)


def peak_mib() -> float:
    script = ("import resource as r, subprocess as s; "
              "s.run(['warden', 'diff'], stdout=s.DEVNULL, check=True); "
              "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)")
    return float(scene.run(f'python3 -c "{script}"', "plain", TREE))


def checkpoints() -> list[list[str]]:
    plant(0, 5000)
    first = afresh(f"rm -rf {STORES}", "warden checkpoint")
    peers = scene.installed({
        "restic": afresh(f"rm -rf ~/restic; {RESTIC} init >/dev/null", f"{RESTIC} backup ."),
        "git": afresh("rm -rf ~/shadow; git init -q --bare ~/shadow", COMMIT)})
    copy = afresh("rm -rf ~/copy", "cp -a . ~/copy")
    took = medians(3, {"first": first, "cp": copy, **peers})
    rows = [ratio_row("The first checkpoint of 100,000 files", "ms", took["first"],
                      ("`cp -a`", took["cp"]), at_most(1.5), {name: took[name] for name in peers})]
    ways = {"again": timer("warden checkpoint", "plain", TREE),
            "diff": timer("warden diff", "plain", TREE),
            "find": timer("find . -size +1G", "plain", TREE)}
    peers = scene.installed({"restic": timer(f"{RESTIC} backup .", "plain", TREE),
                             "git": timer(COMMIT, "plain", TREE)})
    took |= medians(5, peers) | medians(21, ways)
    find = ("`find -size`", took["find"])
    rows += [ratio_row("The same, unchanged", "ms", took["again"], find, at_most(2),
                       {name: took[name] for name in peers}),
             ratio_row("The same: `warden diff`", "ms", took["diff"], find, at_most(2))]
    memory = peak_mib()
    scene.run("rm -rf ~/copy ~/restic ~/shadow", "plain")
    plant(5000, 50000)
    large = medians(3, {"first": first, "cp": copy})
    large |= medians(3, {way: ways[way] for way in ("diff", "find")})
    rows += [ratio_row(f"Ten times the files: {what}", "ms", large[way], ("100,000", took[way]))
             for way, what in (("first", "the first checkpoint"), ("cp", "`cp -a`"),
                               ("diff", "`warden diff`"), ("find", "`find -size`"))]
    rows.append(ratio_row("The same: its memory", "MiB", peak_mib(), ("100,000", memory)))
    for path in (TREE, STORES, "/home/plain/copy"):
        shutil.rmtree(path)
    return rows
