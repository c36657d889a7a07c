/* The life of a QP: made, attached to a channel, stopped and destroyed. */
#include "soft/qp/qp.h"

#include <stdlib.h>
#include <sys/param.h>

#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/status.h"
#include "soft/qp/datagram.h"
#include "soft/qp/regions.h"
#include "soft/qp/srq.h"

static bool make_records(struct records *records, uint32_t depth, size_t size)
{
	records->stride = roundup(size, _Alignof(struct report));
	records->first = reallocarray(NULL, depth + 1, records->stride);
	if (records->first)
		records->end = records->first + (depth + 1) * records->stride;
	return records->first != NULL;
}

static bool make_queues(struct qp *qp, const struct qp_shape *shape)
{
	struct requester *requester = &qp->requester;
	struct responder *responder = &qp->responder;
	const size_t segments_size = shape->requests.max_segments * sizeof(DAT_LMR_TRIPLET);
	const size_t atomic_size = sizeof(DAT_LMR_TRIPLET) + sizeof(struct operands);

	requester->max_inline = qp->device->max_inline;
	if (!make_records(&requester->records, shape->requests.depth,
			  sizeof(struct request) + MAX(MAX(segments_size, atomic_size), requester->max_inline)) ||
	    !make_records(&responder->records, shape->receives.depth,
			  sizeof(struct receive) + shape->receives.max_segments * sizeof(DAT_LMR_TRIPLET)))
		return false;
	requester->oldest = requester->unsent = requester->vacant = (struct request *)requester->records.first;
	responder->unclaimed = responder->vacant = (struct receive *)responder->records.first;
	return true;
}

DAT_RETURN transport_qp_create(struct device *device, struct ep *ep, const struct qp_shape *shape, struct qp **qp)
{
	struct qp *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	*made = (struct qp){
		.scope = shape->domain->number,
		.receive_scope = shape->pool ? pool_scope(shape->pool) : shape->domain->number,
		.keys = &device->keys,
		.request_cq = shape->requests.cq,
		.receive_cq = shape->receives.cq,
		.pool = shape->pool,
		.device = device,
		.ep = ep,
		.receiver = shape->receiver,
		.number = device_new_number(device),
		.channel = { .socket = -1, .bounce_file = &device->bounce_file },
		.requester.window = WINDOW,
		.responder.window = WINDOW,
	};
	list_init(&made->responder.pool_link);
	if (!make_queues(made, shape) || (shape->datagrams && !datagram_open(made))) {
		transport_qp_destroy(made, true);
		return out_of(DAT_RESOURCE_TEP);
	}
	*qp = made;
	return DAT_SUCCESS;
}

bool qp_attach(struct qp *qp, int socket, const struct ring *ring, struct task *on_end)
{
	pthread_mutex_lock(&qp->device->lock);
	lock_acquire(&qp->lock);
	qp->channel.kind = ring ? CHANNEL_RING : qp->channel.udp.port ? CHANNEL_UDP : CHANNEL_STREAM;
	qp->channel.socket = socket;

	const bool attached = cold_add(qp->device, qp);

	if (attached) {
		if (ring) {
			qp->channel.ring = *ring;
			atomic_store(&ring->own->is_open, true);
		} else {
			stream_open(&qp->channel.stream, qp->requester.window, qp->responder.window);
		}
		qp->restless = !ring;
		qp->on_end = on_end;
		qp->channel.state = CHANNEL_OPEN;
		qp_advance(qp, NULL, BRISKLY);
	} else {
		qp->channel.socket = -1;
	}
	lock_release(&qp->lock);
	pthread_mutex_unlock(&qp->device->lock);
	return attached;
}

/* Afterwards no poller is looking at the QP, and no report of its own is left in a CQ. */
static void wait_for_pollers(const struct qp *qp)
{
	if (qp->request_cq)
		evd_report_completions(qp->request_cq->evd);
	if (qp->receive_cq && qp->receive_cq != qp->request_cq)
		evd_report_completions(qp->receive_cq->evd);
}

/* In shared memory the peer's count of requests done is always exact. On TCP its last word brings it. */
bool transport_qp_half_close(struct qp *qp)
{
	lock_acquire(&qp->lock);
	qp_advance(qp, NULL, THOROUGHLY);

	const bool closes = channel_is_open(&qp->channel) && channel_acks_on_request(&qp->channel) &&
			    !channel_is_half_closed(&qp->channel) && qp->requester.done != qp->requester.numbered;

	if (closes) {
		channel_close(&qp->channel, qp_ack(qp), qp->verdict);
		responder_flush(qp);
		qp_push(qp);
	}
	lock_release(&qp->lock);
	return closes;
}

void qp_detach(struct qp *qp)
{
	struct device *device = qp->device;
	const int socket = qp->channel.socket;

	if (socket < 0)
		return;
	pthread_mutex_lock(&device->lock);
	lock_acquire(&qp->lock);
	qp->on_end = NULL;
	qp_advance(qp, NULL, THOROUGHLY); /* what the peer has done is not to be reported as flushed */
	qp->channel.state = CHANNEL_ENDED;
	channel_close(&qp->channel, qp_ack(qp), qp->verdict);
	lease_cool(qp);
	cold_remove(device, qp);
	pthread_mutex_unlock(&device->lock);
	buffer_clear(&qp->channel.stream.input);
	buffer_clear(&qp->responder.stash);
	qp->channel.socket = -1;
	lock_release(&qp->lock);

	wait_for_pollers(qp);
	ring_close(&qp->channel.ring);
	if (qp->channel.kind == CHANNEL_UDP)
		parent_only_close_socket(socket);
}

bool transport_qp_stop(struct qp *qp, uint32_t requests_left, uint32_t receives_left)
{
	(void)requests_left;
	(void)receives_left;
	qp_detach(qp);
	lock_acquire(&qp->lock);
	qp->channel.state = CHANNEL_ENDED;
	requester_flush(qp);
	responder_flush(qp);
	lock_release(&qp->lock);
	return true;
}

bool transport_qp_has_failed(const struct qp *qp)
{
	(void)qp; /* the peer is told when the QP is detached */
	return true;
}

bool transport_qp_has_stopped(const struct qp *qp)
{
	(void)qp; /* the stop itself gives back a shared receive */
	return true;
}

void transport_qp_destroy(struct qp *qp, bool is_quiet)
{
	(void)is_quiet; /* nothing else ever holds it */
	qp_detach(qp);
	if (qp->pool)
		pool_forget(qp->pool, qp);
	wait_for_key_users(qp->device); /* which takes it off their list */
	wait_for_pollers(qp);
	buffer_clear(&qp->channel.stream.output);
	free(qp->requester.records.first);
	free(qp->responder.records.first);
	free(qp);
}

bool qp_sweep(struct qp *qp)
{
	lock_acquire(&qp->lock);
	if (qp->channel.sweeps_left && --qp->channel.sweeps_left == 0) {
		buffer_trim(&qp->responder.stash);
		if (!channel_trim(&qp->channel))
			qp->channel.sweeps_left = 1;
	}

	const bool swept = !qp->channel.sweeps_left;

	lock_release(&qp->lock);
	return swept;
}
