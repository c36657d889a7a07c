/*
 * An adapter's statistics: a memfd that `datinfo --pid` reads through /proc/PID/fd, while the program runs or is
 * stopped. A header is followed by chunks of records. It holds no key, no address of memory and no payload.
 *
 * The library stores each field under the lock that guards what the field describes. Nothing but the statistics
 * depends on what it finds there. A reader takes no lock, so it may see a record half changed, and must trust no value.
 */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdint.h>

#include "dapl/provider/operation.h"

#define STATS_FILE_NAME "dapl-stats"
#define STATS_MAGIC UINT64_C(0x5354415453504144)

enum {
	/* Raise it with any change to this file. The magic and the version keep their places. */
	STATS_VERSION = 3,
	/* The header takes one chunk. Each is whole pages of any size. */
	STATS_CHUNK_SIZE = 64 * 1024,
	STATS_NOTES = 16,
	STATS_NAME_SIZE = 96,
	STATS_TEXT_SIZE = 224,
};

/* All times are nanoseconds on CLOCK_MONOTONIC, and 0 stands for none. */
struct stats_note {
	uint64_t time;
	char text[STATS_TEXT_SIZE];
};

/* A ring, in which note N is at N % STATS_NOTES. */
struct stats_notes {
	uint64_t count;
	struct stats_note notes[STATS_NOTES];
};

struct stats_header {
	uint64_t magic; /* stored last, when the adapter has opened */
	uint32_t version;
	uint32_t port;
	char entry[DAT_NAME_MAX_LENGTH]; /* its name in dat.conf */
	char provider[16];
	char device[STATS_NAME_SIZE];
	char address[STATS_NAME_SIZE];
	uint64_t opened_at;
	uint64_t registered_bytes;
	uint32_t pins_memory;	/* so `ulimit -l` bounds those bytes */
	uint32_t is_incomplete; /* the file could not grow, so some objects have no record */
	_Atomic uint64_t counters[DCNT_IA_ALL_COUNTERS];
	struct stats_notes errors;
	struct stats_notes endings; /* of connections */
};

struct tally {
	uint64_t count;
	uint64_t bytes;
};

/* Why a queue's oldest work has not completed, as far as the library can tell. */
enum stall {
	STALL_NONE,
	STALL_NO_PEER_RECEIVE, /* the peer has our send, and no receive for it */
	STALL_SEND_UNANSWERED, /* the same, or the peer is not running: this transport cannot tell */
	STALL_PEER_SILENT,     /* the peer or its host does not answer */
	STALL_NO_OWN_RECEIVE,  /* of a receive queue: the peer's message waits for a receive */
	STALL_COUNT
};

enum completion_kind {
	COMPLETED_PLAIN,
	COMPLETED_DATAGRAM,
	COMPLETED_SEND_IMMEDIATE,
	COMPLETED_WRITE_IMMEDIATE,
	COMPLETED_KINDS
};

struct queue_stats {
	/* Under the queue's lock. The sum of all counts, less `done`, is what is outstanding, modulo 2^32. */
	_Alignas(64) struct tally posted[POST_KINDS];

	/* Under the EVD's lock. A suppressed request is done only when a later one completes. */
	_Alignas(64) uint32_t done;
	struct tally completed[COMPLETED_KINDS]; /* with success */

	/* Under the adapter's mutex. All but the first are from a sample, and hold while `done` is `sampled_done`. */
	uint32_t depth;
	uint32_t sampled_done;
	uint32_t stall;		    /* an enum stall */
	uint64_t outstanding_since; /* the first sample that found this work outstanding */
};

struct ep_stats {
	struct queue_stats requests;
	struct queue_stats receives;
	uint64_t state_since;
	uint64_t peer_qualifier;
	uint32_t state; /* a DAT_EP_STATE */
	uint8_t has_datagrams;
	uint8_t has_srq;
	uint32_t connects;
	uint32_t disconnects;
	uint32_t request_evd; /* the numbers of their records, or 0 */
	uint32_t receive_evd;
	uint32_t tagq;
	uint32_t stx;
	uint32_t sep;
	uint32_t lane; /* its index there */
	char path[8];  /* soft's: "shm" or "tcp" */
	char peer[STATS_NAME_SIZE];
	char fallback[STATS_TEXT_SIZE]; /* why a connection within the host is on TCP */
};

struct evd_stats {
	/* Under the EVD's lock. */
	uint32_t length;
	uint32_t flags; /* DAT_EVD_FLAGS */
	uint32_t has_waiter;
	uint64_t listed; /* events so far. Completions that nobody polls are listed within a fifth of a second. */
	uint64_t taken;	 /* of the listed events */
	_Atomic uint64_t counters[DCNT_EVD_ALL_COUNTERS];

	/* From a sample. They hold only while `taken` is `sampled_taken`. */
	uint64_t sampled_taken;
	uint64_t undequeued_since;
};

/* A connection request that awaits its answer. */
struct cr_stats {
	uint64_t arrived_at;
	uint64_t qualifier; /* of the service point */
	char peer[STATS_NAME_SIZE];
};

/* The oldest of a tag queue's unmatched receives, or of its held messages, as of the last sample. */
struct oldest_tag {
	uint64_t since;	   /* the first sample that found it the oldest; 0 if there was none */
	uint64_t sequence; /* tells it from others */
	uint64_t tag;
	uint64_t ignore;
	uint32_t source; /* the number of the endpoint's record, or 0 for any */
	uint32_t length;
};

struct tagq_stats {
	uint32_t evd; /* the number of its record */
	uint32_t max_receives;

	/* Under the EVD's lock. */
	uint32_t posted;	   /* receives that no message has matched */
	uint32_t unexpected;	   /* messages that no receive has matched, the claimed ones included */
	uint64_t unexpected_bytes; /* of their payloads, as far as those are here */
	uint64_t matched;	   /* messages so far */

	/* From a sample. When one of them leaves the queue, its `since` is set to 0 under the EVD's lock. */
	struct oldest_tag receive, message;
};

/* A service point's published name. */
struct name_stats {
	uint64_t qualifier;
	uint64_t answers;
	uint32_t port; /* on UDP */
	char name[STATS_NAME_SIZE];
	char address[STATS_NAME_SIZE]; /* that it answers on */
};

/* A folded key. */
struct key_stats {
	uint64_t length;
	uint32_t run_count;
	uint32_t repeat;
};

/* A scalable endpoint. Its lanes' records name it. */
struct sep_stats {
	uint64_t state_since;
	uint32_t state; /* a DAT_EP_STATE */
	uint32_t lanes;
	uint32_t agreed;    /* 0 until the accept */
	uint32_t connected; /* lanes so far */
};

/* A shared transmit context. What is outstanding is the sum over the endpoints whose records name it. */
struct stx_stats {
	uint32_t evd; /* the number of its record */
	uint32_t depth;
};

enum record_kind {
	RECORD_FREE,
	RECORD_EP,
	RECORD_EVD,
	RECORD_CR,
	RECORD_TAGQ,
	RECORD_NAME,
	RECORD_KEY,
	RECORD_SEP,
	RECORD_STX,
	RECORD_KINDS
};

struct stats_record {
	uint32_t kind;	 /* an enum record_kind */
	uint32_t number; /* from 1, in the order of creation among its kind */
	union {
		struct ep_stats ep;
		struct evd_stats evd;
		struct cr_stats cr;
		struct tagq_stats tagq;
		struct name_stats name;
		struct key_stats key;
		struct sep_stats sep;
		struct stx_stats stx;
	};
};

enum {
	STATS_RECORDS_PER_CHUNK = STATS_CHUNK_SIZE / sizeof(struct stats_record)
};

_Static_assert(sizeof(struct stats_header) <= STATS_CHUNK_SIZE, "the header fits its chunk");
