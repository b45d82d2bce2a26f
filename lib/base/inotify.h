/* What the users of inotify share. */
#pragma once

#include <sys/inotify.h>

/* Closes FD, an instance, a fanotify group or -1, without waiting for the kernel. */
void inotify_close(int fd);
