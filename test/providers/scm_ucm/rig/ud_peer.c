#include "test/providers/scm_ucm/rig/ud_peer.h"

#include <stdlib.h>

enum {
	/* Above 16 bits, as an old peer's may be. */
	FIRST_PEER_ID = 0x20301,
	PROBE_ID = 0xfeed,
};

void hold_timers(void)
{
	static const char *const timers[] = { "DAPL_UCM_REP_TIME", "DAPL_UCM_RTU_TIME", "DAPL_UCM_DREP_TIME" };

	for (size_t i = 0; i < COUNT_OF(timers); i++)
		if (!getenv(timers[i]))
			set_environment(timers[i], "60000");
}

struct side *open_patient_side(void)
{
	hold_timers();
	return open_side();
}

static struct ud_peer *open_peer(struct side *side)
{
	struct ud_peer *peer = scratch(sizeof(*peer));
	const union ibv_gid gid = gid_from(HOST_GID);

	peer->socket = open_ud_socket();
	peer->side = side;
	peer->self = (struct party){ ud_socket_number(peer->socket), 0, FIRST_PEER_ID, plain_endpoint(PEER_QP, gid) };
	peer->other = (struct party){ service_qp(side), 0, 0, plain_endpoint(qp_of(side).number, gid) };
	return peer;
}

struct ud_peer *requester_for(struct side *side)
{
	struct ud_peer *peer = open_peer(side);

	if (!side->psp)
		assert_ok(try_listen(side, SERVICE));
	peer->self.port = peer->self.id;
	peer->other.port = SERVICE;
	return peer;
}

struct ud_peer *next_requester(const struct ud_peer *peer)
{
	struct ud_peer *next = scratch(sizeof(*next));

	*next = *peer;
	next->side = sibling_of(peer->side);
	next->self.port = ++next->self.id;
	next->self.endpoint.qp++;
	next->other.id = 0;
	next->other.endpoint.qp = qp_of(next->side).number;
	return next;
}

struct ud_peer *acceptor_for(struct side *side)
{
	struct ud_peer *peer = open_peer(side);

	peer->self.port = SERVICE;
	return peer;
}

static void put_ia_address(void *address, const struct party *party, uint32_t qp)
{
	const sa_family_t family = AF_INET6;
	const struct endpoint service = { party->endpoint.lid, qp, party->endpoint.gid, .type = IBV_QPT_UD };

	memcpy(address, &family, sizeof(family));
	put_address(address, &service);
}

const void *peer_address(const struct ud_peer *peer)
{
	void *address = scratch(ADDRESS_SIZE);

	put_ia_address(address, &peer->self, peer->self.service_qp);
	return address;
}

static struct message between(const struct party *source, const struct party *target, enum operation operation)
{
	struct message message = message_from(&source->endpoint, operation);

	put16(message.bytes, AT_SOURCE_PORT, source->port);
	put16(message.bytes, AT_TARGET_PORT, target->port);
	message.bytes[AT_SOURCE_PORT_HIGH] = (uint8_t)(source->port >> 16);
	message.bytes[AT_TARGET_PORT_HIGH] = (uint8_t)(target->port >> 16);
	put32(message.bytes, AT_SOURCE_SERVICE, source->service_qp);
	put32(message.bytes, AT_TARGET_SERVICE, target->service_qp);
	put32(message.bytes, AT_SOURCE_ID, source->id);
	if (operation == REQ) {
		put_ia_address(message.bytes + AT_TARGET, target, 0);
	} else {
		put32(message.bytes, AT_TARGET_ID, target->id);
		put_address(message.bytes + AT_TARGET, &target->endpoint);
	}
	return message;
}

struct message from_peer(const struct ud_peer *peer, enum operation operation)
{
	return between(&peer->self, &peer->other, operation);
}

/* Blanks what no receiver reads: the family of the target's address, and an offer outside a request. */
static struct message significant(struct message message)
{
	if (get16(message.bytes, AT_OPERATION) != REQ)
		message.bytes[AT_OFFERED] = 0;
	return with_word(message, AT_TARGET, 0);
}

struct message from_side(const struct ud_peer *peer, enum operation operation)
{
	return significant(with_byte(between(&peer->other, &peer->self, operation), AT_OFFERED, OFFERS_WAIT));
}

struct message repeated(struct message message, uint8_t count)
{
	return with_byte(message, AT_REPEAT, count);
}

void tell(const struct ud_peer *peer, struct message message)
{
	ud_send(peer->socket, peer->other.service_qp, &message);
}

static void assert_operation(struct place place, const struct message *message, enum operation operation)
{
	if (get16(message->bytes, AT_OPERATION) != operation)
		fail_at(place, "the operation is %u, not %u", get16(message->bytes, AT_OPERATION), operation);
}

struct message hear_at(struct place place, struct ud_peer *peer, enum operation operation)
{
	const struct message message = significant(ud_receive(peer->socket));

	assert_operation(place, &message, operation);
	if (!peer->other.id)
		peer->other.id = get32(message.bytes, AT_SOURCE_ID);
	if (!peer->other.port)
		peer->other.port = peer->other.id;
	return message;
}

struct message hear_after(struct ud_peer *peer, enum operation passed_over, enum operation operation)
{
	struct message message = ud_receive(peer->socket);

	while (get16(message.bytes, AT_OPERATION) == passed_over)
		message = ud_receive(peer->socket);
	assert_operation(HERE, &message, operation);
	return message;
}

/* A DREQ for no connection is always answered, and the loopback keeps order. */
void hear_nothing_at(struct place place, const struct ud_peer *peer)
{
	struct ud_peer probe = *peer;

	probe.self.port = probe.self.id = probe.other.port = probe.other.id = PROBE_ID;
	tell(&probe, from_peer(&probe, DREQ));
	if (get16(hear_at(place, &probe, DREP).bytes, AT_TARGET_PORT) != PROBE_ID)
		fail_at(place, "the side sent a DREP");
}

struct message be_asked(struct ud_peer *peer, const char *text)
{
	connect_saying(peer->side, peer_address(peer), SERVICE, text);
	return hear(peer, REQ);
}

DAT_CR_HANDLE ask(const struct ud_peer *peer)
{
	tell(peer, from_peer(peer, REQ));
	return expect_request(peer->side);
}

struct message be_accepted(struct ud_peer *peer)
{
	accept_saying(peer->side, ask(peer), "");
	return hear(peer, REP);
}

struct ud_peer *connected_requester(struct side *side)
{
	struct ud_peer *peer = requester_for(side);

	be_accepted(peer);
	tell(peer, from_peer(peer, RTU));
	expect_connection_event(side, ESTABLISHED);
	return peer;
}

struct ud_peer *connected_acceptor(struct side *side)
{
	struct ud_peer *peer = acceptor_for(side);

	be_asked(peer, "");
	tell(peer, from_peer(peer, REP));
	hear(peer, RTU);
	expect_connection_event(side, ESTABLISHED);
	return peer;
}
