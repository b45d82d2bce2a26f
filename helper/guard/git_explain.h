/* Says why git could not save a setting. Git blames a busy device, and may even claim success:
 * `git push -u` exits 0 and says that the branch now has an upstream. */
#pragma once

/* Runs PROGRAM, and afterwards explains if it tried to change a read-only configuration. Returns
 * its exit code, or dies by its signal; or simply becomes it, if there is nothing to watch. */
int git_run_explained(const char *program, char *const *argv);
