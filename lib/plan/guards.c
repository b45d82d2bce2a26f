#include "plan/guards.h"

int guard_plan_build(struct plan *plan, struct error *err)
{
	(void)plan;
	(void)err;
	return 0;
}

json_t *guard_describe(const struct plan *plan)
{
	(void)plan;
	return json_array();
}
