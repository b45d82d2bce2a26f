/* Hostile bytes as JSON. Part of libwarden, as it needs Jansson. */
#pragma once

#include <jansson.h>

/* TEXT as a JSON string, with '?' for every byte past ASCII unless it is all UTF-8. NULL if out of
 * memory. */
json_t *json_text(const char *text);
