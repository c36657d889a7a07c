/* Completion queues. */
#pragma once

#include "openib_common/device.h"

enum {
	CQ_BATCH = 16
};

struct cq {
	struct ibv_cq *verbs;
	/* What is left of the last poll. */
	const struct ibv_wc *next;
	const struct ibv_wc *end;
	struct ibv_wc batch[CQ_BATCH];

	struct device *device;
	struct ibv_comp_channel *channel;
	bool solicited_only;

	/* The QPs that take from a pool, by number: a completion names its QP by nothing else. */
	struct lock receivers_lock;
	struct qp **receivers;
};

bool cq_add_receiver(struct cq *cq, struct qp *qp);
void cq_remove_receiver(struct cq *cq, const struct qp *qp);

/* Takes a notification from the channel, if there is one, and arms its CQ again. */
bool channel_rearm(struct ibv_comp_channel *channel, bool solicited_only);
