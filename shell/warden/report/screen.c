#include "shell/warden/report/screen.h"

#include "audit/audit_print.h"
#include "base/moment.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "shell/warden/log_reader.h"
#include "shell/warden/report/tally.h"

#include <stdarg.h>
#include <string.h>

#define INDENT 13
#define WIDTH (80 - INDENT)
#define MORE_WIDTH 20 /* ", and 1,000,000 more" */
#define VALUE_WIDTH 36

struct words {
	char text[512];
};

static PRINTF_LIKE(2) void add(struct words *words, const char *format, ...)
{
	size_t used = strlen(words->text);
	va_list values;
	va_start(values, format);
	vsnprintf(words->text + used, sizeof(words->text) - used, format, values);
	va_end(values);
}

static void add_number(struct words *words, json_int_t number)
{
	if (number >= 1000)
		add_number(words, number / 1000);
	add(words, number >= 1000 ? ",%03d" : "%d", (int)(number % 1000));
}

static void add_amount(struct words *words, const char *before, json_int_t number, const char *noun)
{
	add(words, "%s", before);
	add_number(words, number);
	add(words, " %s%s", noun, number == 1 ? "" : "s");
}

static void add_bytes(struct words *words, const char *before, json_int_t bytes, const char *after)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
	double size = (double)bytes;
	size_t unit = 0;
	for (; size >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1000;
	add(words, "%s%.*f %s%s", before, unit > 0 && size < 10, size, units[unit], after);
}

/* The agent chose most values, so each is quoted unless it is a plain word, and loses its middle if
 * it is long. */
static void add_value(struct words *words, const json_t *value, size_t most)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (out)
		audit_print_value(out, value);
	if (!out || fclose(out) != 0)
		add(words, "?");
	else if (size <= most)
		add(words, "%s", text);
	else
		add(words, "%.*s...%s", (int)(most / 3), text, text + size - (most - most / 3 - 3));
}

static void add_time(struct words *words, const char *utc)
{
	time_t when = 0;
	struct tm local;
	char shown[32] = "-";
	if (moment_parse(utc, &when) && localtime_r(&when, &local))
		strftime(shown, sizeof(shown), "%Y-%m-%d %H:%M", &local);
	add(words, "%s", shown);
}

static void print_line(const char *title, const char *text)
{
	printf("%-*s%s\n", INDENT, title, text);
}

/* For a sentence of Warden's, which may hold any name. */
static void print_sentence(const char *title, struct words *words)
{
	for (char *at = words->text; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	const char *rest = words->text;
	for (int line = 0; line < 3 && *rest; line++, title = "") {
		size_t length = strnlen(rest, WIDTH);
		for (size_t at = length; rest[length] && at > 0; at--)
			if (rest[at] == ' ') {
				length = at;
				break;
			}
		printf("%-*s%.*s\n", INDENT, title, (int)length, rest);
		rest += length + strspn(rest + length, " ");
	}
}

/* Items with commas between them, on a few lines. */
struct list {
	const char *title;
	int lines_left;
	size_t items_left;
	struct words line;
	bool has_item; /* in LINE, which may start with a heading */
};

static void list_end_line(struct list *list)
{
	print_line(list->title, list->line.text);
	*list = (struct list){ "", list->lines_left - 1, .items_left = list->items_left };
}

/* Returns whether there was room. */
static bool list_add(struct list *list, const struct words *item)
{
	size_t used = strlen(list->line.text);
	size_t kept = list->lines_left == 1 && list->items_left > 1 ? MORE_WIDTH : 1;
	if (used > 0 && used + strlen(", ") + strlen(item->text) + kept > WIDTH) {
		if (list->lines_left == 1)
			return false;
		add(&list->line, "%s", list->has_item ? "," : "");
		list_end_line(list);
		return list_add(list, item);
	}
	add(&list->line, "%s%s", list->has_item ? ", " : used > 0 ? " " : "", item->text);
	list->has_item = true;
	list->items_left--;
	return true;
}

static void list_end(struct list *list)
{
	if (list->items_left > 0) {
		add(&list->line, "%s", list->has_item ? ", and " : " ");
		add_number(&list->line, (json_int_t)list->items_left);
		add(&list->line, " more");
	}
	list_end_line(list);
}

/* The system's own programs go by their names. Any other could pass for one of them that way. */
static json_t *shorten_program(const char *path)
{
	static const char *const dirs[] = { "/bin", "/sbin", "/usr", NULL };
	if (strstr(path, "/.."))
		return json_string(path);
	if (text_starts_with(path, GUARD_REAL_DIR "/"))
		path += strlen(GUARD_REAL_DIR);
	bool system = path_within_any(path, dirs) || text_starts_with(path, GUARD_NAMED_DIR "/");
	return json_string(system ? path_name(path) : path);
}

/* PROGRAMS with one entry for each name that is shown, which the caller owns; or NULL. */
static json_t *merge_programs(const json_t *programs)
{
	static const char *const fields[] = { "program", NULL };
	const json_t *each = json_object_get(programs, "each");
	json_auto_t *tally = json_object();
	for (size_t i = 0; i < json_array_size(each); i++) {
		const json_t *entry = json_array_get(each, i);
		json_auto_t *shown =
			json_pack("{so}", "program", shorten_program(log_text(entry, "program")));
		if (!shown || tally_add(tally, shown, fields, number_of(entry, "count")) < 0)
			return NULL;
	}
	return tally_describe(tally);
}

static struct words describe_entry(json_t *entry)
{
	struct words words = { "" };
	const char *name = NULL;
	json_t *value = NULL;
	json_object_foreach (entry, name, value) {
		if (strcmp(name, "count") == 0)
			continue;
		if (words.text[0])
			add(&words, strcmp(name, "port") == 0   ? ":"
				    : strcmp(name, "from") == 0 ? " from "
								: " ");
		add_value(&words, value, VALUE_WIDTH);
	}
	if (number_of(entry, "count") > 1) {
		add(&words, " (");
		add_number(&words, number_of(entry, "count"));
		add(&words, ")");
	}
	return words;
}

static void print_entries(struct list *list, const json_t *tally)
{
	const json_t *each = json_object_get(tally, "each");
	list->items_left = json_array_size(each);
	for (size_t i = 0; i < json_array_size(each); i++) {
		struct words item = describe_entry(json_array_get(each, i));
		if (!list_add(list, &item))
			break;
	}
	list_end(list);
}

/* NONE is what an empty one shows; with NULL it takes no line. */
static void print_tally(const char *title, const json_t *tally, int lines, const char *none)
{
	struct list list = { title, .lines_left = lines };
	if (number_of(tally, "total") == 0) {
		if (none)
			print_line(title, none);
		return;
	}
	add_number(&list.line, number_of(tally, "total"));
	add(&list.line, ":");
	print_entries(&list, tally);
}

static void print_checkpoints(const json_t *each)
{
	static const char *const outcomes[][2] = { { "take", "taken" },
						   { "undo", "restored" },
						   { "remove", "removed" },
						   { "fail", "failed" } };
	struct words words = { "" };
	for (size_t k = 0; k < ARRAY_SIZE(outcomes); k++) {
		for (size_t i = 0; i < json_array_size(each); i++) {
			const json_t *entry = json_array_get(each, i);
			if (strcmp(log_text(entry, "action"), outcomes[k][0]) != 0)
				continue;
			add(&words, "%s", words.text[0] ? ", " : "");
			add_number(&words, number_of(entry, "count"));
			add(&words, " %s", outcomes[k][1]);
		}
	}
	if (words.text[0])
		print_line("Checkpoints", words.text);
}

static void print_hosts(const json_t *hosts, const json_t *traffic)
{
	struct words words = { "" };
	size_t count = json_array_size(json_object_get(hosts, "each"));
	json_int_t failed = number_of(traffic, "failed");
	if (count == 0 && failed == 0) {
		print_line("Hosts", "none");
		return;
	}
	add_amount(&words, "", (json_int_t)count, "host");
	add_amount(&words, ": ", number_of(traffic, "requests"), "request");
	add_amount(&words, ", ", number_of(traffic, "connections"), "tunnel");
	if (failed > 0)
		add_amount(&words, ", ", failed, "failure");
	add_bytes(&words, "; ", number_of(traffic, "sent"), " out");
	add_bytes(&words, ", ", number_of(traffic, "received"), " in");
	print_sentence("Hosts", &words);
	if (count > 0)
		print_entries(&(struct list){ "", .lines_left = 2 }, hosts);
}

/* RUNS chooses those that a person's tools will run, or the others. */
static void print_changes(const json_t *files, bool runs)
{
	const json_t *changes = json_object_get(files, "changes");
	size_t running = (size_t)number_of(files, "runs");
	struct list list = { "", 2,
			     .items_left = runs ? running : json_array_size(changes) - running };
	if (list.items_left == 0)
		return;
	add(&list.line, "%s", runs ? "Your tools will run:" : running ? "Others:" : "");
	for (size_t i = 0; i < json_array_size(changes); i++) {
		const json_t *change = json_array_get(changes, i);
		const char *how = log_text(change, "change");
		struct words item = { "" };
		if (json_is_true(json_object_get(change, "runs")) != runs ||
		    (!runs && (strstr(log_text(change, "path"), "/.git/") ||
			       json_is_true(json_object_get(change, "noise")))))
			continue;
		add(&item, strcmp(how, "added") == 0     ? "+"
			   : strcmp(how, "deleted") == 0 ? "-"
							 : "");
		add_value(&item, json_object_get(change, "path"), WIDTH - MORE_WIDTH - 1);
		if (!list_add(&list, &item))
			break;
	}
	list_end(&list);
}

static void print_files(const json_t *files)
{
	static const char *const kinds[] = { "added", "changed", "deleted" };
	struct words words = { "" };
	if (json_object_get(files, "unknown")) {
		add(&words, "not known: %s", log_text(files, "unknown"));
		print_sentence("Files", &words);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		add_number(&words, number_of(files, kinds[i]));
		add(&words, " %s%s", kinds[i], i + 1 < ARRAY_SIZE(kinds) ? ", " : "");
	}
	size_t unknown = json_array_size(json_object_get(files, "not_compared"));
	if (unknown > 0)
		add(&words, ", %zu not compared", unknown);
	const json_t *checkpoints = json_object_get(files, "checkpoints");
	if (json_array_size(checkpoints) == 1) {
		add(&words, " since ");
		add_time(&words, log_text(json_array_get(checkpoints, 0), "time"));
	}
	print_sentence("Files", &words);
	print_changes(files, true);
	print_changes(files, false);
}

static void print_budgets(const json_t *budgets)
{
	struct list list = { "Budgets", 2, .items_left = json_array_size(budgets) };
	for (size_t i = 0; i < json_array_size(budgets); i++) {
		const json_t *budget = json_array_get(budgets, i);
		struct words item = { "" };
		if (json_object_get(budget, "error")) {
			add(&item, "not known: %s", log_text(budget, "error"));
			print_sentence("Budgets", &item);
			return;
		}
		add_value(&item, json_object_get(budget, "name"), VALUE_WIDTH);
		add(&item, " %lld of %s", (long long)number_of(budget, "used"),
		    log_text(budget, "limit"));
		if (!list_add(&list, &item))
			break;
	}
	if (json_array_size(budgets) > 0)
		list_end(&list);
}

static void describe_gap(struct words *words, const json_t *gap)
{
	const char *reason = log_text(gap, "reason");
	json_int_t count = number_of(gap, "count");
	bool denied = strcmp(log_text(gap, "verdict"), "deny") == 0;
	if (text_starts_with(reason, "rotated")) {
		add(words, "%s before ", strcmp(reason, "rotated") == 0 ? "records" : "programs");
		add_time(words, log_text(gap, "until"));
		add(words, ", which were rotated away");
	} else if (strcmp(reason, "no_recorder") == 0) {
		add(words, "programs, since Warden %s", log_text(gap, "detail"));
	} else if (strcmp(reason, "unrecorded") == 0) {
		add_amount(words, "", count, "program");
		add(words, " that ran unrecorded");
	} else if (strcmp(reason, "flood") == 0) {
		add_amount(words, "", count, denied ? "refusal" : "allowed event");
		add(words, " in a flood");
	} else {
		add_amount(words, "", count, "record");
		add(words, strcmp(reason, "unwritten") == 0 ? " that went to syslog instead"
							    : " of no known project");
	}
}

static void print_gaps(const json_t *gaps)
{
	const json_t *each = json_object_get(gaps, "each");
	for (size_t i = 0; i < json_array_size(each); i++) {
		struct words words = { "" };
		describe_gap(&words, json_array_get(each, i));
		print_sentence(i == 0 ? "Not counted" : "", &words);
	}
}

static bool shows_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);
		if (value && *value)
			return strcasestr(value, "UTF-8") || strcasestr(value, "utf8");
	}
	return false;
}

static void print_timeline(const json_t *timeline)
{
	static const char *const bars[][9] = {
		{ " ", "_", ".", ":", "-", "=", "+", "*", "#" },
		{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	const json_t *events = json_object_get(timeline, "events");
	json_int_t step_s = number_of(timeline, "step_s");
	json_int_t peak = 1;
	struct words words = { "|" };
	for (size_t i = 0; i < json_array_size(events); i++)
		if (json_integer_value(json_array_get(events, i)) > peak)
			peak = json_integer_value(json_array_get(events, i));
	for (size_t i = 0; i < json_array_size(events); i++)
		add(&words, "%s",
		    bars[shows_utf8()]
			[(json_integer_value(json_array_get(events, i)) * 8 + peak - 1) / peak]);
	json_int_t unit_s = step_s >= 7200 ? 3600 : step_s >= 120 ? 60 : 1;
	add(&words, "| %lld %s a bar", (long long)((step_s + unit_s / 2) / unit_s),
	    unit_s == 3600 ? "h"
	    : unit_s == 60 ? "min"
			   : "s");
	print_line("Busy", words.text);
}

void screen_print(const json_t *report)
{
	const json_t *account = json_object_get(report, "account");
	struct words heading = { "" };
	add(&heading, "%s", account ? "" : "warden exec in ");
	add_value(&heading, account ?: json_object_get(report, "project"), account ? 38 : 23);
	add(&heading, ", from ");
	add_time(&heading, log_text(report, "since"));
	add(&heading, " to ");
	add_time(&heading, log_text(report, "until"));
	puts(heading.text);
	print_timeline(json_object_get(report, "timeline"));
	print_tally("Logins", json_object_get(report, "logins"), 2, account ? "none" : NULL);
	json_auto_t *programs = merge_programs(json_object_get(report, "programs"));
	print_tally("Programs", programs ?: json_object_get(report, "programs"), 3,
		    account ? "none recorded"
			    : "none recorded; audit.programs = true records them");
	print_files(json_object_get(report, "files"));
	print_checkpoints(json_object_get(json_object_get(report, "checkpoints"), "each"));
	print_hosts(json_object_get(report, "hosts"), json_object_get(report, "traffic"));
	print_tally("Refused", json_object_get(report, "refused"), 3, "nothing");
	print_tally("Limits", json_object_get(report, "limits"), 1, "none reached");
	print_budgets(json_object_get(report, "budgets"));
	print_tally("Admin", json_object_get(report, "admin"), 1, NULL);
	print_tally("Faults", json_object_get(report, "faults"), 2, NULL);
	print_gaps(json_object_get(report, "gaps"));
}
