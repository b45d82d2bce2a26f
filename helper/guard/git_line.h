/* A git command line: the options before the command, the command, and its arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Points into the argv that it was made from. */
struct git_line {
	char **globals;
	size_t global_count;
	const char *command; /* NULL if there is none, or git would only print help */
	char **words;        /* the command, then its arguments, then NULL */
};

struct git_line git_line_split(char **argv);

/* The setting that the global option at INDEX makes, as KEY=..., or NULL if it makes none. */
const char *git_line_setting(const struct git_line *line, size_t index);

/* Whether the command is one of git's own, which no alias can replace, and never writes the
 * repository's configuration. Only frequent commands are known. */
bool git_line_is_plain(const struct git_line *line);

/* Splits TEXT, in place, as git splits an alias. Returns how many words it put in WORDS, after
 * which there is a NULL. WORDS needs room for strlen(TEXT) + 1. */
size_t git_split_words(char *text, char **words);
