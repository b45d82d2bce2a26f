#include "proto/session.h"

#include <string.h>

const char *session_value(const struct session *session, const char *kind, const char *previous)
{
	size_t length = strlen(kind);
	const char *record = previous ? previous + strlen(previous) + 1 : session->records;
	for (; record < session->records + session->size; record += strlen(record) + 1)
		if (strncmp(record, kind, length) == 0 && record[length] == '=')
			return record + length + 1;
	return NULL;
}
