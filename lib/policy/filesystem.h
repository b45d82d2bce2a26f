/* The values of the `filesystem` keys. Their text is absolute and clean, or in a preset starts with
 * an anchor. Their number counts the leading bytes that hold no wildcard: a whole number of
 * components, and all of the text unless it is a glob. */
#pragma once

#include "policy/policy.h"

static inline bool setting_is_glob(const struct setting *value)
{
	return value->text[value->number] != '\0';
}

static inline bool setting_is_anchored(const struct setting *value)
{
	return value->text[0] == '<';
}
