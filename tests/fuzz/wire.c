#include "tests/fuzz/wire.h"

#include <signal.h>
#include <sys/socket.h>

struct event_base *wire_base(void)
{
	static struct event_base *base;
	if (!base)
		REQUIRE(signal(SIGPIPE, SIG_IGN) != SIG_ERR && (base = event_base_new()));
	return base;
}

int wire_open(struct wire *wire)
{
	int ends[2];
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	*wire = (struct wire){ ends[0], evbuffer_new() };
	REQUIRE(wire->heard);
	return ends[1];
}

void wire_open_peer(struct wire *wire, struct peer *peer)
{
	REQUIRE(peer_open(peer, wire_base(), wire_open(wire), NULL, NULL) == 0);
	peer_note(peer, EV_WRITE);
}

void wire_close(struct wire *wire)
{
	close(wire->fd);
	evbuffer_free(wire->heard);
}

bool wire_say(const struct wire *wire, struct peer *peer, struct input *input, size_t piece)
{
	size_t size = 0;
	const uint8_t *bytes = input_bytes(input, piece, &size);
	REQUIRE(size > 0 ? write(wire->fd, bytes, size) == (ssize_t)size
			 : shutdown(wire->fd, SHUT_WR) == 0);
	peer_note(peer, EV_READ);
	return size > 0;
}

void wire_hear(const struct wire *wire, struct peer *peer)
{
	do {
		peer_note(peer, EV_WRITE);
		peer_flush(peer);
		while (evbuffer_read(wire->heard, wire->fd, -1) > 0)
			continue;
	} while (peer_has_unsent(peer));
}

struct input input_of(struct evbuffer *buffer)
{
	size_t size = evbuffer_get_length(buffer);
	return (struct input){ .data = size ? evbuffer_pullup(buffer, -1) : (const uint8_t *)"",
			       .size = size };
}
