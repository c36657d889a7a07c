/* Posting work. The functions that return a status assert nothing, so any thread may call them. */
#pragma once

#include "test/support/side.h"

#define NO_FLAGS DAT_COMPLETION_DEFAULT_FLAG
#define SUPPRESS DAT_COMPLETION_SUPPRESS_FLAG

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

/* Keeps later requests outstanding, behind a send (transfer 0) for which the peer has no receive. */
void stall_requests(const struct side *side);
