/* Posting work. The functions that return a status assert nothing, so any thread may call them. */
#pragma once

#include "test/support/side.h"

#define NO_FLAGS DAT_COMPLETION_DEFAULT_FLAG
#define SUPPRESS DAT_COMPLETION_SUPPRESS_FLAG

enum {
	/* Too long to be copied in the call, where the local key would not be needed. */
	BEYOND_INLINE_SIZE = 8192
};

DAT_DTO_COOKIE cookie_of(uint64_t number);
DAT_LMR_TRIPLET local_segment(const struct buffer *buffer, size_t offset, size_t size);
DAT_RMR_TRIPLET remote_segment(const struct buffer *buffer, size_t offset, size_t size);

/* Transfer number n has cookie n, and uses slot n (modulo their count) of each side's buffer. */
uint8_t *slot(const struct side *side, uint64_t n);
DAT_LMR_TRIPLET local_slot(const struct side *side, uint64_t n);
DAT_RMR_TRIPLET remote_slot(const struct side *side, uint64_t n);
DAT_RETURN post_receive(const struct side *side, uint64_t n);
DAT_RETURN post_send(const struct side *side, uint64_t n, DAT_COMPLETION_FLAGS flags);
DAT_RETURN post_write(const struct side *side, const struct side *peer, uint64_t n, DAT_COMPLETION_FLAGS flags);
DAT_RETURN post_read(const struct side *side, const struct side *peer, uint64_t n, DAT_COMPLETION_FLAGS flags);

/* Transfers from first up to but not including end. Sends and writes carry the pattern of their number. */
void post_receives(const struct side *side, uint64_t first, uint64_t end);
void post_sends(const struct side *side, uint64_t first, uint64_t end);
void post_writes(const struct side *side, const struct side *peer, uint64_t first, uint64_t end,
		 DAT_COMPLETION_FLAGS flags);
bool slots_arrived(const struct side *side, uint64_t first, uint64_t end);

/* Sends one checked message each way over idle queues. */
void assert_connection_works(const struct side *one, const struct side *other);

/*
 * Keeps later requests outstanding, behind a send (transfer 0) for which the peer has no receive. Where no send can
 * wait, the test is skipped.
 */
void stall_requests(const struct side *side);

/*
 * Transfer 0 as a write that gives its sender an error, and that error. The key that was freed is the peer's, or its
 * own where a write succeeds before the peer has checked it.
 */
struct doomed_write {
	DAT_LMR_TRIPLET local;
	DAT_RMR_TRIPLET remote;
	DAT_DTO_COMPLETION_STATUS status;
};
struct doomed_write prepare_doomed_write(const struct side *side, const struct side *peer);
DAT_RETURN post_doomed_write(const struct side *side, struct doomed_write write);
/* The status of a request whose local key is wrong. */
DAT_DTO_COMPLETION_STATUS status_of_wrong_local_key(const struct side *side);
