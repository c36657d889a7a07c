/*
 * MPI's matching in two plain lists, beside real tag queues. Each call here acts on both.
 *
 * The model takes a message to arrive as it is sent. That gives the true matches, whenever it does arrive, as long as
 * only one connection has messages on their way to a queue. So a fence goes before each change of connection.
 */
#pragma once

#include "test/support/tag.h"

enum {
	NODES = 3,
	LINKS = 4,
	/* Sends in one round, and receives. */
	MAX_OPERATIONS = 1024,
};

struct outcome {
	bool has_come;
	DAT_DTO_COMPLETION_STATUS status;
	uint32_t moved;
	DATX_TAG_INFO info;
};

struct tag_send {
	struct end *from;
	uint32_t number; /* Its cookie, and the seed of its bytes. */
	DATX_BUFFER buffer;
	uint64_t tag, claim;
	bool until_matched, is_suppressed;
	/* The end of its connection may fail its own event, or that of its receive. */
	bool may_fail, may_be_cut_off;
	/* It was sent just before that end, so only the events tell whether it arrived. */
	bool is_in_doubt;
	struct tag_receive *receive;
	struct outcome outcome;
};

struct tag_receive {
	struct node *node;
	DATX_BUFFER buffer;
	DATX_MATCH match;
	struct tag_send *message;
	bool must_be_flushed;
	struct outcome outcome;
};

/* An adapter with one tag queue. */
struct node {
	struct side *side;
	DAT_EVD_HANDLE evd;
	DATX_TAGQ_HANDLE tagq;
	DATX_TAGQ_ATTR attr;
	struct buffer arena;
	size_t arena_used;
	/* The end whose messages may still be on their way here, or null. */
	struct end *unfenced;
	/* Oldest first. The held messages include the claimed ones. */
	struct tag_receive *posted[MAX_OPERATIONS];
	struct tag_send *held[MAX_OPERATIONS];
	uint32_t posted_count, held_count;
};

struct end {
	struct node *node;
	struct end *peer;
	struct side side; /* The node's, but for the endpoint and its connection events. */
	uint32_t max_sends;
	uint32_t sends_without_event;
};

struct world {
	uint64_t dice;
	uint32_t largest;
	size_t arena_size;
	struct node nodes[NODES];
	struct end ends[2 * LINKS];
	struct tag_send sends[MAX_OPERATIONS];
	struct tag_receive receives[MAX_OPERATIONS];
	uint32_t send_count, receive_count;
	/* While a connection ends, the events of unmatched receives are kept, and judged afterwards. */
	bool is_ending;
};

/* Whether a send leaves room for a fence, even if all that the peer holds, and so many more, stay outstanding. */
bool can_send(const struct end *from, uint32_t more);
/* The caller fills in the sender, the tag, the length and the flags. A message in doubt is kept out of the lists. */
struct tag_send *model_send(struct world *world, struct tag_send wanted);
/* Afterwards all that was sent to the node has arrived. */
void fence(struct world *world, struct node *node);
struct tag_receive *model_receive(struct world *world, struct node *node, DATX_MATCH match, uint32_t room);
/* Posts a receive that is in no list. With a claim, it gives null if the claim is refused. */
struct tag_receive *receive_unlisted(struct world *world, struct node *node, DATX_MATCH match, uint64_t claim,
				     uint32_t room);
void model_receive_claimed(struct world *world, struct tag_send *message, uint32_t room);
void model_probe(struct world *world, struct node *node, DATX_MATCH match, bool claims);
void model_cancel(struct world *world, struct tag_receive *receive);

/* These change only the model. */
struct tag_receive *oldest_fitting_receive(const struct tag_send *message);
void hold(struct tag_send *message);
void unhold(const struct tag_send *message);
void unpost(const struct tag_receive *receive);
void join(struct tag_send *message, struct tag_receive *receive);
