#include "test/providers/scm_ucm/rig/tcp_peer.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
	MAX_DESCRIPTOR = 1024,
};

static bool close_peer(void *argument)
{
	const struct tcp_peer *peer = argument;

	return close(peer->socket) == 0;
}

void hang_up(struct tcp_peer *peer)
{
	cancel_deferred(close_peer, peer);
	require(close_peer(peer));
}

static struct tcp_peer *adopt(struct side *side, int descriptor)
{
	const struct timeval timeout = { .tv_sec = TEST_TIMEOUT / SECOND };
	const int on = 1;
	struct tcp_peer *peer = scratch(sizeof(*peer));

	require(descriptor >= 0);
	*peer = (struct tcp_peer){ descriptor, side, plain_endpoint(PEER_QP, first_gid(side)) };
	defer(STOP_ACTIVITY, close_peer, peer);
	require(setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0 &&
		setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
		setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
	return peer;
}

struct tcp_peer *unconnected_peer(struct side *side)
{
	return adopt(side, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

static struct sockaddr_in at_port(const struct side *side, uint16_t port)
{
	const struct sockaddr_in *own = (const struct sockaddr_in *)address_of(side);

	return (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = own->sin_addr };
}

struct tcp_peer *bound_to(struct side *side, uint16_t port)
{
	struct tcp_peer *listener = unconnected_peer(side);
	const struct sockaddr_in address = at_port(side, port);

	require(bind(listener->socket, (const struct sockaddr *)&address, sizeof(address)) == 0);
	return listener;
}

struct tcp_peer *listen_on(struct side *side, uint16_t port)
{
	struct tcp_peer *listener = bound_to(side, port);

	require(listen(listener->socket, SOMAXCONN) == 0);
	return listener;
}

struct tcp_peer *take_call(const struct tcp_peer *listener)
{
	return adopt(listener->side, accept(listener->socket, NULL, NULL));
}

struct tcp_peer *called_by(struct side *side, const char *text)
{
	struct tcp_peer *listener = listen_on(side, QUALIFIER + PORT_OFFSET);

	connect_saying(side, address_of(side), QUALIFIER, text);

	struct tcp_peer *peer = take_call(listener);

	hang_up(listener);
	return peer;
}

void tcp_connect(const struct tcp_peer *peer, uint16_t port)
{
	const struct sockaddr_in address = at_port(peer->side, port);

	require(connect(peer->socket, (const struct sockaddr *)&address, sizeof(address)) == 0);
}

struct tcp_peer *calling(struct side *side)
{
	if (!side->psp)
		start_listening(side);

	struct tcp_peer *peer = unconnected_peer(side);

	tcp_connect(peer, (uint16_t)(side->qualifier + PORT_OFFSET));
	return peer;
}

static bool get_name(__typeof__(getsockname) *get, int descriptor, void *name)
{
	socklen_t size = sizeof(struct sockaddr_in);

	return get(descriptor, (struct sockaddr *)name, &size) == 0;
}

struct message peer_message(const struct tcp_peer *peer, enum operation operation)
{
	struct message message = message_from(&peer->endpoint, operation);

	require(get_name(getsockname, peer->socket, message.bytes + AT_TARGET));
	return message;
}

struct message side_message(const struct tcp_peer *peer, enum operation operation)
{
	const struct endpoint endpoint = plain_endpoint(qp_of(peer->side).number, first_gid(peer->side));
	struct message message = message_from(&endpoint, operation);

	require(get_name(getpeername, peer->socket, message.bytes + AT_TARGET));
	return message;
}

struct message rtu_message(void)
{
	return (struct message){ 4, { 0, 9, 0, RTU } };
}

struct message farewell_message(void)
{
	return (struct message){ 4, { 0, 0, 0xde, 0xad } };
}

struct message with_better_gid(struct message message, size_t flag_at, const char *gid, enum ibv_gid_type type)
{
	const union ibv_gid better = gid_from(gid);

	message.bytes[flag_at] |= OFFERS_BETTER_GID;
	memcpy(message.bytes + AT_BETTER_GID, better.raw, sizeof(better.raw));
	return with_byte(message, AT_BETTER_GID_TYPE, (uint8_t)type);
}

static void write_part(const struct tcp_peer *peer, const uint8_t *bytes, size_t size)
{
	assert_int_equal(send(peer->socket, bytes, size, MSG_NOSIGNAL), size);
}

void write_message(const struct tcp_peer *peer, struct message message)
{
	write_part(peer, message.bytes, message.size);
}

void write_in_pieces(const struct tcp_peer *peer, struct message message)
{
	const size_t cuts[] = { 0, 1, message.size / 2, message.size * 3 / 4, message.size - 1, message.size };

	for (size_t i = 1; i < COUNT_OF(cuts); i++) {
		pause_for(QUIET_TIME);
		write_part(peer, message.bytes + cuts[i - 1], cuts[i] - cuts[i - 1]);
	}
}

static void read_more(const struct tcp_peer *peer, struct message *message, size_t size)
{
	require(message->size + size <= sizeof(message->bytes));
	if (size)
		assert_int_equal(recv(peer->socket, message->bytes + message->size, size, MSG_WAITALL), size);
	message->size += size;
}

struct message read_bytes(const struct tcp_peer *peer, size_t size)
{
	struct message message = { 0 };

	read_more(peer, &message, size);
	return message;
}

struct message read_message(const struct tcp_peer *peer)
{
	struct message message = read_bytes(peer, HEADER_SIZE);

	read_more(peer, &message, get16(message.bytes, AT_LENGTH));
	return message;
}

void expect_hang_up(const struct tcp_peer *peer)
{
	uint8_t byte;
	const ssize_t size = recv(peer->socket, &byte, 1, 0);

	require(size == 0 || (size < 0 && errno == ECONNRESET));
}

struct message establish_by_request(const struct tcp_peer *peer, struct message request)
{
	write_message(peer, request);
	accept_saying(peer->side, expect_request(peer->side), "");

	const struct message reply = read_message(peer);

	write_message(peer, rtu_message());
	expect_connection_event(peer->side, ESTABLISHED);
	return reply;
}

struct message establish_by_reply(const struct tcp_peer *peer, struct message reply)
{
	const struct message request = read_message(peer);

	write_message(peer, reply);
	assert_int_equal(get16(read_bytes(peer, 4).bytes, AT_OPERATION), RTU);
	expect_connection_event(peer->side, ESTABLISHED);
	return request;
}

int far_socket(const struct tcp_peer *peer)
{
	struct sockaddr_in own, other;

	require(get_name(getsockname, peer->socket, &own));
	for (int descriptor = 0; descriptor < MAX_DESCRIPTOR; descriptor++)
		if (get_name(getpeername, descriptor, &other) && memcmp(&own, &other, sizeof(own)) == 0)
			return descriptor;
	fail_at(HERE, "the provider has no socket to this peer");
}
