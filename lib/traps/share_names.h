/* Which names in a share the host has made. A symlink or a rename opens no file, so share_writes.h
 * cannot tell of it. A directory's fanotify events name the process, by its number in the reader's
 * pid namespace, and even after it has ended. So root reads them in the sandbox's, where the host's
 * processes have none. That costs two forks, and is done only in doubt, or if the queue grows long.
 *
 * Whatever is lost or forgotten is not the host's. For one thread, on Linux. */
#pragma once

#include <stdbool.h>

/* GROUP is that of MONITOR_OPEN_NAMES, or -1. READ returns the file of MONITOR_READ_NAMES, or -1.
 */
void share_names_start(int group, int (*read)(void));

/* From now on it hears of the names in the directory PATH, for as long as inotify watches that. */
void share_names_watch(const char *path);

/* Call for each name that appears, so that the queue does not fill. */
void share_names_keep_up(void);

/* Whether the host has put the file that is now at PATH there, and the sandbox has lately neither
 * made nor moved it. */
bool share_names_by_host(const char *path);
