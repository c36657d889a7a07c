/* What travels on a connection, on either path. docs/soft-wire.md specifies it. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_MESSAGE (UINT32_C(1) << 31)

enum {
	MAX_FRAME_PAYLOAD = 256 * 1024,
	MAX_GET = 1024 * 1024,
	/*
	 * How far requests may run ahead of the responder, which can therefore always keep them as unexpected and read
	 * on.
	 */
	WINDOW = 4 * 1024 * 1024,
	/* The same towards an endpoint with an SRQ, which is one of many and often has no receive. */
	SMALL_WINDOW = 512 * 1024,
	/* This many bytes at the end of a message are stored after all the others. */
	LAST_BYTES = 8,
};

enum frame_type {
	/* Requests, which are numbered from 0 and carried out in order. */
	FRAME_SEND = 1,
	FRAME_WRITE,
	FRAME_READ,
	FRAME_FETCH_AND_ADD,
	FRAME_COMPARE_AND_SWAP,
	/* Replies, which never wait. */
	FRAME_DATA,
	FRAME_RESULT,
	FRAME_ACK,    /* TCP only */
	FRAME_CLOSE,  /* TCP only */
	FRAME_REWIND, /* shared memory only: a get has failed, so send everything from there again */
};

/* The numbers are frozen, so a new request would not come before the replies. */
#define REQUEST_TYPES                                                                                                  \
	(1U << FRAME_SEND | 1U << FRAME_WRITE | 1U << FRAME_READ | 1U << FRAME_FETCH_AND_ADD |                         \
	 1U << FRAME_COMPARE_AND_SWAP)

enum frame_flag {
	FRAME_WANTS_ACK = 0x01,
	FRAME_SOLICITED = 0x02,
	FRAME_IMMEDIATE = 0x04,
	FRAME_INVALIDATES = 0x08,
	/* Shared memory only. */
	FRAME_GET = 0x10,     /* a `struct get_source` stands in for the payload */
	FRAME_RESUMES = 0x20, /* the first frame after a rewind */
};

/* Why an end has closed: for no fault of the peer, or because of the first request that it has not done. */
enum syndrome {
	SYNDROME_NONE,
	SYNDROME_FORBIDDEN,
	SYNDROME_FAILED,
};

struct frame {
	uint8_t type;
	uint8_t flags;
	uint16_t syndrome;
	uint32_t size;	  /* of this fragment */
	uint32_t total;	  /* of the whole message */
	uint32_t offset;  /* of this fragment */
	uint32_t key;	  /* in an ACK, the credit */
	uint32_t value;	  /* immediate data, or a key to invalidate; in a reply, how many requests are done */
	uint64_t address; /* in a RESULT, the former value */
};

_Static_assert(sizeof(struct frame) == 32, "the wire has no padding");

/* The payload of an atomic, little-endian. */
struct operands {
	uint64_t operand;
	uint64_t swap;
};

/*
 * How far a responder has got: the requests that it has done, and the window that it has given back. Both run freely.
 */
struct ack {
	uint32_t done;
	uint32_t credit;
};

/* Where a fragment lies in the requester's memory. */
struct get_source {
	uint64_t address;
	uint64_t key;
};

/* Between the host's byte order and TCP's, either way. */
static inline struct frame frame_reordered(struct frame frame)
{
	frame.syndrome = htole16(frame.syndrome);
	frame.size = htole32(frame.size);
	frame.total = htole32(frame.total);
	frame.offset = htole32(frame.offset);
	frame.key = htole32(frame.key);
	frame.value = htole32(frame.value);
	frame.address = htole64(frame.address);
	return frame;
}

static inline uint32_t frame_payload_size(const struct frame *frame)
{
	return frame->flags & FRAME_GET ? sizeof(struct get_source) : frame->size;
}

static inline bool frame_is_request(const struct frame *frame)
{
	return (1U << frame->type % 32) & REQUEST_TYPES;
}

static inline bool frame_carries_data(const struct frame *frame)
{
	return frame->type == FRAME_SEND || frame->type == FRAME_WRITE || frame->type == FRAME_DATA;
}

static inline bool frame_is_last(const struct frame *frame)
{
	return !frame_carries_data(frame) || frame->offset + frame->size == frame->total;
}

/* How many of the frame's bytes lie before the message's tail. */
static inline uint32_t frame_body_size(const struct frame *frame)
{
	const uint32_t left = frame->total - frame->offset;

	if (left <= LAST_BYTES)
		return 0;
	return left - LAST_BYTES < frame->size ? left - LAST_BYTES : frame->size;
}

/* What a request's frame takes of the window. It adds up to the same however a message is cut. */
static inline uint32_t frame_cost(const struct frame *frame)
{
	return frame_payload_size(frame) + (frame_is_last(frame) ? (uint32_t)sizeof(*frame) : 0);
}

/* Carries out an atomic request, and returns the word's former value. */
uint64_t frame_do_atomic(const struct frame *request, struct operands operands, uint64_t *target);

/* The one check of a peer's frame, as far as that needs no state. */
bool frame_is_sound(const struct frame *frame, bool in_shared_memory);
