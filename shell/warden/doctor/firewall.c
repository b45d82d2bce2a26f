/* Whether the host's nftables table is what the accounts and policy call for. */
#include "shell/warden/firewall.h"
#include "shell/warden/doctor/doctor.h"

#define RUN_RELOAD "run \"warden reload\""
#define OPEN "what starts without PAM, such as a unit with User=, has the host's network"

static void find_for_account(struct doctor *doctor, const struct firewall_account *entry,
			     const struct firewall *now)
{
	bool blocked = uid_set_has(&now->blocked, entry->account.uid);
	if (entry->exemption && blocked)
		doctor_find(doctor, STATUS_NOTE, RUN_RELOAD,
			    "it is exempt by %s, but " FIREWALL " still blocks it",
			    entry->exemption);
	else if (entry->exemption)
		doctor_find(doctor, STATUS_NOTE, NO_REMEDY, "it is exempt by %s, so " OPEN,
			    entry->exemption);
	else if (!now->intact)
		doctor_find(doctor, STATUS_GAP,
			    RUN_RELOAD ", and again after anything that flushes the ruleset",
			    FIREWALL " %s, so " OPEN,
			    now->exists ? "has been changed" : "is missing");
	else if (!blocked)
		doctor_find(doctor, STATUS_GAP, RUN_RELOAD, "it is not in " FIREWALL ", so " OPEN);
}

static bool is_an_accounts(const firewall_account_vec *accounts, uid_t uid)
{
	VEC_EACH (entry, accounts)
		if (entry->account.uid == uid)
			return true;
	return false;
}

/* find_for_account has the confined accounts' own. */
static void find_others(struct doctor *doctor, const firewall_account_vec *accounts,
			const uid_set *blocked, const uid_set *wanted)
{
	VEC_EACH (uid, blocked)
		if (!uid_set_has(wanted, *uid) && !is_an_accounts(accounts, *uid))
			doctor_find(doctor, STATUS_GAP, RUN_RELOAD,
				    FIREWALL " still blocks uid %u, which is not confined", *uid);
}

int check_firewall(struct doctor *doctor, struct error *err)
{
	struct firewall now;
	struct firewall wanted = { 0 };
	firewall_account_vec accounts = { 0 };
	struct error unreadable;
	bool works = firewall_read(&doctor->arena, &now, &unreadable) == 0;
	int faulty = firewall_plan(&doctor->arena, &now, 0, &wanted, &accounts, err);
	if (faulty < 0)
		return -1;
	VEC_EACH (entry, &accounts) {
		doctor->patient = doctor_patient(doctor, entry->account.name);
		if (works || entry->exemption)
			find_for_account(doctor, entry, &now);
		else
			doctor_find(doctor, STATUS_GAP, unreadable.remedy, OPEN ": %s",
				    unreadable.cause);
	}
	doctor->patient = NULL;
	if (works && now.intact)
		find_others(doctor, &accounts, &now.blocked, &wanted.blocked);
	if (accounts.count == 0 && doctor->findings->count == 0)
		doctor_find(doctor, STATUS_SKIPPED, NO_REMEDY, "there is no confined account");
	return faulty ? -1 : 0;
}
