/* Inside lib/import: the policy being written, and the notes on how it differs from the settings.
 * A failure is kept in the draft, and whatever is added after it is lost. */
#pragma once

#include "import/import.h"

enum difference {
	WEAKER,   /* the policy allows what the settings denied */
	STRICTER, /* the reverse */
	IGNORED,  /* the key has no counterpart, and Warden needs none */
};

struct draft_value {
	const char *key;
	const char *text; /* in the policy's syntax */
};

struct draft {
	const struct import_request *request;
	struct arena *arena;
	VEC(struct draft_value) values;
	string_vec notes;
	bool has_relative; /* a path was taken from the working directory */
	bool failed;
	struct error *err;
};

/* Fails the draft, unless that has happened already. */
void draft_fail(struct draft *draft, const char *remedy, const char *format, ...) PRINTF_LIKE(3);

/* Returns the draft's own text; "" after a failure. */
char *draft_format(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);

/* vec_add, for a draft. */
#define draft_push(draft, vec, ...) \
	((draft)->failed = \
		 (draft)->failed || vec_add((draft)->arena, vec, (draft)->err, __VA_ARGS__) < 0)

/* KEY is the settings' own, or a word for a default of theirs. */
void draft_note(struct draft *draft, enum difference difference, const char *key,
		const char *format, ...) PRINTF_LIKE(4);

/* Adds the string TEXT under the policy's KEY. Returns false, with the cause in WHY, if policy
 * would refuse it. */
MUST_CHECK bool draft_try(struct draft *draft, const char *key, const char *text,
			  struct error *why);

/* The same, but a refusal becomes a note of DIFFERENCE about the settings' key FROM. */
void draft_carry(struct draft *draft, const char *key, const char *text, const char *from,
		 enum difference difference);

/* Adds TEXT, which is in the policy's syntax and is not checked. */
void draft_add(struct draft *draft, const char *key, const char *text);

/* Whether policy takes TEXT for the field FIELD of the records under KEY. */
bool draft_accepts_field(struct draft *draft, const char *key, const char *field, const char *text,
			 struct error *why);

/* TEXT as a string in the policy's syntax. */
const char *draft_quote(struct draft *draft, const char *text);

/* The policy's text, headed by where it came from. */
const char *draft_print(struct draft *draft, const char *format);
