#include "plan/git.h"

int git_expand_anchor(struct plan *plan, const char *anchor, const char *project, string_vec *paths,
		      struct error *err)
{
	(void)plan;
	(void)project;
	(void)paths;
	return fail(err, NO_REMEDY, "%s is not an anchor", anchor);
}
