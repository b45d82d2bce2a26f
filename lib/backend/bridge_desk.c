#include "backend/bridge_parts.h"

struct desk {
	json_int_t sent, received, connections, denials;
};

int desk_start(struct bridge *bridge, struct error *err)
{
	bridge->desk = calloc(1, sizeof(*bridge->desk));
	return bridge->desk ? 0 : fail_memory(err);
}

void desk_free(struct desk *desk)
{
	free(desk);
}

int desk_read_grants(struct bridge *bridge, struct error *err)
{
	(void)bridge, (void)err;
	return 0;
}

int desk_send_grants(struct bridge *bridge, struct error *err)
{
	(void)bridge, (void)err;
	return 0;
}

void desk_forget_held(struct desk *desk)
{
	(void)desk;
}

json_t *bridge_describe(struct bridge *bridge)
{
	const struct desk *desk = bridge->desk;
	return json_pack("{s{sI sI sI} sI s[] s[]}", "traffic", "sent", desk->sent, "received",
			 desk->received, "connections", desk->connections, "denials", desk->denials,
			 "held", "grants");
}
