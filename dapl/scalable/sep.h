/*
 * Scalable endpoints, which connect and disconnect ordinary endpoints, their lanes, as one. Posts and dequeues know
 * nothing of them. Everything here is under the adapter's mutex.
 */
#pragma once

#include <dat2/datx.h>

#include "dapl/endpoint/ep.h"
#include "dapl/listen/cr.h"

enum sep_ending {
	ENDING_NONE,
	ENDING_GRACEFULLY,
	ENDING_ABRUPTLY,
};

struct sep {
	struct object object;
	struct ep_group group;
	struct evd *evd;
	uint32_t count;
	struct ep *lanes[DATX_MAX_LANES];

	/* Unconnected, then pending in one role, perhaps connected, and at last disconnected. */
	DAT_EP_STATE state;
	uint32_t agreed;    /* 0 until lane 0 has been accepted */
	uint64_t token;	    /* the same */
	uint32_t begun;	    /* lanes that have connected or accepted */
	uint32_t connected; /* lanes that have been established, and may have ended since */
	struct timer timeout;
	struct timer last_wait; /* for the other lanes, after the peer has closed one during the attempt */

	enum sep_ending ending;
	DAT_EVENT_NUMBER outcome; /* 0 while no lane has ended */
	bool was_left_gracefully;
	bool is_being_freed;
	DAT_COUNT data_size;
	_Alignas(max_align_t) uint8_t data[MAX_PRIVATE_DATA]; /* of the accept or the reject */
};

static inline struct sep *sep_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct sep *)object_find(ia, value, OBJECT_SEP);
}

/* state.c: what follows from the lanes' events. */

/* Fills in the group and the timers, and sets the first state. */
void sep_init(struct sep *sep);
/* Cancels the timers and the task. */
void sep_stop(struct sep *sep);
void sep_move(struct sep *sep, DAT_EP_STATE state);
/* Notes how the lanes are to end. The first cause gives the event, and an abrupt end overtakes a graceful one. */
void sep_note_end(struct sep *sep, enum sep_ending ending, DAT_EVENT_NUMBER outcome);
/* Takes every step that is due. The progress thread does this after each event of a lane. */
void sep_advance(struct sep *sep);

/* connect.c */

/* Connects the lane, with the header that its index needs. */
DAT_RETURN sep_connect_lane(struct sep *sep, uint32_t index, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			    struct private_data data);
/* Accepts the request on the lane, and frees it. */
void sep_accept_lane(struct sep *sep, uint32_t index, struct cr *cr, struct private_data data);
/* The filter of datx_sep_listen's service points. */
bool sep_filter_request(struct cr *cr);
