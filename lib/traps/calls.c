#include "traps/calls.h"

#include "base/clock.h"
#include "base/scope.h"
#include "base/text.h"
#include "proto/guard_paths.h"
#include "traps/link_copy.h"

#include <ctype.h>
#include <string.h>

long long calls_now_ns(void)
{
	static long long last;
	long long now_ns = clock_real_ns();
	return last = now_ns > last ? now_ns : last + 1;
}

/* Some file systems ignore case. */
size_t calls_slot(const char *name, size_t length)
{
	size_t sum = 0;
	for (size_t i = 0; i < length; i++)
		sum = sum * 131 + (size_t)tolower((unsigned char)name[i]);
	return (sum + sum / CALLS_NAME_SLOTS) % CALLS_NAME_SLOTS;
}

bool calls_ran(const struct calls *calls, bool creating, long long since_ns)
{
	for (const struct running_call *at = calls->running; at < calls->running + calls->count;
	     at++)
		if (!at->ended_ns && (at->creates || !creating))
			return true;
	return calls->lost_track ||
	       (creating ? calls->last.creating_ns : calls->last.any_ns) > since_ns;
}

static bool has_state(const struct calls *calls, enum call_state state)
{
	for (size_t i = 0; i < calls->count; i++)
		if (calls->running[i].state == state)
			return true;
	return false;
}

bool calls_may_clear(const struct calls *calls)
{
	return !has_state(calls, CALL_DOUBTFUL) &&
	       (has_state(calls, CALL_AWAITS_NAME) || has_state(calls, CALL_AWAITS_CLOSE));
}

bool calls_in_doubt(const struct calls *calls, bool creating, long long since_ns)
{
	for (size_t i = 0; i < calls->count; i++)
		if (calls->running[i].state != CALL_CLEARED)
			return calls_ran(calls, creating, since_ns);
	return calls->lost_track ||
	       (creating ? calls->doubted.creating_ns : calls->doubted.any_ns) > since_ns;
}

bool calls_gave(const struct calls *calls, const char *name, size_t length, long long since_ns)
{
	size_t slot = calls_slot(name, length);
	for (size_t i = 0; i < calls->count; i++)
		if (calls->running[i].slot == slot && !calls->running[i].ended_ns)
			return true;
	return calls->ended_ns[slot] > since_ns;
}

/* The sandbox can have these made with no call of its own: by Warden when it sets a file aside or
 * cleans one, by a crash, and by the git that an editor runs after each change. */
static bool can_be_provoked(const char *dir, const char *name)
{
	static const char *const words[] = { ASIDE_SUFFIX, "config", "core" };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasestr(name, words[i]))
			return true;
	const char *git = strstr(dir, "/.git");
	for (; git && git[strlen("/.git")] && git[strlen("/.git")] != '/';)
		git = strstr(git + 1, "/.git");
	return git != NULL;
}

void calls_see_name(struct calls *calls, const char *dir, const char *name)
{
	size_t slot = calls_slot(name, strlen(name));
	/* The sandbox can provoke a copy too, which is about to take any name. */
	if (text_starts_with(name, LINK_COPY_PREFIX))
		calls_doubt_all(calls);
	for (struct running_call *at = calls->running; at < calls->running + calls->count; at++) {
		if (at->state == CALL_AWAITS_NAME && at->slot == slot) {
			at->state = can_be_provoked(dir, name) ? CALL_DOUBTFUL : CALL_CLEARED;
			return;
		}
	}
}

void calls_doubt_all(struct calls *calls)
{
	calls->doubted = calls->last;
	for (size_t i = 0; i < calls->count; i++)
		calls->running[i].state = CALL_DOUBTFUL;
}
