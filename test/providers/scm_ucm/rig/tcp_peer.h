/* The other end of an scm connection, on a bare socket. It is closed when the test ends. */
#pragma once

#include "test/providers/scm_ucm/rig/message.h"
#include "test/providers/scm_ucm/rig/providers.h"

enum {
	QUALIFIER = 5000,
	/* From a qualifier to its TCP port. */
	PORT_OFFSET = 1000,
	/* The size of a header up to version 7. */
	OLD_HEADER_SIZE = 150,
};

struct tcp_peer {
	int socket;
	struct side *side;
	/* What the peer says of itself. It starts like an old peer on the side's own port. */
	struct endpoint endpoint;
};

/* Both take that TCP port at the side's address. */
struct tcp_peer *bound_to(struct side *side, uint16_t port);
struct tcp_peer *listen_on(struct side *side, uint16_t port);
struct tcp_peer *take_call(const struct tcp_peer *listener);
/* The side connects to a new peer, which has yet to read the request. */
struct tcp_peer *called_by(struct side *side, const char *text);

struct tcp_peer *unconnected_peer(struct side *side);
void tcp_connect(const struct tcp_peer *peer, uint16_t port);
/* A new peer connects to the side, which listens from then on, and has yet to say anything. */
struct tcp_peer *calling(struct side *side);
void hang_up(struct tcp_peer *peer);

struct message peer_message(const struct tcp_peer *peer, enum operation operation);
/* What the side should send, without extensions. */
struct message side_message(const struct tcp_peer *peer, enum operation operation);
struct message rtu_message(void);
struct message farewell_message(void);
struct message with_better_gid(struct message message, size_t flag_at, const char *gid, enum ibv_gid_type type);

void write_message(const struct tcp_peer *peer, struct message message);
/* In five parts, with pauses between. */
void write_in_pieces(const struct tcp_peer *peer, struct message message);
struct message read_bytes(const struct tcp_peer *peer, size_t size);
/* A header of today's size, and the data that it promises. */
struct message read_message(const struct tcp_peer *peer);
/* The side closes, and sends nothing before. */
void expect_hang_up(const struct tcp_peer *peer);

/* The peer sends its message, the side accepts if it is a request, and both finish. These return the side's. */
struct message establish_by_request(const struct tcp_peer *peer, struct message request);
struct message establish_by_reply(const struct tcp_peer *peer, struct message reply);

/* The provider's descriptor for the other end of the peer's socket. */
int far_socket(const struct tcp_peer *peer);
