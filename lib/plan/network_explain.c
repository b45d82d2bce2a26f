/* `warden explain HOST[:PORT]`. */
#include "plan/network.h"

#include "policy/grants.h"

#include <string.h>

static void explain_allowed(const struct network_rules *rules, const struct target *target,
			    const struct decision *decision, FILE *out)
{
	struct address address;
	fprintf(out, "%s: allowed\n", target_text(target).text);
	if (decision->reason == REASON_GRANTED)
		fprintf(out, "  by \"warden allow\" for \"%s\", %s\n", decision->rule->text,
			decision->rule->origin);
	else if (decision->rule)
		fprintf(out, "  by \"%s\" in network.allow (%s)\n", decision->rule->text,
			decision->rule->origin);
	else
		fputs("  by network.unlisted = \"log\", as no rule names it\n", out);
	if (network_uses_upstream(rules, target))
		fprintf(out, "  through the upstream %s\n", target_text(&rules->upstream).text);
	else if (!target_address(target, &address))
		fputs("  if it resolves to a public address or one in network.allow_addresses\n",
		      out);
	if (rules->opa.port != PORT_NONE)
		fprintf(out, "  if OPA at %s agrees, by %s\n", target_text(&rules->opa).text,
			rules->opa_decision);
}

static void explain_port(const struct network_rules *rules, const struct target *target, FILE *out)
{
	struct address address;
	if (target_address(target, &address) && (address_equal(&address, &address_loopback_v4) ||
						 address_equal(&address, &address_loopback_v6))) {
		fprintf(out, "%s: %s\n", target_text(target).text,
			ports_hold(&rules->host_ports, target->port)
				? "allowed\n  it is the host's, by network.host_ports"
				: "the sandbox's own\n  to reach the host's, add the port to "
				  "network.host_ports");
		return;
	}
	struct decision decision = network_decide(rules, target);
	if (decision.allowed) {
		explain_allowed(rules, target, &decision, out);
		return;
	}
	if (decision.asks) {
		fprintf(out, "%s: held\n  by network.unlisted = \"ask\", for up to %d seconds\n",
			target_text(target).text, rules->ask_timeout_s);
		return;
	}
	struct error why;
	decision_explain(&decision, target, &why);
	fprintf(out, "%s: denied\n  %s\n  %s\n", target_text(target).text, why.cause, why.remedy);
}

int network_explain(const struct plan *plan, const char *target, FILE *out, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct network_rules with_grants = plan->network->rules;
	const struct network_rules *rules = &with_grants;
	struct target asked;
	if (target_parse(target, strlen(target), &asked, err) < 0)
		return fail_context(err, "\"%s\" is not a host", target);
	if (!network_is_proxied(plan)) {
		const struct setting *mode = settings_get(&plan->policy.values, "network.mode");
		fprintf(out, "%s: %s\n  by network.mode = \"%s\" (%s)\n", target_text(&asked).text,
			network_is_shared(plan) ? "allowed" : "denied", mode->text,
			origin_text(&mode->origin).text);
		return 0;
	}
	if (plan->policy.use == POLICY_ACCOUNT &&
	    grants_load(plan->policy.account.name, &arena, &with_grants, err) < 0)
		return -1;
	if (asked.port != PORT_NONE) {
		explain_port(rules, &asked, out);
		return 0;
	}
	/* With no port: the one that the deciding rule names, or else that of HTTPS. */
	const struct host_rule *rule = network_decide(rules, &asked).rule;
	asked.port = PORT_HTTPS;
	if (rule && rule->port > 0 && !network_decide(rules, &asked).allowed)
		asked.port = rule->port;
	explain_port(rules, &asked, out);
	return 0;
}
