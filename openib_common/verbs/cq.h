/*
 * Completion queues. Each is made of parts, which are verbs CQs. There is one part, and more only if that was too short
 * for new queues and could not grow. All parts notify through one channel, and each work queue completes on one part.
 */
#pragma once

#include "dapl/util/qp_table.h"
#include "openib_common/verbs/device.h"
#include "openib_common/verbs/siw_order.h"

enum {
	CQ_BATCH = 16
};

struct cq_part {
	struct ibv_cq *verbs;
	struct cq_part *older;
	/* Under the adapter's mutex. */
	uint32_t queues;
	uint64_t slots; /* their depths, added up */
};

struct cq {
	/* With one part, the driver's own function and that part. With more, a function that polls them all in turn. */
	int (*poll)(struct ibv_cq *polled, int count, struct ibv_wc *completions);
	struct ibv_cq *polled;
	/* What is left of the last poll. */
	const struct ibv_wc *next;
	const struct ibv_wc *end;
	struct ibv_wc batch[CQ_BATCH];

	struct device *device;
	struct evd *evd;
	struct ibv_comp_channel *channel;
	bool solicited_only;

	struct cq_part *newest;
	struct cq_part *next_to_poll;
	struct cq_part *with_room; /* for the QP that is about to be made */
	uint64_t shared_slots;	   /* of SRQs and transmit contexts; any one part may get all of their completions */
	struct ibv_cq all_parts;   /* only its address is used */

	/* The QPs that use an SRQ, by number, since a completion names its QP by nothing else. */
	struct lock receivers_lock;
	struct qp_table *receivers;

	struct siw_order siw_order;
};

bool cq_add_receiver(struct cq *cq, struct qp *qp);
void cq_remove_receiver(struct cq *cq, const struct qp *qp);

/* Takes a notification from the channel, if there is one, and arms its CQ again. */
bool channel_rearm(struct ibv_comp_channel *channel, bool solicited_only);

/* cq_parts.c */

/* Adds an armed part of that length, and drops the older ones that no queue uses. */
DAT_RETURN cq_add_part(struct cq *cq, uint32_t length);
void cq_destroy_parts(struct cq *cq);
