/* What the users of fanotify share. */
#pragma once

#include <sys/fanotify.h>

/* Linux 5.19 has it. The kernel drops such a mark with the file's cache entry. */
#ifndef FAN_MARK_EVICTABLE
#define FAN_MARK_EVICTABLE 0x200
#endif
