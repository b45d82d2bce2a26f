/* What sshd itself says that it would do for an account. */
#include "shell/warden/doctor/doctor.h"

#include "shell/warden/setup.h"
#include "sys/file.h"
#include "sys/text.h"

#include <string.h>

#define TITLE_LIMIT 65536
#define MISSED "run \"warden setup\"; if this stays, remove the line of sshd's that overrides it"

/* Options on the running daemon's command line override its files. It keeps that line in its
 * title, with spaces between the words. */
static int add_running_options(struct arena *arena, string_vec *argv, struct error *err)
{
	char path[64];
	pid_t pid = setup_sshd_pid();
	if (pid == 0)
		return 0;
	text_cut(path, sizeof(path), "/proc/%d/cmdline", pid);
	AUTO_FREE char *title = file_read(path, TITLE_LIMIT, NULL, err);
	char *rest = title ? arena_copy(arena, title, err) : NULL;
	if (!rest)
		return -1;
	char *end = strstr(rest, " [listener]");
	if (end)
		*end = '\0';
	for (char *word = strstr(rest, " -"); word; word = end) {
		if ((end = strstr(word + 1, " -")))
			*end = '\0';
		const char *flag = word[2] == 'o' ? "-o" : word[2] == 'f' ? "-f" : NULL;
		if (flag && (vec_add(arena, argv, err, flag) < 0 ||
			     vec_add(arena, argv, err, word + 3 + (word[3] == ' ')) < 0))
			return -1;
	}
	return 0;
}

/* Returns lines of "keyword value", which the caller frees, or NULL. */
static char *ask_sshd(const char *name, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	string_vec argv = { 0 };
	const char *login =
		arena_format(&arena, err, "-Cuser=%s,host=localhost,addr=127.0.0.1", name);
	if (!login || account_check_name(name, err) < 0 || setup_sshd_prepare(err) < 0 ||
	    vec_add(&arena, &argv, err, SSHD) < 0 || vec_add(&arena, &argv, err, "-T") < 0 ||
	    vec_add(&arena, &argv, err, login) < 0 || add_running_options(&arena, &argv, err) < 0 ||
	    vec_add(&arena, &argv, err, NULL) < 0)
		return NULL;
	return tool_ask_argv(argv.items, NULL, err);
}

static bool has_setting(const char *settings, const char *line)
{
	size_t length = strlen(line);
	for (const char *at = settings; (at = strcasestr(at, line)); at++)
		if ((at == settings || at[-1] == '\n') && at[length] == '\n')
			return true;
	return false;
}

/* Adds to MISSED each of LINES that is not in force. */
static void find_missed(const char *settings, char *lines, char *missed, size_t size)
{
	for (const char *line; (line = strsep(&lines, "\n"));) {
		size_t used = strlen(missed);
		line += strspn(line, "\t ");
		if (*line && !has_setting(settings, line))
			text_cut(missed + used, size - used, "%s\"%s\"", used ? ", " : "", line);
	}
}

static void judge_keys(struct doctor *doctor, const char *name, const char *settings)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), KEYS_DIR "/%s", name);
	if (access(path, F_OK) == 0 && !strstr(settings, " " KEYS_DIR "/%u"))
		doctor_find(doctor, STATUS_GAP, advice("run \"warden add %s\"", name).remedy,
			    "sshd does not read the keys in %s", path);
}

int check_sshd(struct doctor *doctor, const struct patient *patient, struct error *err)
{
	if (access(SSHD, X_OK) < 0)
		return doctor_find(doctor, STATUS_SKIPPED, NO_REMEDY, "there is no " SSHD);
	AUTO_FREE char *wanted = file_read(SSHD_CONFINED_FILE, SETUP_FILE_LIMIT, NULL, err);
	AUTO_FREE char *settings = wanted ? ask_sshd(patient->account.name, err) : NULL;
	if (!settings)
		return -1;
	if (patient->require_pam && !has_setting(settings, "UsePAM yes"))
		doctor_find(doctor, STATUS_GAP,
			    "set \"UsePAM yes\" in sshd's files and options, and restart it",
			    "sshd has \"UsePAM no\", so its forwarding and in-process sftp are not "
			    "confined");
	char missed[512] = "";
	char without_pam[] = SSHD_WITHOUT_PAM;
	find_missed(settings, wanted, missed, sizeof(missed));
	if (!patient->require_pam)
		find_missed(settings, without_pam, missed, sizeof(missed));
	if (missed[0])
		doctor_find(doctor, STATUS_GAP, MISSED,
			    "the sshd drop-in misses the account, which does not get %s", missed);
	judge_keys(doctor, patient->account.name, settings);
	return 0;
}
