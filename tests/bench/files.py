"""Work on files: inside against outside, and the walk for globs."""
from pathlib import Path

import scene
from scene import inside, sample, timer
from table import at_most, medians, ratio_row

GLOBS = [".env", ".env.*", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "id_rsa*", "id_ed25519*",
         ".netrc", ".npmrc", ".pypirc", "credentials*", "secrets.*", "*.tfstate"]
OBJECTS = "sys/{arena,child,error,file,message,path,text}.o"


def plant(top: str, branches: int) -> None:
    """2,000 empty files a branch, 20 a directory."""
    for number in range(branches * 100):
        directory = Path(f"{top}/d{number // 100}/e{number % 100}")
        directory.mkdir(parents=True)
        for file in range(20):
            (directory / f"file{file}.txt").touch()


def compare(measure: str, rounds: int, command: str, cwd: str) -> list[str]:
    """The same account, files and environment, timed from within the login."""
    script = f"env -i PATH=/usr/local/bin:/usr/bin HOME=/home/agent stopwatch {command}"
    took = medians(rounds, {"outside": sample(script, "agent", cwd),
                            "inside": sample(inside(script), cwd=cwd)})
    return ratio_row(measure, "ms", took["inside"], ("outside", took["outside"]), at_most(1.03))


def work() -> list[list[str]]:
    sources, tree = "/home/agent/lib", "/home/agent/tree"
    plant(tree, 10)
    scene.run(f"cp -r {scene.SOURCE}/lib {sources} && chown -R agent: {sources} {tree}")
    # git reads again every file that is no older than its index.
    scene.run("""find . -type f -exec touch -d yesterday {} +
                 git init -q && git add . && git config gc.auto 0
                 git -c user.name=Bench -c user.email=bench@example.com commit -qm Files""",
              "agent", tree)
    build = f"make -B CFLAGS='-O2 -pipe -D_GNU_SOURCE -I.' {OBJECTS}"
    return [compare("A build of seven C files", 25, build, sources),
            compare("`git status` over 20,000 files", 80, "git status", tree)]


def globs() -> list[list[str]]:
    tree = "/home/plain/tree"
    plant(tree, 50)
    scene.run("touch d{0..49}/e1/.env && chown -R plain: .", cwd=tree)
    options = " ".join(f"--hide '**/{glob}'" for glob in GLOBS)
    took = medians(20, {"find": timer("find . -name .env", "plain", tree),
                        "plan": timer(f"warden exec --dry-run {options}", "plain", tree)})
    return [ratio_row(f"A plan with {len(GLOBS)} `**` globs over 100,000 files", "ms",
                      took["plan"], ("`find -name`", took["find"]))]
