/* Which variables enter a sandbox. */
#include "sys/session.h"

#include "sys/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define NAME_SIZE 256

static const char *const login_names[] = {
	"HOME", "USER", "LOGNAME", "PATH", "MAIL", "TZ", "XDG_RUNTIME_DIR",
	/* The terminal and the locale. */
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES", "NO_COLOR",
	"LANG", "LANGUAGE", "LC_*",
	/* Facts about the login. git asks for its newer protocol through GIT_PROTOCOL. */
	"SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "SSH_ORIGINAL_COMMAND", "GIT_PROTOCOL",
	"MOTD_SHOWN", NULL
};

/* Matched against the name in capitals with '_' at both ends, so "*_KEY_*" is a whole word. */
static const char *const credential_names[] = {
	"*TOKEN_*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*",
	"*APIKEY*", "*ACCESSKEY*", "*PRIVATEKEY*", "*_KEY_*", "*_KEYS_*", "*_PASS_*", "*_?*_PWD_*",
	"*_AUTH_*", "*_AUTHORIZATION_*", "*_PAT_*", "*_JWT_*", "*_BEARER_*", "*_COOKIE_*",
	"*_CREDS_*", "*_DSN_*", "*_WEBHOOK_*", "*_CONNECTION_STRING_*", "_SSHPASS_",
	"_OP_SESSION_*", "_BW_SESSION_", "_DOPPLER_*", "_VAULT_*",
	/* Ways to the host's agents and proxies, which lead nowhere from inside. */
	"_SSH_AGENT_PID_", "_GPG_AGENT_INFO_", "_DBUS_SESSION_BUS_ADDRESS_", "_KRB5CCNAME_",
	"_HTTP_PROXY_", "_HTTPS_PROXY_", "_ALL_PROXY_", "_NO_PROXY_", NULL
};

static const char *const credential_values[] = { "*-----BEGIN *PRIVATE KEY*",
						 "sk-????????????????????*",
						 "sk_live_*",
						 "gh[pousr]_?????????*",
						 "github_pat_*",
						 "glpat-*",
						 "xox[abpr]-*",
						 "A[KS]IA????????????????",
						 "dp.??.*",
						 "eyJ*.eyJ*.*",
						 NULL };

static bool matches_any(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

static bool has_url_with_password(const char *value)
{
	for (const char *at = strstr(value, "://"); at; at = strstr(at, "://")) {
		at += strlen("://");
		size_t user_info = strcspn(at, "@/ ");
		if (at[user_info] == '@' && memchr(at, ':', user_info))
			return true;
	}
	return false;
}

static bool looks_like_credential(const char *name, const char *value)
{
	char words[NAME_SIZE + 2];
	text_cut(words, sizeof(words), "_%s_", name);
	for (char *at = words; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	return matches_any(credential_names, words) || matches_any(credential_values, value) ||
	       has_url_with_password(value);
}

bool session_keeps(const struct session *session, enum environment_rule rule, const char *entry)
{
	char name[NAME_SIZE];
	const char *equals = strchr(entry, '=');
	if (!equals || text_format(name, sizeof(name), "%.*s", (int)(equals - entry), entry) < 0)
		return false;
	for (const char *pass = NULL; (pass = session_value(session, SESSION_PASS, pass));)
		if (fnmatch(pass, name, 0) == 0)
			return true;
	if (rule == ENVIRONMENT_LOGIN)
		return matches_any(login_names, name);
	return !looks_like_credential(name, equals + 1);
}

int session_apply_environment(const struct session *session, enum environment_rule rule,
			      struct error *err)
{
	/* In place, because unsetenv cannot remove a malformed entry. */
	size_t kept = 0;
	for (size_t i = 0; environ && environ[i]; i++)
		if (session_keeps(session, rule, environ[i]))
			environ[kept++] = environ[i];
	if (environ)
		environ[kept] = NULL;

	for (const char *set = NULL; (set = session_value(session, SESSION_SET, set));) {
		size_t length = strcspn(set, "=");
		AUTO_FREE char *name = strndup(set, length);
		if (!name || setenv(name, set + length + (set[length] == '='), 1) < 0)
			return fail_errno(err, "cannot set the sandbox's variables");
	}
	return 0;
}
