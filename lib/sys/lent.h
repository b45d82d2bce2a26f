/* Descriptors that a caller lends to a process that is about to enter a sandbox. */
#pragma once

#include "sys/error.h"

/* Fails if FD could lead out of a sandbox. A closed descriptor passes. */
MUST_CHECK int lent_check(int fd, struct error *err);
