#include "plan/container.h"

#include "sys/places.h"

#include <string.h>

static bool uses(const struct plan *plan, const char *backend)
{
	return strcmp(policy_backend(&plan->policy), backend) == 0;
}

const char *container_image(const struct plan *plan)
{
	return uses(plan, "podman") || uses(plan, "docker")
		       ? settings_text(&plan->policy.values, "container.image")
		       : NULL;
}

bool container_replaces(const struct plan *plan, const struct setting *value)
{
	return value->origin.source == SOURCE_PRESET &&
	       strcmp(value->origin.file, PRESETS_DIR "/base.conf") == 0 && container_image(plan);
}

const char *const *container_engine_dirs(const struct plan *plan)
{
	static const char *const podman[] = { "~/.config/containers", "~/.local/share/containers",
					      NULL };
	static const char *const docker[] = { "~/.docker", NULL };
	static const char *const none[] = { NULL };
	return uses(plan, "podman") ? podman : uses(plan, "docker") ? docker : none;
}
