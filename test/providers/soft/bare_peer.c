#include "test/providers/soft/bare_peer.h"

#include "test/providers/soft/socket.h"
#include "test/support/suite.h"

#include <endian.h>

_Static_assert(sizeof(struct bare_hello) == 288 && sizeof(struct bare_frame) == 32, "the wire has no padding");

struct bare_hello hello_of(enum hello_type type)
{
	return (struct bare_hello){ .magic = { 'D', 'A', 'P', 'L', 'S' },
				    .version = 1,
				    .type = (uint8_t)type,
				    .ip_version = 4,
				    .address = { 127, 0, 0, 1 } };
}

struct bare_hello reorder_hello(struct bare_hello hello)
{
	hello.features = htole32(hello.features);
	hello.datagram_port = htole16(hello.datagram_port);
	hello.data_size = htole16(hello.data_size);
	return hello;
}

struct bare_frame reorder_frame(struct bare_frame frame)
{
	return (struct bare_frame){ frame.type,		 frame.flags,	       htole16(frame.verdict),
				    htole32(frame.size), htole32(frame.total), htole32(frame.offset),
				    htole32(frame.key),	 htole32(frame.value), htole64(frame.address) };
}

void put_hello(int socket, struct bare_hello hello)
{
	hello = reorder_hello(hello);
	put_bytes(socket, &hello, sizeof(hello));
}

struct bare_hello get_hello(int socket, enum hello_type type)
{
	struct bare_hello hello;

	get_bytes(socket, &hello, sizeof(hello));
	assert_int_equal(hello.type, type);
	return reorder_hello(hello);
}

void put_frame(int socket, struct bare_frame frame, const void *payload)
{
	const struct bare_frame header = reorder_frame(frame);

	put_bytes(socket, &header, sizeof(header));
	if (payload)
		put_bytes(socket, payload, frame.size);
}

struct bare_frame get_frame(int socket, enum frame_type type)
{
	struct bare_frame frame;

	do
		get_bytes(socket, &frame, sizeof(frame));
	while (frame.type == ACK && type != ACK);
	assert_int_equal(frame.type, type);
	return reorder_frame(frame);
}

int connect_bare_peer(const struct side *server)
{
	const int socket = dial(server);

	put_hello(socket, hello_of(REQUEST));
	assert_ok(dat_cr_accept(expect_request(server), server->ep, 0, NULL));
	get_hello(socket, ACCEPT);
	put_hello(socket, hello_of(CONFIRM));
	expect_connection_event(server, ESTABLISHED);
	return socket;
}

int be_called_by(const struct side *client)
{
	struct sockaddr_in address = socket_address(client, 0);
	const int listener = listen_at(&address);

	assert_ok(try_connect_to(client->ep, address_of(client), ntohs(address.sin_port), DAT_TIMEOUT_INFINITE));
	return answer(listener);
}
