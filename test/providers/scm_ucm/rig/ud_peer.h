/* The other end of one ucm connection, on a bare UD queue pair. */
#pragma once

#include "test/providers/scm_ucm/rig/providers.h"
#include "test/providers/scm_ucm/rig/ud_socket.h"

enum {
	SERVICE = 5000
};

/* One end, as messages name it. */
struct party {
	uint32_t service_qp, port, id;
	struct endpoint endpoint;
};

struct ud_peer {
	struct ud_socket *socket;
	struct side *side;
	struct party self, other;
};

/* Stops every timer that the test has not set, so that a slow run sees no repeats. Call it before the open. */
void hold_timers(void);
struct side *open_patient_side(void);

/* A peer that will send the request. The side listens from then on. */
struct ud_peer *requester_for(struct side *side);
/* The same QP's next connection, to another endpoint of the side's. */
struct ud_peer *next_requester(const struct ud_peer *peer);
/* A peer that the side will connect to. */
struct ud_peer *acceptor_for(struct side *side);
/* The peer's IA address. */
const void *peer_address(const struct ud_peer *peer);

struct message from_peer(const struct ud_peer *peer, enum operation operation);
/* What the side should send, with the side's id once the peer has seen it. */
struct message from_side(const struct ud_peer *peer, enum operation operation);
struct message repeated(struct message message, uint8_t count);

void tell(const struct ud_peer *peer, struct message message);
/* The next message, whose operation must be this one. The first from a connection teaches the peer its id. */
#define hear(peer, operation) hear_at(HERE, peer, operation)
struct message hear_at(struct place place, struct ud_peer *peer, enum operation operation);
/* The same, after any number of repeats of another. */
struct message hear_after(struct ud_peer *peer, enum operation passed_over, enum operation operation);
/* The side has handled all that it was told, and has sent nothing else. */
#define hear_nothing(peer) hear_nothing_at(HERE, peer)
void hear_nothing_at(struct place place, const struct ud_peer *peer);

/* The side connects, and the peer returns its request. */
struct message be_asked(struct ud_peer *peer, const char *text);
/* The peer sends a plain request, which the side's consumer has not answered. */
DAT_CR_HANDLE ask(const struct ud_peer *peer);
/* The same, accepted; the peer returns the reply. */
struct message be_accepted(struct ud_peer *peer);
struct ud_peer *connected_requester(struct side *side);
struct ud_peer *connected_acceptor(struct side *side);
