/* One end of one connection, and the model of it: what was posted, and so what may come back. */
#pragma once

#include "test/stress/model/ledger.h"
#include "test/support/suite.h"

enum {
	/* In a receive's cookie, in place of a lane's number. */
	SHARED_QUEUE = LANES,
	UNMAPPABLE_SIZE = 64 << 10,
	/* What the flag of SEEN_WRITE, and an unmappable region, are filled with. */
	FIXED_PATTERN = 1,
};

/* The parts of a lane's buffer. Each has DEPTH slots of the largest size. */
enum area {
	FOR_REQUESTS,
	FOR_RECEIVES,
	FOR_THE_PEERS_WRITES,
	FOR_THE_PEERS_WORDS,
	AREAS
};

/* The slots of that last area. */
enum word {
	COUNTER,
	FLAG,
};

struct lane {
	uint32_t number, episode;
	const struct provider *provider;
	bool is_soft;
	/* Its buffer is memory that the peer may map. */
	bool is_mapped;
	struct side side;
	/* Null if the provider has none. */
	DAT_RMR_HANDLE window;
	/* A region with a window cannot be freed, so the window is bound to another. */
	const struct buffer *window_buffer;
	/* Null if the provider has none, or the plan does not use it. */
	DAT_SRQ_HANDLE srq;
	/* The buffer as it was when its region had been freed. */
	uint8_t *snapshot;

	struct plan plan;
	const struct role *own, *peer;
	struct ledger *ledger;
	struct account *account;
	struct history *history;
	const struct account *peer_account;
	const struct history *peer_history;
};

/* A cookie names the lane, the queue, and the operation's number in that queue. */
struct ticket {
	uint16_t lane;
	bool is_receive;
	uint32_t number;
};

DAT_DTO_COOKIE cookie_for(struct ticket ticket);
struct ticket ticket_of(DAT_DTO_COOKIE cookie);

size_t buffer_size(uint32_t largest);
size_t slot_offset(const struct lane *lane, enum area area, uint32_t number);
uint8_t *slot_bytes(const struct lane *lane, enum area area, uint32_t number);

bool has_room_for_request(const struct lane *lane);
/* Whether the provider's rules let it post a request, or a message, yet. No event tells when they do. */
bool has_turn(const struct lane *lane);
bool has_credit(const struct lane *lane);
/* Whether anything has been done, or is planned, that can give an error. */
bool may_fail(const struct lane *lane);

/* On standard error, for a failure. */
void describe_lane(const struct lane *lane);

/* posts.c. Both say false if the queue is full or takes nothing now. */
bool post_random_request(struct lane *lane, uint64_t *dice);
bool post_next_receive(struct lane *lane);
/* With writes of the largest size. */
void fill_request_queue(struct lane *lane, uint64_t *dice);
/* These need room in the queue. */
void post_with_wrong_key(struct lane *lane);
void post_flag(struct lane *lane, uint64_t *dice);
void post_to_unmapped_region(struct lane *lane, uint64_t *dice);

/* regions.c */
void prepare_regions(struct lane *lane, uint32_t largest);
/* False if a peer that is in the middle of a copy keeps the region. */
bool free_region(struct lane *lane);
/* It returns when the peer's access has ended. */
void unmap_region(struct lane *lane);

/* completion_rules.c */
void judge_request(struct lane *lane, uint32_t number, const DAT_EVENT *event);
void judge_receive(struct lane *lane, uint32_t number, const DAT_EVENT *event);
/* The same for a receive from any queue, whose memory this is. */
void judge_arrival(struct lane *lane, const uint8_t *bytes, const DAT_EVENT *event);
/* After the end, once every completion that is queued has been judged. */
void judge_remaining_work(struct lane *lane);

/* connection_rules.c */
void judge_establishment(struct lane *lane);
void judge_end(struct lane *lane, DAT_EVENT_NUMBER event);
/* Once the connection has ended here, and the peer has seen the end too or has left. */
void judge_both_ends(const struct lane *lane);
