/* Puts the gate in every session stack, and the join last in the services that can take it. */
#include "shell/warden/setup.h"
#include "sys/file.h"
#include "sys/pam_stack.h"
#include "sys/path.h"

#include <err.h>
#include <glob.h>
#include <string.h>

/* These fork after opening their session. A service comes after any that it includes. */
static const char *const joining[] = { "sshd",    "login",     "su",   "su-l",  "sudo", "sudo-i",
				       "runuser", "runuser-l", "cron", "crond", "atd" };

/* Most services include one of these, and need no gate of their own. */
static const char *const common[] = { "common-session", "common-session-noninteractive" };

struct editor {
	struct arena arena;
	char *gate; /* both NULL to undo */
	char *join;
};

static bool is_joining(const char *service)
{
	for (size_t i = 0; i < ARRAY_SIZE(joining); i++)
		if (strcmp(service, joining[i]) == 0)
			return true;
	return false;
}

static int edit(struct editor *editor, const char *service, struct error *err)
{
	const char *path = arena_format(&editor->arena, err, PAM_SERVICES_DIR "/%s", service);
	struct marked_file file;
	int found = path ? marked_file_load(&editor->arena, path, &file, err) : -1;
	if (found <= 0)
		return found;
	struct pam_stack stack = { 0 };
	if (editor->gate && pam_stack_parse(file.own, &stack, err) < 0)
		return -1;
	/* A first session line would cut the service off from those of "other". */
	bool gate = stack.has_session && !stack.has_gate;
	bool join = stack.has_session && stack.join == PAM_JOIN_MISSING && is_joining(service);
	return marked_file_save(&editor->arena, &file, gate ? editor->gate : NULL,
				join ? editor->join : NULL, err);
}

static int edit_each(struct editor *editor, const char *const *services, size_t count,
		     struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (edit(editor, services[i], err) < 0)
			return -1;
	return 0;
}

static bool is_backup(const char *name)
{
	return strchr(name, '~') || strstr(name, ".dpkg-") || strstr(name, ".pam-") ||
	       strstr(name, ".rpm") || strstr(name, ".bak") || strstr(name, ".orig");
}

static int edit_all(struct editor *editor, struct error *err)
{
	glob_t files;
	if (glob(PAM_SERVICES_DIR "/*", GLOB_ERR, NULL, &files) != 0)
		return fail(err, "install Linux-PAM", "cannot list " PAM_SERVICES_DIR);
	int result = 0;
	for (size_t i = 0; result == 0 && i < files.gl_pathc; i++)
		if (!is_backup(files.gl_pathv[i]))
			result = edit(editor, path_name(files.gl_pathv[i]), err);
	globfree(&files);
	return result;
}

static int warn_of_skipped_joins(struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(joining); i++) {
		struct pam_stack stack;
		if (pam_stack_load(joining[i], &stack, err) < 0)
			return -1;
		if (stack.join == PAM_JOIN_SKIPPABLE)
			warnx("a session line of " PAM_SERVICES_DIR
			      "/%s can skip the join, so that "
			      "service refuses confined accounts; make the line \"optional\"",
			      joining[i]);
	}
	return 0;
}

int setup_pam(struct error *err)
{
	AUTO_FREE char *gate = file_read(WARDEN_DATADIR "/pam/gate", SETUP_FILE_LIMIT, NULL, err);
	AUTO_FREE char *join = file_read(WARDEN_DATADIR "/pam/join", SETUP_FILE_LIMIT, NULL, err);
	if (!gate || !join)
		return -1;
	struct editor editor = { .gate = gate, .join = join };
	bool failed = edit_each(&editor, common, ARRAY_SIZE(common), err) < 0 ||
		      edit_each(&editor, joining, ARRAY_SIZE(joining), err) < 0 ||
		      edit_all(&editor, err) < 0;
	arena_free(&editor.arena);
	return failed ? -1 : warn_of_skipped_joins(err);
}

int setup_pam_undo(struct error *err)
{
	struct editor editor = { 0 };
	int result = edit_all(&editor, err);
	arena_free(&editor.arena);
	return result;
}

int setup_pam_check(struct error *err)
{
	for (size_t i = 0; i <= ARRAY_SIZE(joining); i++) {
		const char *service = i < ARRAY_SIZE(joining) ? joining[i] : "other";
		struct pam_stack stack;
		if (pam_stack_load(service, &stack, err) < 0)
			return -1;
		if (stack.has_session && !stack.has_gate)
			return fail(err, "run \"warden setup\" first",
				    "the PAM service %s would not confine the account", service);
	}
	return 0;
}
