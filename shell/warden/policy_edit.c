#include "shell/warden/policy_edit.h"

#include "base/file.h"
#include "base/places.h"
#include "base/text.h"
#include "os/root_files.h"
#include "plan/standing.h"
#include "policy/lexical.h"
#include "proto/control.h"
#include "shell/warden/subject.h"

#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define HEADING "# Warden's commands rewrite this file. Put your own rules in another.\n"
/* Not POLICY_DIR itself, which the account can open, and so lock. */
#define LOCK_FILE RUN_DIR "/.policy.lock"
#define OUTPUT_LIMIT ((size_t)1 << 20)

static int take_lock(struct policy_edit *edit, struct error *err)
{
	if (mkdir(RUN_DIR, 0700) < 0 && errno != EEXIST)
		return fail_errno(err, "cannot create " RUN_DIR);
	edit->lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (edit->lock < 0 || flock(edit->lock, LOCK_EX) < 0)
		return fail_errno(err, "cannot lock " LOCK_FILE);
	return 0;
}

/* Returns 1, or 0 if there is none, or 2 if someone else has written it, or -1. */
static int read_old(struct policy_edit *edit, const struct account *account, struct error *err)
{
	*edit = (struct policy_edit){ account, .lock = -1 };
	config_init(&edit->config);
	if (account_check_name(account->name, err) < 0 || take_lock(edit, err) < 0)
		return -1;
	text_cut(edit->path, sizeof(edit->path), POLICY_DIR "/warden-%s.conf", account->name);
	AUTO_CLOSE int fd = root_file_open(edit->path, account, false, err);
	if (fd < 0)
		return errno == ENOENT ? 0 : fail_context(err, "%s", edit->path);
	if (!(edit->old = file_read_fd(fd, edit->path, POLICY_SIZE_LIMIT, NULL, err)))
		return -1;
	return text_starts_with(edit->old, HEADING) ? 1 : 2;
}

static int make_entry(struct policy_edit *edit, struct error *err)
{
	config_setting_t *list = config_setting_add(config_root_setting(&edit->config), "accounts",
						    CONFIG_TYPE_LIST);
	edit->entry = list ? config_setting_add(list, NULL, CONFIG_TYPE_GROUP) : NULL;
	config_setting_t *name =
		edit->entry ? config_setting_add(edit->entry, "name", CONFIG_TYPE_STRING) : NULL;
	return name && config_setting_set_string(name, edit->account->name) ? 0 : fail_memory(err);
}

/* Parses Warden's entry, and leaves what has been appended to it as it is. */
static bool parse_old(struct policy_edit *edit)
{
	struct error ignored;
	AUTO_FREE char *own = strdup(edit->old);
	if (!own || lexical_check(own, strlen(own), &(unsigned){ 0 }, &ignored) < 0)
		return false;
	size_t size = lexical_part_size(own);
	memcpy(own, edit->old, size);
	own[size] = '\0';
	edit->appended = edit->old[size] ? edit->old + size : NULL;
	return config_read_string(&edit->config, own);
}

int policy_edit_begin(struct policy_edit *edit, const struct account *account, struct error *err)
{
	const char *name = NULL;
	int found = read_old(edit, account, err);
	if (found <= 0)
		return found < 0 ? -1 : make_entry(edit, err);
	if (found == 1 && parse_old(edit))
		edit->entry = config_lookup(&edit->config, "accounts.[0]");
	if (!edit->entry || !config_setting_lookup_string(edit->entry, "name", &name) ||
	    strcmp(name, account->name) != 0)
		return fail(err, "give it another name", "%s is not as Warden writes it",
			    edit->path);
	return 0;
}

static config_setting_t *find_or_add(config_setting_t *group, const char *name, int type)
{
	config_setting_t *found = group ? config_setting_get_member(group, name) : NULL;
	return found || !group ? found : config_setting_add(group, name, type);
}

static int index_of(const config_setting_t *list, const char *text)
{
	for (int i = 0; list && i < config_setting_length(list); i++) {
		const char *item = config_setting_get_string_elem(list, i);
		if (item && strcmp(item, text) == 0)
			return i;
	}
	return -1;
}

int policy_edit_add(struct policy_edit *edit, const char *section, const char *key,
		    const char *text, struct error *err)
{
	config_setting_t *list = find_or_add(find_or_add(edit->entry, section, CONFIG_TYPE_GROUP),
					     key, CONFIG_TYPE_ARRAY);
	if (!list || (index_of(list, text) < 0 && !config_setting_set_string_elem(list, -1, text)))
		return fail(err, "make it a list of strings", "%s: cannot add to %s.%s", edit->path,
			    section, key);
	return 0;
}

bool policy_edit_remove(struct policy_edit *edit, const char *section, const char *key,
			const char *text)
{
	config_setting_t *group = config_setting_get_member(edit->entry, section);
	config_setting_t *list = group ? config_setting_get_member(group, key) : NULL;
	int index = index_of(list, text);
	if (index < 0 || !config_setting_remove_elem(list, (unsigned)index))
		return false;
	if (config_setting_length(list) == 0 && config_setting_remove(group, key) &&
	    config_setting_length(group) == 0)
		return config_setting_remove(edit->entry, section);
	return true;
}

/* The caller frees it. */
static char *write_text(const struct policy_edit *edit, struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (out) {
		fputs(HEADING, out);
		config_write(&edit->config, out);
		fputs(edit->appended ?: "", out);
	}
	if (out && !(ferror(out) | fclose(out)))
		return take_ptr(&text);
	(void)fail_memory(err);
	return NULL;
}

struct trial {
	const struct policy_edit *edit;
	const struct policy_edit_steps *steps;
	const char *text;
	int output;
};

static int try_plan(void *arg, struct error *err)
{
	const struct trial *trial = arg;
	const struct policy_draft draft = { trial->edit->path, trial->text };
	struct policy_request request = { trial->edit->account, POLICY_ACCOUNT, .draft = &draft };
	AUTO_POLICY struct policy policy = { 0 };
	/* Root's lock must not outlast root in a process that reads the account's files. */
	close(trial->edit->lock);
	if (policy_load(&policy, &request, err) < 0 || subject_take_file_rights(&policy, err) < 0)
		return -1;
	AUTO_PLAN struct plan *plan = backend_plan_login(&policy, err);
	if (!plan || !trial->steps->inspect)
		return plan ? 0 : -1;
	FILE *out = fdopen(trial->output, "w");
	if (out && trial->steps->inspect(trial->steps->arg, plan, out, err) < 0)
		return -1;
	return out && !(ferror(out) | fclose(out)) ? 0 : fail_errno(err, "cannot keep a finding");
}

/* The line that ERR would point at has not been written. */
static void drop_place(const struct policy_edit *edit, struct error *err)
{
	(void)fail_as(err, err);
	const char *rest = text_starts_with(err->cause, edit->path)
				   ? strstr(err->cause + strlen(edit->path), ": ")
				   : NULL;
	if (rest)
		memmove(err->cause, rest + 2, strlen(rest + 2) + 1);
}

/* Returns what the inspection has written, which the caller frees; or NULL. */
static char *check_text(const struct policy_edit *edit, const struct policy_edit_steps *steps,
			const char *text, struct error *err)
{
	AUTO_CLOSE int output = memfd_create("findings", MFD_CLOEXEC);
	if (output < 0)
		(void)fail_errno(err, "cannot make a file in memory");
	else if (child_run(try_plan, &(struct trial){ edit, steps, text, output }, err) < 0)
		drop_place(edit, err);
	else
		return file_read(fd_path(output).text, OUTPUT_LIMIT, NULL, err);
	return NULL;
}

/* With no TEXT, removes it. */
static int put_file(const struct policy_edit *edit, const char *text, struct error *err)
{
	if (!text)
		return unlink(edit->path) < 0 && errno != ENOENT
			       ? fail_errno(err, "cannot remove %s", edit->path)
			       : 0;
	if (mkdir(POLICY_DIR, 0755) == 0 ? chmod(POLICY_DIR, 0755) < 0 : errno != EEXIST)
		return fail_errno(err, "cannot create " POLICY_DIR);
	return file_replace(edit->path, text, strlen(text), 0644, err);
}

static int run_before_reload(void *steps, struct error *err)
{
	const struct policy_edit_steps *own = steps;
	child_reset_signals();
	int result = own->before_reload(own->arg, err);
	return fflush(NULL) != 0 && result == 0 ? fail_errno(err, "cannot write") : result;
}

/* After a success, ERR holds the reload's note, or is empty. */
static int put_in_force(const struct policy_edit *edit, const struct policy_edit_steps *steps,
			const char *text, struct error *err)
{
	const char *name = edit->account->name;
	struct error second;
	if (put_file(edit, text, err) < 0)
		return -1;
	if (!steps->before_reload || child_run(run_before_reload, (void *)steps, err) == 0) {
		int reloaded = control_tell(name, CONTROL_RELOAD, NULL, err);
		if (reloaded == 0)
			*err = (struct error){ 0 };
		if (reloaded >= 0)
			return 0;
	}
	if (put_file(edit, edit->old, &second) < 0)
		return fail_remedy(err, "put the old policy back by hand: %s", second.cause);
	/* A login may have brought the new policy in meanwhile. If this fails, the next one tries.
	 */
	(void)!control_tell(name, CONTROL_RELOAD, NULL, &second);
	return -1;
}

/* The names in it may be the agent's. */
static void print_lines(char *text)
{
	for (char *line = NULL; (line = strsep(&text, "\n")) && text;) {
		text_make_printable(line);
		puts(line);
	}
}

int policy_edit_commit(struct policy_edit *edit, const struct policy_edit_steps *steps,
		       struct error *err)
{
	AUTO_FREE char *text = write_text(edit, err);
	AUTO_FREE char *output = text ? check_text(edit, steps, text, err) : NULL;
	if (!output)
		return -1;
	/* A signal must not come between the change and its undoing. */
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	if (fflush(NULL) != 0 || sigprocmask(SIG_BLOCK, &all, &before) < 0)
		return fail_errno(err, "cannot hold off signals");
	bool empty = !edit->appended && config_setting_length(edit->entry) == 1 &&
		     config_setting_length(config_setting_parent(edit->entry)) == 1 &&
		     config_setting_length(config_root_setting(&edit->config)) == 1;
	int result = put_in_force(edit, steps, empty ? NULL : text, err);
	(void)sigprocmask(SIG_SETMASK, &before, NULL);
	if (result < 0)
		return -1;
	print_lines(output);
	if (err->cause[0])
		printf("The sandbox was reloaded, but %s\n", error_line(err).text);
	return 0;
}

void policy_edit_end(struct policy_edit *edit)
{
	if (!edit->account)
		return;
	config_destroy(&edit->config);
	drop_ptr(&edit->old);
	drop_fd(&edit->lock);
	edit->account = NULL;
}

int policy_edit_forget(const struct account *account, struct error *err)
{
	AUTO_POLICY_EDIT struct policy_edit edit = { 0 };
	int found = read_old(&edit, account, err);
	if (found < 0)
		return -1;
	return found == 1 ? put_file(&edit, NULL, err) : 0;
}
