/* Which files an account's earlier sandboxes have written in its shares. It is a list in a file,
 * and starts afresh when it has grown too long, or a watcher was killed and so may have missed
 * some. On Linux. */
#pragma once

#include "traps/records.h"

/* DIR is out of the sandbox's reach. After a failure here or below, nothing is known. */
void share_history_open(int dir);

/* The sandbox has closed FILE, which it had open for writing; or FILE is a copy of one that it may
 * have. Any thread may call this, also before the list is open. */
void share_history_add(const struct identity *file);

/* Whether FILE is known not to be listed. */
bool share_history_lacks(const struct identity *file);

/* Call once each close so far has been added, and no thread adds more. */
void share_history_close(void);
