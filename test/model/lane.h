/* One end of one connection, and the model of it: what was posted, and so what may come back. */
#pragma once

#include "test/model/plan.h"
#include "test/support/suite.h"

enum {
	LANES = 4,
	DEPTH = 8,
	/* In a receive's cookie, in place of a lane's number. */
	SHARED_QUEUE = LANES,
};

/* The parts of a lane's buffer. Each has DEPTH slots of the largest size. */
enum area {
	FOR_REQUESTS,
	FOR_RECEIVES,
	FOR_THE_PEERS_WRITES,
	FOR_THE_PEERS_ADDS,
	AREAS
};

enum stage {
	/* No attempt has been made, or none has arrived. */
	IDLE,
	CONNECTING,
	CONNECTED,
	ENDED,
};

struct request {
	/* A DAT_DTOS or a DAT_IB_DTOS. */
	unsigned int operation;
	uint32_t size;
	/* The pattern that a read must fetch, or the value that an add must find. */
	uint64_t expected;
	bool suppressed;
};

/* All of it starts from zero with each connection. */
struct history {
	enum stage stage;
	bool has_begun_to_end, is_freed, was_established, request_failed, receive_failed;
	struct request requests[DEPTH];
	uint32_t requests_posted, requests_done, receives_posted, receives_done;
	uint32_t messages_posted, messages_arrived, writes_posted, adds_posted, async_events;
	struct request last_write;
};

struct lane {
	uint32_t number, largest;
	struct side side;
	struct buffer peer_buffer;
	/* Null if the provider has none, or the plan does not use it. */
	DAT_RMR_HANDLE window;
	DAT_SRQ_HANDLE srq;
	struct plan plan;
	const struct role *own, *peer;
	struct history history;
};

/* A cookie names the lane, the queue, and the operation's number in that queue. */
struct ticket {
	uint16_t lane;
	bool is_receive;
	uint32_t number;
};

DAT_DTO_COOKIE cookie_for(struct ticket ticket);
struct ticket ticket_of(DAT_DTO_COOKIE cookie);

size_t buffer_size(const struct lane *lane);
size_t slot_offset(const struct lane *lane, enum area area, uint32_t number);
uint8_t *slot_bytes(const struct lane *lane, enum area area, uint32_t number);

/* On standard error, for a failure. */
void describe_lane(const struct lane *lane);

/* posts.c. Both say false if the queue is full or takes nothing now. */
bool post_random_request(struct lane *lane, uint64_t *dice);
bool post_next_receive(struct lane *lane);
void post_with_wrong_key(struct lane *lane);

/* verdicts.c */
void judge_request(struct lane *lane, uint32_t number, const DAT_EVENT *event);
void judge_receive(struct lane *lane, uint32_t number, const DAT_EVENT *event);
/* The same for a receive from any queue, whose memory this is. */
void judge_arrival(struct lane *lane, const uint8_t *bytes, const DAT_EVENT *event);
void judge_establishment(struct lane *lane);
/* Every completion that is queued must have been judged first. */
void judge_end(struct lane *lane, DAT_EVENT_NUMBER event);
