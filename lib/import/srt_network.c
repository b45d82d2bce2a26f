/* srt's hosts. There a bare host means every port, and listing an address lets names resolve to it.
 */
#include "import/srt.h"

#include "netrules/network.h"

#include <string.h>

#define ALLOWED "network.allowedDomains"
#define DENIED "network.deniedDomains"
#define RESOLVED "network.deniedResolvedAddresses"

/* Parsing first also keeps "@github" and "!host" from meaning what they do in policy. */
static bool parse(struct draft *draft, const char *from, const char *text, struct target *pattern,
		  enum difference difference)
{
	struct error why;
	if (pattern_parse(text, pattern, &why) == 0)
		return true;
	draft_note(draft, difference, from, "\"%s\" is not carried: %s", text, why.cause);
	return false;
}

/* network.deny does not reach host_ports. */
static bool denies_loopback(const json_t *values, int port)
{
	const char *text = NULL;
	SCHEMA_EACH (text, values, DENIED) {
		struct target denied;
		struct error why;
		if (pattern_parse(text, &denied, &why) == 0 &&
		    (denied.port <= PORT_NONE || denied.port == port) &&
		    (strcmp(denied.host, "*") == 0 || target_is_loopback(&denied)))
			return true;
	}
	return false;
}

static void allow_host_port(struct draft *draft, const json_t *values, const struct target *host,
			    size_t *count)
{
	if (host->port > 0 && host->port != PROXY_PORT && !denies_loopback(values, host->port) &&
	    ++*count <= FORWARDED_PORTS_MAX)
		draft_add(draft, "network.host_ports", draft_format(draft, "%d", host->port));
	else
		draft_note(draft, STRICTER, ALLOWED,
			   "\"%s\" is not carried: list each port in network.host_ports",
			   target_text(host).text);
}

static void allow_host(struct draft *draft, struct target *host)
{
	struct address address;
	if (address_parse(host->host, &address) && address_kind(&address)) {
		draft_carry(draft, "network.allow_addresses", host->host, ALLOWED, STRICTER);
		if (host->port > 0)
			draft_note(draft, WEAKER, ALLOWED,
				   "\"%s\": an allowed name may resolve to it on other ports too",
				   target_text(host).text);
	}
	if (host->port == PORT_NONE)
		host->port = PORT_ANY;
	draft_carry(draft, "network.allow", target_text(host).text, ALLOWED, STRICTER);
}

static void allow_hosts(struct draft *draft, const json_t *values)
{
	const char *text = NULL;
	size_t ports = 0;
	SCHEMA_EACH (text, values, ALLOWED) {
		struct target host;
		if (!parse(draft, ALLOWED, text, &host, STRICTER))
			continue;
		if (strcmp(host.host, "*") == 0)
			draft_note(draft, STRICTER, ALLOWED,
				   "\"%s\" is not carried: srt does not allow every host", text);
		else if (strcmp(host.host, "localhost") == 0 ||
			 (strcmp(host.host, "127.0.0.1") == 0 && host.port > 0))
			allow_host_port(draft, values, &host, &ports);
		else
			allow_host(draft, &host);
	}
	if (json_array_size(json_object_get(values, ALLOWED)) > 0)
		draft_note(
			draft, STRICTER, ALLOWED,
			"a name that resolves to a private address needs network.allow_addresses");
}

/* Warden never dials those unasked. Between two such ends of a small range, nothing is public. */
static bool is_never_public(const struct address_range *range)
{
	struct address last = range->first;
	for (unsigned bit = range->bits; bit < 128; bit++)
		last.bytes[bit / 8] |= (unsigned char)(0x80 >> bit % 8);
	bool small = address_is_v4(&range->first) ? range->bits >= ADDRESS_V4_BITS + 8
						  : range->first.bytes[0] >= 0xfc;
	return small && address_kind(&range->first) && address_kind(&last);
}

static void deny_resolved(struct draft *draft, const char *text)
{
	struct address_range range;
	bool parsed = range_parse(text, &range);
	if (parsed && is_never_public(&range))
		return;
	if (parsed && range.bits == 128)
		draft_carry(draft, "network.deny", address_text(&range.first).text, RESOLVED,
			    WEAKER);
	else
		draft_note(draft, WEAKER, RESOLVED,
			   "\"%s\" is not carried: network.deny takes single addresses", text);
}

void srt_convert_network(struct draft *draft, const json_t *values)
{
	draft_add(draft, "network.mode", "\"proxy\"");
	if (json_is_true(json_object_get(values, "network.strictAllowlist")))
		draft_add(draft, "network.unlisted", "\"deny\"");
	if (!json_is_true(json_object_get(values, "network.allowAllUnixSockets")))
		draft_note(draft, WEAKER, "by default",
			   "srt blocks every Unix socket; Warden masks the host's, but a new one "
			   "only after a moment, and only in the trees that you grant");
	allow_hosts(draft, values);
	const char *text = NULL;
	SCHEMA_EACH (text, values, DENIED) {
		struct target host;
		if (parse(draft, DENIED, text, &host, WEAKER))
			draft_carry(draft, "network.deny", target_text(&host).text, DENIED, WEAKER);
	}
	SCHEMA_EACH (text, values, RESOLVED)
		deny_resolved(draft, text);

	int port = (int)json_integer_value(json_object_get(values, "network.httpProxyPort"));
	if (port == 0)
		return;
	draft_add(draft, "network.upstream", draft_format(draft, "\"127.0.0.1:%d\"", port));
	draft_note(draft, STRICTER, "network.httpProxyPort",
		   "that proxy gets only what the lists of hosts allow");
}
