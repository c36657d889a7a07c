#include "openib_common/verbs/cq.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/status.h"
#include "openib_common/verbs/deferred.h"
#include "openib_common/verbs/qp.h"

enum {
	/* Soft-RoCE passes on the kernel's own flag for an invalidation, which elsewhere is about checksums. */
	KERNEL_WITH_INV = IBV_WC_IP_CSUM_OK,
};

static DAT_RETURN make_queue(struct cq *cq, uint32_t length)
{
	cq->channel = ibv_create_comp_channel(cq->device->context);
	if (!cq->channel || !fd_adopt(&cq->channel->fd))
		return device_failure(cq->device, "ibv_create_comp_channel", DAT_RESOURCE_TEVD, 0);
	return cq_add_part(cq, length);
}

DAT_RETURN transport_cq_create(struct device *device, struct evd *evd, uint32_t length, struct cq **cq)
{
	struct cq *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = device;
	made->evd = evd;
	list_init(&made->siw_order.qps);

	const DAT_RETURN ret = make_queue(made, length);

	if (ret == DAT_SUCCESS)
		*cq = made;
	else
		transport_cq_destroy(made);
	return ret;
}

void transport_cq_destroy(struct cq *cq)
{
	cq_destroy_parts(cq);
	if (cq->channel)
		device_dispose(cq->device, (struct deferred_object){ .channel = cq->channel });
	free(cq->receivers);
	free(cq);
}

/* A CQ that is armed for all cannot be armed for less, so a new one takes its place. */
bool transport_cq_set_solicited(struct cq *cq, bool solicited_only)
{
	cq->solicited_only = solicited_only;
	if (solicited_only) {
		cq->solicited_only = cq_add_part(cq, (uint32_t)cq->newest->verbs->cqe) == DAT_SUCCESS;
		return cq->solicited_only;
	}
	for (const struct cq_part *part = cq->newest; part; part = part->older)
		ibv_req_notify_cq(part->verbs, false);
	return true;
}

bool cq_add_receiver(struct cq *cq, struct qp *qp)
{
	lock_acquire(&cq->receivers_lock);
	if (!cq->receivers)
		cq->receivers = calloc(1, sizeof(*cq->receivers));
	if (cq->receivers) {
		qp->receive_cq = cq;
		qp_table_add(cq->receivers, &qp->receiver_link, qp->verbs->qp_num);
	}
	lock_release(&cq->receivers_lock);
	return qp->receive_cq != NULL;
}

void cq_remove_receiver(struct cq *cq, const struct qp *qp)
{
	lock_acquire(&cq->receivers_lock);
	qp_table_remove(cq->receivers, &qp->receiver_link);
	lock_release(&cq->receivers_lock);
}

struct work_queue *transport_cq_receiver(struct cq *cq)
{
	lock_acquire(&cq->receivers_lock);
	struct qp_link *link = *qp_table_place(cq->receivers, cq->next[-1].qp_num);
	struct work_queue *receiver = link ? container_of(link, struct qp, receiver_link)->receiver : NULL;
	lock_release(&cq->receivers_lock);
	return receiver;
}

/* Not COLD: across a call, every dequeue would have to save more registers. */
static DAT_DTO_COMPLETION_STATUS status_of(enum ibv_wc_status status)
{
	switch (status) {
	case IBV_WC_WR_FLUSH_ERR:
		return DAT_DTO_ERR_FLUSHED;
	case IBV_WC_LOC_LEN_ERR:
		return DAT_DTO_ERR_LOCAL_LENGTH;
	case IBV_WC_LOC_QP_OP_ERR:
		return DAT_DTO_ERR_LOCAL_EP;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	case IBV_WC_BAD_RESP_ERR:
		return DAT_DTO_ERR_BAD_RESPONSE;
	case IBV_WC_REM_ACCESS_ERR:
		return DAT_DTO_ERR_REMOTE_ACCESS;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_OP_ERR:
	case IBV_WC_REM_ABORT_ERR:
		return DAT_DTO_ERR_REMOTE_RESPONDER;
	case IBV_WC_RNR_RETRY_EXC_ERR:
	case IBV_WC_RESP_TIMEOUT_ERR:
		return DAT_DTO_ERR_RECEIVER_NOT_READY;
	case IBV_WC_MW_BIND_ERR:
		return DAT_RMR_OPERATION_FAILED;
	default:
		return DAT_DTO_ERR_TRANSPORT;
	}
}

static enum immediate immediate_of(const struct cq *cq, const struct ibv_wc *wc)
{
	if (wc->wc_flags & IBV_WC_WITH_IMM)
		return wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM ? IMMEDIATE_WITH_WRITE : IMMEDIATE_WITH_SEND;
	if ((wc->wc_flags & IBV_WC_WITH_INV) || cq->device->attr.vendor_id == SOFT_ROCE_VENDOR)
		return IMMEDIATE_INVALIDATED;
	return IMMEDIATE_NONE;
}

bool transport_cq_poll(struct cq *cq, struct completion *completion)
{
	if (cq->next == cq->end) {
		/* Stored first, so that no register must keep it across the driver's call. */
		cq->next = cq->end = cq->batch;

		const int count = cq->poll(cq->polled, CQ_BATCH, cq->batch);

		if (count <= 0)
			return false;
		cq->end += count;
	}

	const struct ibv_wc *wc = cq->next++;

	*completion = (struct completion){ .slot = (struct slot *)(uintptr_t)wc->wr_id, .length = wc->byte_len };
	if (unlikely(wc->status != IBV_WC_SUCCESS)) {
		completion->status = status_of(wc->status);
	} else if (unlikely(wc->wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV | KERNEL_WITH_INV)) &&
		   (wc->opcode & IBV_WC_RECV)) {
		completion->immediate = immediate_of(cq, wc);
		/* Not swapped at either end; an invalidated key lies in the same union. */
		completion->immediate_data = wc->imm_data;
	}
	return true;
}

void transport_cq_progress(struct cq *cq)
{
	(void)cq; /* a device makes progress by itself */
}

bool transport_cq_take(struct cq *cq, struct completion *completion)
{
	return transport_cq_poll(cq, completion);
}

bool transport_cq_is_idle(struct cq *cq)
{
	(void)cq; /* no peer needs our processor */
	return false;
}

int transport_cq_fd(const struct cq *cq)
{
	return cq->channel->fd;
}

/* A device that has been removed leaves the descriptor failing, and ready, for ever, so its watchers would spin. */
static void silence(int fd)
{
	const int quiet = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (quiet < 0)
		return;
	dup3(quiet, fd, O_CLOEXEC);
	close(quiet);
}

bool channel_rearm(struct ibv_comp_channel *channel, bool solicited_only)
{
	struct ibv_cq *notified;
	void *context;
	int cancel_state;

	/* These calls have cancellation points, and a waiter makes them under its EVD's lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	const bool was_readable = ibv_get_cq_event(channel, &notified, &context) == 0;
	if (was_readable) {
		ibv_ack_cq_events(notified, 1);
		ibv_req_notify_cq(notified, solicited_only);
	} else if (errno == EIO) {
		silence(channel->fd);
	}
	pthread_setcancelstate(cancel_state, NULL);
	return was_readable;
}

void transport_expect_no_polls(struct device *device)
{
	(void)device; /* a device makes progress by itself */
}

bool transport_cq_rearm(struct cq *cq)
{
	return channel_rearm(cq->channel, cq->solicited_only);
}
