/* What one look at running processes found. Every string in it is printable UTF-8, and every enum is in range. */
#pragma once

#include "dapl/object/stats_layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Ages are nanoseconds before the look. */
struct queue {
	uint32_t outstanding;
	uint32_t depth;
	uint64_t age; /* a lower bound for the oldest work that awaits a completion, or 0 */
	enum stall stall;
};

struct endpoint {
	uint32_t number;
	DAT_EP_STATE state;
	uint64_t state_age;
	char *peer, *path, *fallback; /* null for none */
	uint64_t qualifier;
	bool has_datagrams, has_srq;
	uint32_t request_evd, receive_evd;
	uint32_t tagq;	   /* 0 unless it is for tagged messages */
	uint32_t stx, sep; /* 0 for none */
	uint32_t lane;
	struct tally posted[POST_KINDS];
	struct tally requested; /* the sum of those */
	struct tally received;
	struct queue requests, receives;
};

struct evd {
	uint32_t number;
	uint32_t flags;
	uint32_t length;
	uint32_t queued;
	uint64_t age; /* a lower bound for the oldest event, or 0 */
	bool has_waiter;
};

struct connection_request {
	uint32_t number;
	char *peer;
	uint64_t qualifier;
	uint64_t age;
};

/* A tag queue's oldest unmatched receive, or its oldest unexpected message. */
struct unmatched {
	bool is_known; /* false if there is none, or no sample has seen it yet */
	uint64_t tag;
	uint64_t ignore; /* of a receive */
	uint32_t source; /* an endpoint's number, or 0 for any */
	uint32_t length;
	uint64_t age; /* a lower bound, or 0 */
};

struct tagq {
	uint32_t number;
	uint32_t evd;
	uint32_t posted, max_receives;
	struct tally unexpected;
	uint64_t matched;
	struct unmatched receive, message;
};

struct published_name {
	uint32_t number;
	char *text, *address;
	uint32_t port;
	uint64_t qualifier;
	uint64_t answers;
};

struct folded_key {
	uint32_t number;
	uint64_t length;
	uint32_t run_count, repeat;
};

/* A scalable endpoint. */
struct sep {
	uint32_t number;
	DAT_EP_STATE state;
	uint64_t state_age;
	uint32_t lanes;
	uint32_t agreed; /* 0 until the accept */
	uint32_t connected;
};

/* A shared transmit context. */
struct stx {
	uint32_t number;
	uint32_t evd;
	uint32_t endpoint_count;
	struct queue requests; /* of all its endpoints. The age is the least among those that have any. */
};

/* The newest comes first. */
struct notes {
	uint64_t total;
	size_t count;
	struct note {
		uint64_t age;
		char *text;
	} kept[STATS_NOTES];
};

/* Its lists are in the order of their numbers, of which no two are the same. */
struct adapter {
	int descriptor; /* in its process, which tells two opens of one entry apart */
	ino_t inode;
	char *entry, *provider, *device, *address;
	uint32_t port;
	uint64_t age;
	uint64_t registered_bytes;
	bool pins_memory;
	bool is_incomplete;
	struct notes errors, endings;
	struct endpoint *endpoints;
	struct evd *evds;
	struct connection_request *requests;
	struct tagq *tagqs;
	struct published_name *names;
	struct folded_key *keys;
	struct sep *seps;
	struct stx *stxs;
	size_t endpoint_count, evd_count, request_count, tagq_count, name_count, key_count, sep_count, stx_count;
};

enum process_status {
	PROCESS_OK,
	PROCESS_ABSENT,
	PROCESS_NO_DAT,
	PROCESS_NO_STATISTICS,
	PROCESS_OTHER_USER,
	PROCESS_NOT_DUMPABLE,
	PROCESS_OTHER_VERSION,
	PROCESS_DAMAGED,
	PROCESS_TOO_LARGE,
	PROCESS_UNREADABLE,
	PROCESS_STATUSES
};

#define NO_LIMIT UINT64_MAX

/* It may have adapters though its status is not PROCESS_OK, if only some of its files could be read. */
struct process {
	pid_t pid;
	enum process_status status;
	char *name; /* null if it is absent */
	bool is_stopped;
	uint64_t locked_memory_limit;
	struct adapter *adapters;
	size_t adapter_count;
};

#define ALL_PROCESSES ((pid_t)0)

struct snapshot {
	bool has_all;
	uint64_t time;
	struct process *processes;
	size_t process_count;
	size_t refused_count; /* with has_all: processes that this user may not look at */
};

struct snapshot snapshot_take(pid_t pid);
void snapshot_free(struct snapshot *snapshot);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the item */
#define for_each(type, item, items, count) for (const type *item = (items); (count) && item < (items) + (count); item++)
#define for_each_process(item, snapshot)                                                                               \
	for_each(struct process, item, (snapshot)->processes, (snapshot)->process_count)
#define for_each_adapter(item, process) for_each(struct adapter, item, (process)->adapters, (process)->adapter_count)
#define for_each_endpoint(item, adapter)                                                                               \
	for_each(struct endpoint, item, (adapter)->endpoints, (adapter)->endpoint_count)
#define for_each_evd(item, adapter) for_each(struct evd, item, (adapter)->evds, (adapter)->evd_count)
#define for_each_tagq(item, adapter) for_each(struct tagq, item, (adapter)->tagqs, (adapter)->tagq_count)
#define for_each_published_name(item, adapter)                                                                         \
	for_each(struct published_name, item, (adapter)->names, (adapter)->name_count)
#define for_each_key(item, adapter) for_each(struct folded_key, item, (adapter)->keys, (adapter)->key_count)
#define for_each_sep(item, adapter) for_each(struct sep, item, (adapter)->seps, (adapter)->sep_count)
#define for_each_stx(item, adapter) for_each(struct stx, item, (adapter)->stxs, (adapter)->stx_count)
#define for_each_request(item, adapter)                                                                                \
	for_each(struct connection_request, item, (adapter)->requests, (adapter)->request_count)
