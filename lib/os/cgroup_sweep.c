#include "os/cgroup.h"

#include "base/text.h"

#include <string.h>

void cgroup_sweep(const char *name)
{
	struct error err;
	char prefix[CGROUP_NAME_SIZE];
	AUTO_FREE struct hierarchies *left = malloc(sizeof(*left));
	if (!left || hierarchies_read(INIT_CGROUPS, left, &err) < 0 ||
	    cgroup_name("-", prefix, &err) < 0)
		return;
	for (size_t i = 0; i < left->count; i++) {
		char *dir = left->items[i].dir;
		text_cut(dir + strlen(dir), PATH_MAX - strlen(dir), "/%s%s", prefix, name);
		/* In version 1, killed processes wait for this. */
		(void)!cgroup_write(dir, "freezer.state", "THAWED");
	}
	for (size_t i = 0; i < left->count; i++)
		cgroup_remove_dir(left->items[i].dir);
}
