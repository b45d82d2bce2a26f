/* The kernel refuses to rename or remove a directory that is a mount point anywhere in the caller's
 * namespace. So a pin is a mount in a second copy of the tree, which nothing can reach. In the
 * tree that the account uses there is then no boundary for rename and link to stop at. */
#include "sandbox/attach.h"

#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "os/mounts.h"

#include <string.h>
#include <sys/stat.h>

static bool are_needed(const struct view_job *job)
{
	const pin_vec *pins = &job->plan->pins;
	bool needed = job->task == VIEW_AMEND ? pins->count != job->old->pins.count
					      : job->task != VIEW_REPAIR;
	for (size_t i = 0; !needed && i < pins->count; i++)
		needed = job->old ? strcmp(pins->items[i].path, job->old->pins.items[i].path) != 0
				  : path_within(pins->items[i].path, job->within);
	return needed;
}

static int cover(const struct site *site, int dir, const char *path)
{
	AUTO_CLOSE int target = mount_point_open(dir, path, 0, 0);
	AUTO_CLOSE int blank = target < 0 ? -1 : attach_blank(site, target);
	return blank < 0 ? -1 : mount_attach(blank, target);
}

/* A directory for the copies, in a mount at PLACE. They have no masks, and a nested user namespace
 * passes PRIVATE_DIR's permissions, so it is covered before anything is in it. */
static int open_shelf(const struct site *site, const char *place, struct error *err)
{
	AUTO_CLOSE int whole = mount_memory(0, 0, 0, 0, 0);
	AUTO_CLOSE int shelf = mount_memory(0, 0, 0, 0, 0);
	if (mount_attach_at(whole, site->root, place, 0) < 0 ||
	    mount_attach_at(shelf, whole, "shelf", S_IFDIR) < 0 || cover(site, whole, "shelf") < 0)
		return fail_errno(err, "cannot make a place for the pins");
	return take_fd(&shelf);
}

static int open_copy(struct site *site, int shelf, const struct plan_pin *pin, struct error *err)
{
	AUTO_CLOSE int copy = attach_copy_host(site, pin->tree->source, 0,
					       MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV, err);
	if (copy < 0)
		return -1;
	char name[32];
	text_cut(name, sizeof(name), "%td", pin - site->job->plan->pins.items);
	if (mount_attach_at(copy, shelf, name, S_IFDIR) < 0)
		return fail_errno(err, "cannot pin the directories in %s", pin->tree->path);
	return take_fd(&copy);
}

int pins_attach(struct site *site, struct error *err)
{
	const struct flat_plan *plan = site->job->plan;
	const struct plan_path *tree = NULL;
	if (!are_needed(site->job))
		return 0;
	/* The new ones are made beside the old, so that no directory is loose in between. */
	static const char *const places[] = { PRIVATE_DIR "/" PINS_DIR,
					      PRIVATE_DIR "/" OTHER_PINS_DIR };
	bool second =
		attach_is_in_place(site, &(struct plan_path){ places[0], .kind = PATH_PRIVATE });
	AUTO_CLOSE int shelf = -1;
	AUTO_CLOSE int copy = -1;
	/* Deepest first, because a pin covers what is beneath it. */
	for (size_t i = plan->pins.count; i > 0; i--) {
		const struct plan_pin *pin = &plan->pins.items[i - 1];
		if (shelf < 0 && (shelf = open_shelf(site, places[second], err)) < 0)
			return -1;
		if (pin->tree != tree) {
			drop_fd(&copy);
			tree = pin->tree;
			copy = open_copy(site, shelf, pin, err);
			/* The host may be deleting the whole tree. */
			if (copy < 0 && !(errno == ENOENT && site->job->task != VIEW_BUILD))
				return -1;
		}
		if (copy >= 0 && cover(site, copy, pin->path + strlen(tree->path)) < 0 &&
		    errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
			return fail_errno(err, "cannot pin %s", pin->path);
	}
	return site_unmount(site, places[!second], err) < 0 ? -1 : 0;
}
