#include "plan/limits.h"

#include <string.h>

const char *const limit_keys[LIMIT_COUNT] = {
	[LIMIT_MEMORY_MB] = "resources.memory_mb", [LIMIT_CPU_THOUSANDTHS] = "resources.cpu_cores",
	[LIMIT_PROCESSES] = "resources.processes", [LIMIT_IO_MB_PER_S] = "resources.io_mb_per_s",
	[LIMIT_TMP_MB] = "resources.tmp_mb",
};

static int check_tmp(const struct plan *plan, struct error *err)
{
	const struct plan_path *tmp = plan_lookup(plan, "/tmp");
	if (plan->limits[LIMIT_TMP_MB] == 0 || (tmp && tmp->kind == PATH_PRIVATE))
		return 0;
	const struct setting *value = settings_get(&plan->policy.values, limit_keys[LIMIT_TMP_MB]);
	return fail(err, "remove the limit, or the grant of /tmp",
		    "%s: resources.tmp_mb cannot limit the host's /tmp",
		    origin_text(&value->origin).text);
}

int limits_plan(struct plan *plan, struct error *err)
{
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		VEC_EACH (value, settings_list(&plan->policy.values, limit_keys[limit])) {
			long long before = plan->limits[limit];
			if (value->origin.source == SOURCE_PROJECT && before > 0 &&
			    (value->number == 0 || value->number > before))
				return fail(
					err,
					"set it in ~/.config/warden/warden.conf, or use --config",
					"%s: a project's file can only tighten, so it cannot raise "
					"%s",
					origin_text(&value->origin).text, limit_keys[limit]);
			plan->limits[limit] = value->number;
		}
	}
	return check_tmp(plan, err);
}

json_t *limits_describe(const struct plan *plan)
{
	json_auto_t *limits = json_object();
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		long long value = plan->limits[limit];
		if (value > 0 && json_object_set_new(limits, strchr(limit_keys[limit], '.') + 1,
						     limit == LIMIT_CPU_THOUSANDTHS
							     ? json_real((double)value / 1000)
							     : json_integer(value)) < 0)
			return NULL;
	}
	return json_incref(limits);
}
