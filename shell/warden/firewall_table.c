/* Reads and writes the host's table. In nft's words:
 *
 *   table inet warden {
 *     set blocked { type uid; }
 *     set exempt { type uid; }
 *     chain output {
 *       type filter hook output priority filter
 *       meta skuid @blocked meta l4proto tcp reject with tcp reset
 *       meta skuid @blocked drop
 *     }
 *     chain input { the same, on the hook input }
 *   }
 *
 * skuid is the uid of whoever made the socket. So it does not match the connection that sshd
 * accepted as root, nor a port that the broker publishes. On input the kernel knows the socket only
 * if that is connected; a listener is stopped by its answer. A sandbox has its own network
 * namespace, whose packets never meet this table. */
#include "shell/warden/firewall.h"

#include "broker/nft_batch.h"

#include <arpa/inet.h>
#include <libnftnl/rule.h>
#include <libnftnl/set.h>
#include <libnftnl/table.h>
#include <libnftnl/udata.h>
#include <string.h>

#define BLOCKED "blocked"
#define EXEMPT "exempt"
#define NFT_TYPE_UID 24
#define NFT_HOST_ENDIAN 1
#define FIXED_BYTES 4096
#define UID_BYTES 128
#define REPLY_BYTES 32768
#define READ_TRIES 10
#define NEED_NFTABLES \
	"use a kernel that has nf_tables and nft_reject_inet, and root's CAP_NET_ADMIN"

static const struct {
	const char *name;
	enum nf_inet_hooks hook;
} chains[] = { { "output", NF_INET_LOCAL_OUT }, { "input", NF_INET_LOCAL_IN } };

/* The expressions of each chain's rules, as add_chain writes them. */
static const char *const rules[] = { "meta lookup meta cmp reject ", "meta lookup immediate " };

bool uid_set_has(const uid_set *set, uid_t uid)
{
	VEC_EACH (member, set)
		if (*member == uid)
			return true;
	return false;
}

int uid_set_add(struct arena *arena, uid_set *set, uid_t uid, struct error *err)
{
	return uid_set_has(set, uid) ? 0 : vec_add(arena, set, err, uid);
}

static int open_netlink(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
}

static void match_blocked(struct batch *batch)
{
	const uint32_t find[] = { NFTNL_EXPR_LOOKUP_SREG, NFT_REG_1 };
	batch_load_meta(batch, NFT_META_SKUID);
	batch_set_data(batch, batch_add_expression(batch, "lookup", 1, find), NFTNL_EXPR_LOOKUP_SET,
		       BLOCKED, sizeof(BLOCKED));
}

/* Without the reset, connect would try for two minutes. */
static void add_chain(struct batch *batch, const char *name, enum nf_inet_hooks hook)
{
	const uint32_t reset[] = { NFTNL_EXPR_REJECT_TYPE, NFT_REJECT_TCP_RST };
	const uint32_t drop[] = { NFTNL_EXPR_IMM_DREG, NFT_REG_VERDICT, NFTNL_EXPR_IMM_VERDICT,
				  NF_DROP };
	batch_add_chain(batch, name, "filter", hook, 0);
	match_blocked(batch);
	batch_match_meta(batch, NFT_META_L4PROTO, IPPROTO_TCP);
	batch_add_expression(batch, "reject", 1, reset);
	batch_end_rule(batch, name);
	match_blocked(batch);
	batch_add_expression(batch, "immediate", 2, drop);
	batch_end_rule(batch, name);
}

static void add_element(struct batch *batch, const char *set, uid_t uid)
{
	struct nlmsghdr *message = batch_add_message(batch, NFT_MSG_NEWSETELEM, NLM_F_CREATE);
	mnl_attr_put_strz(message, NFTA_SET_ELEM_LIST_SET, set);
	struct nlattr *list = mnl_attr_nest_start(message, NFTA_SET_ELEM_LIST_ELEMENTS);
	struct nlattr *element = mnl_attr_nest_start(message, NFTA_LIST_ELEM);
	struct nlattr *key = mnl_attr_nest_start(message, NFTA_SET_ELEM_KEY);
	mnl_attr_put_u32(message, NFTA_DATA_VALUE, uid);
	mnl_attr_nest_end(message, key);
	mnl_attr_nest_end(message, element);
	mnl_attr_nest_end(message, list);
}

/* The kernel only stores the key's type and byte order. nft needs them to list the right uids. */
static void add_set(struct batch *batch, const char *name, const uid_set *set)
{
	static const struct __attribute__((packed)) {
		uint8_t type;
		uint8_t size;
		uint32_t value;
	} order = { NFTNL_UDATA_SET_KEYBYTEORDER, sizeof(uint32_t), NFT_HOST_ENDIAN };
	struct nlmsghdr *message = batch_add_message(batch, NFT_MSG_NEWSET, NLM_F_CREATE);
	mnl_attr_put_strz(message, NFTA_SET_NAME, name);
	mnl_attr_put_u32(message, NFTA_SET_ID, htonl(batch->count));
	mnl_attr_put_u32(message, NFTA_SET_KEY_TYPE, htonl(NFT_TYPE_UID));
	mnl_attr_put_u32(message, NFTA_SET_KEY_LEN, htonl(sizeof(uid_t)));
	mnl_attr_put(message, NFTA_SET_USERDATA, sizeof(order), &order);
	VEC_EACH (uid, set)
		add_element(batch, name, *uid);
}

/* The kernel has done the work when send returns. It answers only what failed. */
static int commit(const struct batch *batch)
{
	_Alignas(struct nlmsghdr) char reply[REPLY_BYTES];
	int room = (int)batch->size + FIXED_BYTES;
	AUTO_CLOSE int fd = open_netlink();
	/* A container may not, and then the default has room for some hundreds of accounts. */
	(void)setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room));
	if (fd < 0 || send(fd, batch->bytes, batch->size, 0) < 0)
		return -1;
	ssize_t size = recv(fd, reply, sizeof(reply), MSG_DONTWAIT);
	if (size < 0)
		return errno == EAGAIN ? 0 : -1;
	return mnl_cb_run(reply, (size_t)size, 0, 0, NULL, NULL) < 0 ? -1 : 0;
}

int firewall_write(const struct firewall *table, struct error *err)
{
	size_t uids = table->blocked.count + table->exempt.count;
	AUTO_FREE char *bytes = allocate(FIXED_BYTES + uids * UID_BYTES, err);
	if (!bytes)
		return -1;
	struct batch batch = { .bytes = bytes };
	batch_begin(&batch);
	/* Deleting fails unless there is one. */
	batch_add_message(&batch, NFT_MSG_NEWTABLE, NLM_F_CREATE);
	batch_add_message(&batch, NFT_MSG_DELTABLE, 0);
	if (table->exists) {
		batch_add_message(&batch, NFT_MSG_NEWTABLE, NLM_F_CREATE);
		add_set(&batch, BLOCKED, &table->blocked);
		add_set(&batch, EXEMPT, &table->exempt);
		for (size_t i = 0; i < ARRAY_SIZE(chains); i++)
			add_chain(&batch, chains[i].name, chains[i].hook);
	}
	batch_end(&batch);
	if (batch.failed)
		return fail_memory(err);
	if (commit(&batch) == 0)
		return 0;
	(void)fail_errno(err, "cannot write " FIREWALL);
	return fail_remedy(err, NEED_NFTABLES);
}

struct reading {
	int fd;
	struct arena *arena;
	struct firewall *table;
	size_t rule_count;
	uid_set *set; /* the one being read */
};

/* Returns -1 with errno set, which is ENOENT for a missing table or set. */
static int ask(struct reading *reading, uint16_t type, const char *set, mnl_cb_t on_reply)
{
	_Alignas(struct nlmsghdr) char bytes[REPLY_BYTES] = { 0 };
	struct nlmsghdr *message =
		nft_message(bytes, type, type == NFT_MSG_GETTABLE ? NLM_F_ACK : NLM_F_DUMP, 0);
	if (set)
		mnl_attr_put_strz(message, NFTA_SET_ELEM_LIST_SET, set);
	if (send(reading->fd, message, message->nlmsg_len, 0) < 0)
		return -1;
	int result = MNL_CB_OK;
	while (result == MNL_CB_OK) {
		ssize_t size = recv(reading->fd, bytes, sizeof(bytes), 0);
		result = size < 0 ? -1 : mnl_cb_run(bytes, (size_t)size, 0, 0, on_reply, reading);
	}
	return result;
}

static int on_table(const struct nlmsghdr *message, void *arg)
{
	struct reading *reading = arg;
	struct nftnl_table *table = nftnl_table_alloc();
	if (!table)
		return MNL_CB_ERROR;
	reading->table->exists = true;
	reading->table->intact =
		nftnl_table_nlmsg_parse(message, table) == 0 &&
		!(nftnl_table_get_u32(table, NFTNL_TABLE_FLAGS) & NFT_TABLE_F_DORMANT);
	nftnl_table_free(table);
	return MNL_CB_OK;
}

static int match_expression(struct nftnl_expr *expression, void *arg)
{
	const char **expected = arg;
	const char *name = nftnl_expr_get_str(expression, NFTNL_EXPR_NAME);
	size_t length = strcspn(*expected, " ");
	if (length == 0 || strlen(name) != length || strncmp(*expected, name, length) != 0)
		return -1;
	*expected += length + 1;
	return 0;
}

/* This notices a flush or a stray rule. Root could still forge one. */
static int on_rule(const struct nlmsghdr *message, void *arg)
{
	struct reading *reading = arg;
	const char *expected = rules[reading->rule_count++ % ARRAY_SIZE(rules)];
	struct nftnl_rule *rule = nftnl_rule_alloc();
	if (!rule)
		return MNL_CB_ERROR;
	if (nftnl_rule_nlmsg_parse(message, rule) < 0 ||
	    nftnl_expr_foreach(rule, match_expression, &expected) < 0 || *expected)
		reading->table->intact = false;
	nftnl_rule_free(rule);
	return MNL_CB_OK;
}

static int note_uid(struct nftnl_set_elem *element, void *arg)
{
	struct reading *reading = arg;
	struct error err;
	uint32_t size = 0;
	uid_t uid;
	const void *key = nftnl_set_elem_get(element, NFTNL_SET_ELEM_KEY, &size);
	if (!key || size != sizeof(uid)) {
		reading->table->intact = false;
		return 0;
	}
	memcpy(&uid, key, size);
	return uid_set_add(reading->arena, reading->set, uid, &err);
}

static int on_elements(const struct nlmsghdr *message, void *arg)
{
	struct nftnl_set *set = nftnl_set_alloc();
	if (!set)
		return MNL_CB_ERROR;
	bool read = nftnl_set_elems_nlmsg_parse(message, set) == 0 &&
		    nftnl_set_elem_foreach(set, note_uid, arg) == 0;
	nftnl_set_free(set);
	return read ? MNL_CB_OK : MNL_CB_ERROR;
}

static int read_set(struct reading *reading, const char *name, uid_set *set)
{
	reading->set = set;
	if (ask(reading, NFT_MSG_GETSETELEM, name, on_elements) == 0)
		return 0;
	reading->table->intact = false;
	return errno == ENOENT ? 0 : -1;
}

static int read_once(struct arena *arena, struct firewall *table)
{
	*table = (struct firewall){ 0 };
	AUTO_CLOSE int fd = open_netlink();
	struct reading reading = { .fd = fd, .arena = arena, .table = table };
	if (fd < 0 || ask(&reading, NFT_MSG_GETTABLE, NULL, on_table) < 0)
		return errno == ENOENT ? 0 : -1;
	if (ask(&reading, NFT_MSG_GETRULE, NULL, on_rule) < 0 ||
	    read_set(&reading, BLOCKED, &table->blocked) < 0 ||
	    read_set(&reading, EXEMPT, &table->exempt) < 0)
		return -1;
	table->intact &= reading.rule_count == ARRAY_SIZE(chains) * ARRAY_SIZE(rules);
	return 0;
}

int firewall_read(struct arena *arena, struct firewall *table, struct error *err)
{
	/* A change to any table interrupts a listing. */
	for (int i = 0; i < READ_TRIES; i++) {
		if (read_once(arena, table) == 0)
			return 0;
		if (errno != EINTR)
			break;
	}
	(void)fail_errno(err, "cannot read " FIREWALL);
	return fail_remedy(err, NEED_NFTABLES);
}
