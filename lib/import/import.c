#include "import/import.h"

#include "import/jsonc.h"
#include "import/schema.h"

#include <string.h>

static const struct format *const formats[] = { &srt_format, &agent_sandbox_format };

static const struct format *choose(const char *name, json_t *root, struct error *err)
{
	const struct format *chosen = NULL;
	size_t count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (name ? strcmp(formats[i]->name, name) == 0 : schema_fits(formats[i], root)) {
			chosen = formats[i];
			count++;
		}
	}
	if (count == 1)
		return chosen;
	(void)fail(err, "say which with --format srt or --format agent-sandbox",
		   "it has settings of %s srt %s agent-sandbox", count ? "both" : "neither",
		   count ? "and" : "nor");
	return NULL;
}

int import_settings(const struct import_request *request, char *text, size_t size,
		    struct imported *result, struct error *err)
{
	*result = (struct imported){ 0 };
	unsigned line = 0;
	json_auto_t *root = jsonc_parse(text, size, &line, err);
	if (!root)
		return fail_context(err, "%s:%u", request->file, line);
	const struct format *format = choose(request->format, root, err);
	if (!format)
		return fail_context(err, "%s", request->file);

	struct draft draft = { .request = request, .arena = &result->arena, .err = err };
	schema_convert(&draft, format, root);
	if (draft.has_relative)
		draft_note(&draft, WEAKER, "in another directory",
			   request->relative ? "the rules were ranked as they overlap in %s"
					     : "relative paths mean %s; --relative leaves them so",
			   request->working_dir);
	draft_note(&draft, STRICTER, "by default",
		   "Warden hides ~/.ssh, ~/.aws and the like, drops variables that look like "
		   "credentials, and has a /tmp and a /run of its own");
	result->policy = draft_print(&draft, format->name);
	result->notes = draft.notes;
	return draft.failed ? fail_context(err, "%s", request->file) : 0;
}
