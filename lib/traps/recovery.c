#include "traps/recovery.h"

#include "base/clock.h"
#include "plan/rules.h"
#include "traps/journal.h"

#include <string.h>
#include <sys/stat.h>

struct recovery {
	const struct plan *plan; /* NULL if all must wait */
	const struct watcher_client *client;
	long long ended_ns; /* of an account's last sandbox; or 0 */
	int count;
};

/* An account's projects may have changed, and one that it lacks now waits for a later start. */
static int on_run(void *arg, struct left_run *run, struct error *err)
{
	struct recovery *recovery = arg;
	const struct plan *plan = recovery->plan;
	AUTO_ARENA struct arena arena = { 0 };
	string_vec roots = { 0 };
	bool waits = false;
	for (char *line = run->lines; line < run->lines + run->size; line += strlen(line) + 1) {
		if ((*line != JOURNAL_ROOT && *line != JOURNAL_WAITING) || line[1] != '/')
			continue;
		if (*line == JOURNAL_ROOT && recovery->ended_ns >= run->times.until_ns)
			run->times.until_ns = recovery->ended_ns + 1;
		bool is_due = plan && (plan->one_shot || within_any(&plan->traps.roots, line + 1));
		if (is_due && vec_add(&arena, &roots, err, line + 1) < 0)
			return -1;
		*line = is_due ? JOURNAL_DONE : JOURNAL_WAITING;
		waits |= !is_due;
	}
	if (roots.count == 0)
		return waits;
	recovery->count++;
	return watcher_look_back(plan, recovery->client, run, &roots, err) < 0 ? -1 : waits;
}

/* An idle watcher leaves its journal's times as they are, so root touches the journals' directory
 * when a sandbox has ended. The next one moves that time on. */
static int visit_accounts(int journals, struct recovery *recovery, struct error *err)
{
	struct stat dir;
	if (fstat(journals, &dir) < 0)
		return fail_errno(err, "cannot read the journals of earlier runs");
	recovery->ended_ns = TIME_NS(dir.st_mtim);
	return run_journal_each_left(journals, NULL, on_run, recovery, err);
}

int recovery_run(const struct plan *plan, const struct watcher_client *client, struct error *err)
{
	struct recovery recovery = { plan, client, 0, 0 };
	int result = plan->one_shot
			     ? run_journal_each_left(client->journals, plan->traps.roots.items[0],
						     on_run, &recovery, err)
			     : visit_accounts(client->journals, &recovery, err);
	return result < 0 ? -1 : recovery.count;
}

int recovery_postpone(int journals, struct error *err)
{
	return visit_accounts(journals, &(struct recovery){ 0 }, err) < 0 ? -1 : 0;
}
