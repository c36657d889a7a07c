/*
 * Tag queues and their endpoints, built on ordinary sends and reads. Unless a comment says otherwise, everything here
 * is under the lock of the queue's EVD, and whoever drains that EVD drives the queue.
 */
#pragma once

#include <dat2/datx.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/tag/match.h"

enum {
	KNOWN_REGIONS = 16,
	/* Receives beyond the slots: for the HELLO, and later for as many CREDITs as can be on their way. */
	SPARE_RECEIVES = 4,
};

/* What a queue has learnt of a region of its zone, so that a post need not take the region's lock. */
struct known_region {
	DAT_LMR_HANDLE lmr; /* null if the entry is empty */
	uintptr_t address;
	size_t length;
	struct region_keys keys;
	DAT_MEM_PRIV_FLAGS rights;
};

struct tagq {
	struct object object;
	/* These do not change. */
	struct pz *pz;
	struct evd *evd;
	struct tag_limits limits; /* but for max_sends */
	uint32_t max_receives;
	DAT_MEM_PRIV_FLAGS rights_to_receive;

	uint32_t endpoints; /* under the adapter's mutex */

	struct matcher matcher;
	struct receive *receives; /* those from `receives_made` on have never been used */
	uint32_t receives_made;
	struct list spare_receives;
	struct known_region regions[KNOWN_REGIONS];
};

/* What a send still waits for. */
enum {
	AWAITS_COMPLETION = 1,
	AWAITS_DONE = 2,
};

struct send {
	struct list link;
	DAT_DTO_COOKIE cookie;
	uint64_t tag;
	DAT_LMR_TRIPLET buffer;
	DAT_RMR_CONTEXT remote_key;
	uint32_t number; /* its place among the endpoint's sends, and above that a count of the place's uses */
	DAT_DTO_COMPLETION_STATUS status; /* that it gets if the connection ends first */
	uint8_t awaited;
	bool until_matched;
	bool is_suppressed;
	bool is_offered;
};

/* In the order in which a connection passes them. */
enum phase {
	PHASE_UNCONNECTED,
	PHASE_CONNECTED, /* sends are taken, and wait */
	PHASE_GREETING,
	PHASE_OPEN,    /* both have said HELLO */
	PHASE_STOPPED, /* nothing more is posted, and what had arrived is still taken */
	PHASE_ENDED,
};

/* Slots and units of the budget. */
struct credits {
	uint32_t slots;
	uint32_t budget;
};

struct tag_ep {
	struct ep_owner owner;
	/* These do not change. */
	struct tagq *tagq;
	struct ep *ep;
	DAT_EP_HANDLE handle;
	uint32_t max_sends;
	uint32_t request_depth;
	/* Our registered memory: a header for each slot of the request queue, and then the buffers of the receives. */
	uint8_t *memory;
	size_t memory_size;
	struct region *region;
	DAT_LMR_CONTEXT key;
	struct timer hello_check; /* under the adapter's mutex */

	enum phase phase;
	bool has_said_hello;
	bool is_leaving;
	bool is_distrusted;	/* the peer has broken the protocol, so nothing more of it is taken */
	struct tag_limits peer; /* all zero until its HELLO */

	struct credits spendable;
	struct send *sends; /* those from `sends_made` on have never been used */
	uint32_t sends_made;
	uint32_t send_count;
	struct list spare_sends, unsent, sent;

	struct credits owed;
	uint32_t budget_held;
	uint32_t unanswered;	/* the peer's sends that need a DONE */
	uint32_t answers_begun; /* how many of those have been matched */
	/* Of messages: unmatched, waiting for their read to be posted, being read, and waiting for their DONE. */
	struct list held, to_read, reading, to_answer;
};

/* Locks the EVD of a tag queue or a tagged endpoint, and returns that object. Null, and no lock, for any other. */
static inline struct object *tag_enter(struct handle *handle, enum object_type type)
{
	struct handle *guard = atomic_load_explicit(&handle->guard, memory_order_relaxed);

	if (unlikely(!guard))
		return NULL;
	lock_acquire(&guard->lock);
	if (likely(atomic_load_explicit(&handle->guard, memory_order_relaxed) == guard) && likely(handle->type == type))
		return handle->object;
	lock_release(&guard->lock);
	return NULL;
}

static inline struct tag_ep *tag_ep_of(const struct object *ep)
{
	return container_of(((const struct ep *)ep)->config.owner, struct tag_ep, owner);
}

/* queue.c: a queue's life, and its events. */

/* Shows an object to tag_enter, or hides it. It takes the EVD's lock itself. */
void tagq_guard(const struct tagq *tagq, struct handle *handle, bool is_shown);
/* The info's source may be null. */
void tagq_post_event(const struct tagq *tagq, DAT_EVENT_NUMBER number, DAT_DTO_COOKIE cookie,
		     DAT_DTO_COMPLETION_STATUS status, uint32_t bytes_moved, DATX_TAG_INFO info);

DAT_RETURN tagq_create(DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE evd_handle, const DATX_TAGQ_ATTR *attr,
		       DATX_TAGQ_HANDLE *tagq_handle);
DAT_RETURN tagq_free(DATX_TAGQ_HANDLE tagq_handle);

/* buffer.c */

/* Checks a buffer, which is the call's second argument. The remote key is that of its region. */
DAT_RETURN tagq_check_buffer(struct tagq *tagq, const DATX_BUFFER *buffer, bool is_source, DAT_LMR_TRIPLET *segment,
			     DAT_RMR_CONTEXT *remote_key);

/* endpoint.c: an endpoint's life. */

DAT_RETURN tag_ep_create(DATX_TAGQ_HANDLE tagq_handle, DAT_EVD_HANDLE connect_evd, DAT_COUNT max_sends,
			 DAT_EP_HANDLE *ep_handle);

/* protocol.c: what goes over a connection, and when. */

size_t tag_ep_memory_size(const struct tag_ep *tag_ep);
/* Posts the endpoint's own receives. False if the transport refuses. */
bool tag_ep_post_receives(struct tag_ep *tag_ep);
/* Posts all that is waiting, as far as the credits and the request queue allow. */
void tag_ep_transmit(struct tag_ep *tag_ep);
/* The same where only a new send has been added. */
void tag_ep_transmit_sends(struct tag_ep *tag_ep);
/* The calls of a `struct queue_owner`. */
void tag_ep_complete(struct queue_owner *owner, const struct slot *slot, const struct completion *completion);
enum taking tag_ep_take(struct queue_owner *owner, const struct slot *slot, const uint8_t *bytes, uint32_t size);
void tag_ep_resume(struct queue_owner *owner);
uint32_t tag_ep_work_left(const struct tag_ep *tag_ep);
/* Posts nothing more from now on, and forgets the messages that could only be had from the peer. */
void tag_ep_stop(struct tag_ep *tag_ep);

/* send.c */

/* Ends the send with success, if that was the last thing that it waited for. */
void send_note_progress(struct tag_ep *tag_ep, struct send *send, unsigned int happened);
/* The send that a DONE names, or null. */
struct send *send_find_answered(const struct tag_ep *tag_ep, const struct tag_header *done);
void send_flush_all(struct tag_ep *tag_ep);

DAT_RETURN tag_send(DAT_EP_HANDLE ep_handle, const DATX_BUFFER *from, uint64_t tag, bool until_matched,
		    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* receive.c. None of the first group transmits. */

/* Gives a message that has come to its receive, or holds it. False if memory runs out. */
bool receive_take_arrival(struct tag_ep *source, const struct tag_header *header, const uint8_t *payload);
/* Ends the receive of a message that was to be read, which then waits for its DONE. */
void receive_finish_read(struct message *message, DAT_DTO_COMPLETION_STATUS status);
/* Ends an unmatched receive with that status. */
void receive_abandon(struct tagq *tagq, struct receive *receive, DAT_DTO_COMPLETION_STATUS status);
/* Forgets the endpoint's held messages: all of them, or only the offers. */
void receive_drop_held(struct tag_ep *source, bool drops_all);
/* Flushes the receives that name the endpoint or are reading from it. */
void receive_flush_source(struct tag_ep *source);

DAT_RETURN tag_receive(DATX_TAGQ_HANDLE tagq_handle, const DATX_BUFFER *to, const DATX_MATCH *match,
		       DAT_DTO_COOKIE cookie);
DAT_RETURN tag_probe(DATX_TAGQ_HANDLE tagq_handle, const DATX_MATCH *match, bool claims, DATX_TAG_INFO *info);
DAT_RETURN tag_receive_claimed(DATX_TAGQ_HANDLE tagq_handle, const DATX_BUFFER *to, uint64_t claim,
			       DAT_DTO_COOKIE cookie);
DAT_RETURN tag_cancel(DATX_TAGQ_HANDLE tagq_handle, DAT_DTO_COOKIE cookie);
