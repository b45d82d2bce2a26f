/* What systemd runs for an account without a login. */
#include "shell/warden/doctor/doctor.h"

#include "base/text.h"
#include "login/pam_stack.h"
#include "shell/warden/doctor/unit_files.h"
#include "shell/warden/setup.h"

#include <string.h>

#define BOOTED "/run/systemd/system"
#define LINGER_DIR "/var/lib/systemd/linger"

/* systemctl prints a paragraph of KEY=VALUE lines for each unit. */
static int add_loaded_units(struct arena *arena, unit_vec *units, struct error *err)
{
	AUTO_FREE char *said = tool_ask(
		err, NULL, "/usr/bin/systemctl", "show", "--all",
		"--property=Id,User,PAMName,Transient,ActiveState,TriggeredBy", "*.service");
	char *rest = said ? arena_copy(arena, said, err) : NULL;
	if (!rest)
		return -1;
	struct unit unit = { NULL, "", "" };
	bool transient = false;
	bool failed = false;
	bool triggered = false;
	for (char *value; (value = strsep(&rest, "\n"));) {
		const char *key = strsep(&value, "=");
		/* A failed "systemd-run" stays loaded, but only a timer or the like reruns it. */
		if (!value && transient && failed && !triggered)
			unit.user = "";
		if (!value && unit.name && vec_add(arena, units, err, unit) < 0)
			return -1;
		if (!value) {
			unit = (struct unit){ NULL, "", "" };
			transient = failed = triggered = false;
		} else if (strcmp(key, "Id") == 0)
			unit.name = value;
		else if (strcmp(key, "User") == 0)
			unit.user = value;
		else if (strcmp(key, "PAMName") == 0)
			unit.pam_name = value;
		else if (strcmp(key, "Transient") == 0)
			transient = strcmp(value, "yes") == 0;
		else if (strcmp(key, "ActiveState") == 0)
			failed = strcmp(value, "failed") == 0;
		else if (strcmp(key, "TriggeredBy") == 0)
			triggered = *value != '\0';
	}
	return 0;
}

/* systemd does not fork after it opens a session, so a unit cannot join. It can be refused. */
static int is_refused(const struct unit *unit, struct error *err)
{
	struct pam_stack stack = { 0 };
	if (*unit->pam_name && pam_stack_load(unit->pam_name, &stack, err) < 0)
		return -1;
	return stack.has_gate && stack.join != PAM_JOIN_LAST;
}

int check_units(struct doctor *doctor, struct error *err)
{
	if (doctor->patients.count == 0)
		return doctor_find(doctor, STATUS_SKIPPED, NO_REMEDY,
				   "there is no confined account");
	unit_vec units = { 0 };
	if (access(BOOTED, F_OK) == 0 && add_loaded_units(&doctor->arena, &units, err) < 0)
		doctor_find(doctor, STATUS_UNKNOWN, err->remedy, "could not ask systemd: %s",
			    err->cause);
	if (unit_files_add(&doctor->arena, &units, err) < 0)
		return -1;
	VEC_EACH (unit, &units) {
		doctor->patient = doctor_patient(doctor, unit->user);
		int refused = doctor->patient ? is_refused(unit, err) : 1;
		if (refused < 0)
			return -1;
		if (!refused)
			doctor_find(doctor, STATUS_GAP,
				    advice("remove User=, and start its command with \"warden "
					   "enter %s --\"",
					   doctor->patient->account.name)
					    .remedy,
				    "the unit %s has User=%s, so it runs outside the sandbox",
				    unit->name, unit->user);
	}
	return 0;
}

int check_linger(struct doctor *doctor, const struct patient *patient, struct error *err)
{
	char path[PATH_MAX];
	const char *name = patient->account.name;
	text_cut(path, sizeof(path), LINGER_DIR "/%s", name);
	if (access(path, F_OK) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot inspect %s", path);
	return doctor_find(
		doctor, STATUS_GAP, advice("run \"loginctl disable-linger %s\"", name).remedy,
		"systemd lingers for it, and tries at each boot to start its user manager "
		"outside the sandbox");
}
