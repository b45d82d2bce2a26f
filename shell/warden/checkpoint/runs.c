#include "shell/warden/checkpoint/runs.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* clang-format off */
static const char *const noise[] = {
	"/.git/objects", "/.git/logs", "/.git/lfs", "/node_modules", "/__pycache__", "/.venv",
	"/venv", "/.tox", "/.mypy_cache", "/.pytest_cache", "/.ruff_cache", "/.gradle", "/.next",
	"/.cache", "/target/debug", "/target/release",
};

/* Each is matched with the end of a path, from a slash, and its * takes slashes too. */
static const struct kind {
	const char *reason;
	const char *const *patterns;
} kinds[] = {
	{ "git hook", (const char *const[]){ ".git/hooks/*", ".git/*/hooks/*", ".husky/*", ".githooks/*",
		".pre-commit-config.y*ml", "lefthook*.y*ml", ".lefthook*.y*ml", NULL } },
	{ "git settings", (const char *const[]){ ".git/config", ".git/*/config", "config.worktree",
		".git/info/attributes", ".gitattributes", ".gitmodules", "git-rebase-todo", NULL } },
	{ "CI file", (const char *const[]){ ".github/workflows/*", ".github/actions/*", "action.y*ml",
		".gitlab-ci.yml", ".gitlab/*.yml", ".circleci/*", ".buildkite/*", ".travis.yml",
		".drone.yml", ".woodpecker*", ".ci/*", "Jenkinsfile", "azure-pipelines.yml",
		"bitbucket-pipelines.yml", NULL } },
	{ "build script", (const char *const[]){ "[Mm]akefile", "Makefile.*", "GNUmakefile", "*.mk",
		"configure", "configure.ac", "CMakeLists.txt", "*.cmake", "meson.build", "BUILD",
		"*.bazel", "*.bzl", "[Jj]ustfile", "Taskfile.y*ml", "package.json", ".npmrc",
		".yarnrc*", ".pnpmfile.cjs", "*.config.[jt]s", "*.config.[cm][jt]s", ".eslintrc.*js",
		"binding.gyp", "setup.py", "setup.cfg", "pyproject.toml", "tox.ini", "noxfile.py",
		"conftest.py", "sitecustomize.py", "*.pth", "Cargo.toml", "build.rs", ".cargo/config*",
		"*.gradle", "*.gradle.kts", "gradlew", "gradle/wrapper/*", "pom.xml", ".mvn/*",
		"Rakefile", "Gemfile", "*.gemspec", "composer.json", "*.csproj", "*.nix", "build.zig",
		"Dockerfile*", "Containerfile", "*compose.y*ml", "Vagrantfile", NULL } },
	{ "editor or agent settings", (const char *const[]){ ".vscode/*", ".idea/*", ".devcontainer/*",
		".claude/*", ".mcp.json", ".envrc", NULL } },
};
/* clang-format on */

size_t runs_noise_length(const char *path, size_t from)
{
	bool in_module = false;
	for (const char *at = path + from; (at = strchr(at, '/')); at++) {
		for (size_t i = 0; i < ARRAY_SIZE(noise); i++) {
			bool is_gits = in_module && path_beneath(noise[i], "/.git");
			const char *name = noise[i] + (is_gits ? strlen("/.git") : 0);
			if (path_within(at, name))
				return (size_t)(at - path) + strlen(name);
		}
		in_module |= path_within(at, "/.git/modules");
	}
	return 0;
}

static bool ends_like(const char *path, const char *const *patterns)
{
	for (const char *at = path; (at = strchr(at, '/')); at++)
		for (const char *const *pattern = patterns; *pattern; pattern++)
			if (fnmatch(*pattern, at + 1, 0) == 0)
				return true;
	return false;
}

static const struct trap_name *find_obeyed(const struct plan *plan, const char *path)
{
	VEC_EACH (name, &plan->traps.names)
		if (name->kind == TRAP_GLOB
			    ? fnmatch(name->path, path, FNM_PATHNAME) == 0
			    : name->kind == TRAP_EXACT && path_within(path, name->path))
			return name;
	return NULL;
}

const char *runs_reason(const struct plan *plan, const char *tree,
			const struct change_entry *change)
{
	const struct node *now = change->now;
	const char *rest = change->path + strlen(tree);
	if (!now || !change_is_known(change))
		return NULL;
	if (strcmp(now->name, ".git") == 0 && !(node_is_dir(change->then) && node_is_dir(now)))
		return node_is_dir(now) ? "new repository" : "new worktree or submodule";
	if (node_is_dir(now) || runs_noise_length(change->path, strlen(tree)) ||
	    fnmatch("*/hooks/*.sample", rest, 0) == 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (ends_like(rest, kinds[i].patterns))
			return kinds[i].reason;
	const struct trap_name *obeyed = find_obeyed(plan, change->path);
	if (obeyed)
		return obeyed->by_git ? "named by git's hooks or settings"
				      : "editor or agent settings";
	return S_ISREG(now->mode) && now->mode & S_IXUSR ? "executable" : NULL;
}
