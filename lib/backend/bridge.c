#include "backend/bridge.h"

/* No listeners yet: a sandbox has loopback and no way out. */
struct bridge {
	const struct plan *plan;
};

struct bridge *bridge_start(const struct plan *plan, const struct spaces *spaces,
			    struct event_base *base, struct audit *audit, struct error *err)
{
	(void)spaces, (void)base, (void)audit;
	struct bridge *bridge = calloc(1, sizeof(*bridge));
	if (!bridge)
		(void)fail_memory(err);
	else
		bridge->plan = plan;
	return bridge;
}

int bridge_reload(struct bridge *bridge, const struct plan *plan, struct error *err)
{
	(void)err;
	bridge->plan = plan;
	return 0;
}

void bridge_stop(struct bridge *bridge)
{
	free(bridge);
}
