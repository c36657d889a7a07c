#include "test/providers/soft/bare_peer.h"

#include "test/providers/soft/socket.h"
#include "test/support/suite.h"

#include <endian.h>

_Static_assert(sizeof(struct bare_cm_msg) == 288 && sizeof(struct bare_frame) == 32, "the wire has no padding");

struct bare_cm_msg cm_msg_of(enum cm_msg_type type)
{
	return (struct bare_cm_msg){ .magic = { 'D', 'A', 'P', 'L', 'S' },
				     .version = 1,
				     .type = (uint8_t)type,
				     .ip_version = 4,
				     .address = { 127, 0, 0, 1 } };
}

struct bare_cm_msg reorder_cm_msg(struct bare_cm_msg cm_msg)
{
	cm_msg.features = htole32(cm_msg.features);
	cm_msg.datagram_port = htole16(cm_msg.datagram_port);
	cm_msg.data_size = htole16(cm_msg.data_size);
	return cm_msg;
}

struct bare_frame reorder_frame(struct bare_frame frame)
{
	return (struct bare_frame){ frame.type,		 frame.flags,	       htole16(frame.syndrome),
				    htole32(frame.size), htole32(frame.total), htole32(frame.offset),
				    htole32(frame.key),	 htole32(frame.value), htole64(frame.address) };
}

void put_cm_msg(int socket, struct bare_cm_msg cm_msg)
{
	cm_msg = reorder_cm_msg(cm_msg);
	put_bytes(socket, &cm_msg, sizeof(cm_msg));
}

struct bare_cm_msg get_cm_msg(int socket, enum cm_msg_type type)
{
	struct bare_cm_msg cm_msg;

	get_bytes(socket, &cm_msg, sizeof(cm_msg));
	assert_int_equal(cm_msg.type, type);
	return reorder_cm_msg(cm_msg);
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
	const int socket = tcp_connect(server);

	put_cm_msg(socket, cm_msg_of(REQUEST));
	assert_ok(dat_cr_accept(expect_request(server), server->ep, 0, NULL));
	get_cm_msg(socket, ACCEPT);
	put_cm_msg(socket, cm_msg_of(CONFIRM));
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
