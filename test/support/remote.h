/*
 * A connection between two spawned processes, which share a channel: the target, which listens, and the initiator.
 * These calls are for their roles.
 */
#pragma once

#include "test/support/side.h"

/* What the target does while the initiator works on its memory. */
enum attitude {
	POLLING,
	WAITING,
	SPINNING_ON_MEMORY,
	ASLEEP,
};

/* What a listener tells the process that is to connect. */
struct introduction {
	struct sockaddr_in6 address;
	DAT_CONN_QUAL qualifier;
	struct buffer buffer;
};

struct remote_end {
	struct side *side;
	/* The largest transfer that the side's buffer has room for. */
	size_t largest;
	/* The initiator's view of the target's buffer. */
	struct buffer peer_buffer;
};

/* Sends the introduction of a listening side: over any channel, or over a role's own. */
void introduce_on(int channel, const struct side *side);
void introduce(const struct side *side);
/* A turn's end, and the wait for the other's. */
void tell_partner(void);
void await_partner(void);

struct remote_end open_target(void);
struct remote_end open_initiator(void);

/* One round: each operation once, with this size and in three segments, checked at both ends. */
void serve_round(const struct remote_end *target, size_t size, enum attitude attitude);
void drive_round(const struct remote_end *initiator, size_t size);
/* Rounds of sizes from one byte to the largest. */
void serve_rounds(const struct remote_end *target, enum attitude attitude);
void drive_rounds(const struct remote_end *initiator);

/* Disconnects gracefully, and sees that happen. */
void leave_target(const struct remote_end *initiator);
void see_initiator_leave(const struct remote_end *target);
