/* The adapter's service QP, on which all connection messages come and go. */
#pragma once

#include "openib_common/handshake/message.h"
#include "openib_common/verbs/device.h"
#include "openib_ucm/backlog.h"

struct service {
	/* Set before service_open. */
	struct device *device;
	struct event_loop *loop;
	uint16_t pkey_index;
	uint32_t depth;
	void (*on_message)(struct service *service, const struct message *message);

	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *receive_cq;
	struct ibv_cq *send_cq;
	struct ibv_qp *qp;
	struct service_buffers *buffers;
	struct ibv_mr *mr;
	struct watch arrivals;
	uint32_t next_send; /* the buffer for the next send */
	uint32_t sends_in_flight;
	struct backlog backlog; /* messages for which the send queue has no room yet */
	struct timer backlog_timer;
	struct task failure;
};

/* Stop and destroy the service even if this fails. */
DAT_RETURN service_open(struct service *service);
/* Messages that have not left are lost. Destroy the address handles of its domain between these two calls. */
void service_stop(struct service *service);
void service_destroy(struct service *service);
/* It never waits. A message that cannot be sent is lost like any other. */
void service_send(struct service *service, struct shared_ah *ah, const struct message *message);
/* Whether a message has yet to leave the device. */
bool service_is_sending(struct service *service);
/* For a close: waits for all messages to leave, unless the device stops sending. */
void service_finish_sends(struct service *service);
/* Handles the messages that have arrived. The event loop does this by itself. */
void service_receive(struct service *service);
