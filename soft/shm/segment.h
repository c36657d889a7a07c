/*
 * A segment is a file in memory that holds one allocation of the program's, and behind it a header. The owner passes
 * the file to each peer that uses a key to it. That peer maps it, and from then on checks keys and copies by itself.
 */
#pragma once

#include "dapl/util/list.h"
#include "soft/memory/keys.h"

enum {
	MAX_GRANTS = 1024,
	MAX_SEGMENT_USERS = 1024,
	SEGMENT_HEADER_SIZE = 192 * 1024, /* whole pages of any size */
};

/*
 * Each connection that maps a segment has a mark, and an open file of its own that locks the byte of the mark's number.
 * That lock lasts exactly as long as the mapping, so it shows whether a mark's writer is still there.
 */
struct user_mark {
	/*
	 * The key under which the user is writing, or 0. The user stores this and then checks the grant; the owner
	 * revokes the grant and then loads this. One of the two must see the other's store.
	 */
	_Alignas(128) _Atomic uint32_t key;
};

struct segment_header {
	uint64_t address; /* in the owner */
	_Atomic uint32_t is_freed;
	_Alignas(128) struct key grants[MAX_GRANTS]; /* copies of the owner's keys; see segment_grant */
	struct user_mark marks[MAX_SEGMENT_USERS];
};

_Static_assert(sizeof(struct segment_header) <= SEGMENT_HEADER_SIZE, "the header fits");

/* A key whose place is taken is not shared. */
static inline struct key *segment_grant(struct segment_header *header, uint32_t key)
{
	return &header->grants[(key >> KEY_GENERATION_BITS) % MAX_GRANTS];
}

/* segment.c: the owner's side. Under the adapter's mutex, unless a comment says otherwise. */

struct segment {
	struct list link;
	uint8_t *bytes;
	size_t length;
	struct segment_header *header;
	int fd;
	_Atomic uint32_t marks_given; /* runs freely; read without the mutex */
	struct {
		uint32_t qp_number;
		bool is_writer;
	} users[MAX_SEGMENT_USERS];
};

/* Null on failure. */
struct segment *segment_create(size_t length);
void segment_destroy(struct segment *segment);
/* Passes the segment over a QP's socket, unless that QP has had it with these rights. A failure is not tried again. */
void segment_offer(struct segment *segment, int socket, uint32_t qp_number, bool is_writer);
/* After a grant is revoked: false if a peer is still writing under its key after a short wait. It needs no mutex. */
bool segment_wait_for_writers(const struct segment *segment, uint32_t key);

/* mapping.c: a peer's side. Under the QP's lock. */

struct mapping {
	uint64_t address; /* in the owner */
	size_t length;
	uint8_t *bytes;
	struct segment_header *header;
	struct user_mark *mark; /* null if the mapping is read-only */
	struct mapping *next;
};

/* Maps a segment that has been passed to us, if it can, and drops those that their owner has freed. */
void mappings_add(struct mapping **mappings, int fd);
void mappings_clear(struct mapping **mappings);

/* The mapping through which the key gives that access now, or null. */
static inline const struct mapping *mappings_find(const struct mapping *mappings, uint64_t tag, uint64_t address,
						  uint32_t size, enum right right)
{
	for (const struct mapping *mapping = mappings; mapping; mapping = mapping->next) {
		const uint64_t offset = address - mapping->address;

		if (offset < mapping->length && size <= mapping->length - offset &&
		    (right == RIGHT_READ || mapping->mark) &&
		    key_entry_allows(segment_grant(mapping->header, (uint32_t)tag), tag, address, size, right))
			return mapping;
	}
	return NULL;
}
