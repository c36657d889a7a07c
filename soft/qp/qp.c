/* The life of a QP: made, attached to a channel, stopped and destroyed. */
#include "soft/qp/qp.h"

#include <stdlib.h>
#include <sys/param.h>

#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/status.h"
#include "soft/qp/datagram.h"
#include "soft/qp/regions.h"
#include "soft/qp/sharing.h"
#include "soft/qp/srq.h"

static bool make_wqe_ring(struct wqe_ring *wqes, uint32_t depth, size_t size)
{
	wqes->stride = roundup(size, _Alignof(struct cqe));
	wqes->first = reallocarray(NULL, depth + 1, wqes->stride);
	if (wqes->first)
		wqes->end = wqes->first + (depth + 1) * wqes->stride;
	return wqes->first != NULL;
}

static bool make_queues(struct qp *qp, const struct qp_init_attr *init_attr)
{
	struct requester *requester = &qp->requester;
	struct responder *responder = &qp->responder;
	const size_t segments_size = init_attr->requests.max_segments * sizeof(DAT_LMR_TRIPLET);
	const size_t atomic_size = sizeof(DAT_LMR_TRIPLET) + sizeof(struct operands);

	requester->max_inline = qp->device->max_inline;
	if (!make_wqe_ring(&requester->wqes, init_attr->requests.depth,
			   sizeof(struct send_wqe) + MAX(MAX(segments_size, atomic_size), requester->max_inline)) ||
	    !make_wqe_ring(&responder->wqes, init_attr->receives.depth,
			   sizeof(struct recv_wqe) + init_attr->receives.max_segments * sizeof(DAT_LMR_TRIPLET)))
		return false;
	requester->oldest = requester->unsent = requester->vacant = (struct send_wqe *)requester->wqes.first;
	responder->unclaimed = responder->vacant = (struct recv_wqe *)responder->wqes.first;
	return true;
}

DAT_RETURN transport_qp_create(struct device *device, struct ep *ep, const struct qp_init_attr *init_attr,
			       struct qp **qp)
{
	struct qp *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	*made = (struct qp){
		.scope = init_attr->domain->number,
		.receive_scope =
			init_attr->transport_srq ? srq_scope(init_attr->transport_srq) : init_attr->domain->number,
		.keys = &device->keys,
		.request_cq = init_attr->requests.cq,
		.receive_cq = init_attr->receives.cq,
		.transport_srq = init_attr->transport_srq,
		.device = device,
		.ep = ep,
		.receiver = init_attr->receiver,
		.number = device_new_number(device),
		.channel = { .socket = -1, .bounce_file = &device->bounce_file },
		.requester.window = WINDOW,
		.responder.window = WINDOW,
		.responder.offers_in_place = init_attr->takes_in_place,
	};
	list_init(&made->responder.srq_link);
	task_init(&made->offer_segments, sharing_offer_segments);
	if (!make_queues(made, init_attr) || (init_attr->datagrams && !datagram_open(made))) {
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

	const bool attached = armed_add(qp->device, qp);

	if (attached) {
		if (ring) {
			qp->channel.ring = *ring;
			atomic_store(&ring->own->is_open, true);
		} else {
			stream_open(&qp->channel.stream, qp->requester.window, qp->responder.window);
		}
		qp->needs_progress = !ring;
		qp->on_end = on_end;
		qp->channel.state = CHANNEL_OPEN;
		qp_progress(qp, NULL, LAZY_ACKS);
	} else {
		qp->channel.socket = -1;
	}
	lock_release(&qp->lock);
	pthread_mutex_unlock(&qp->device->lock);
	return attached;
}

/* Afterwards no poller is using the QP, and none of its completions is left in a CQ. */
static void wait_for_pollers(const struct qp *qp)
{
	if (qp->request_cq)
		evd_report_completions(qp->request_cq->evd);
	if (qp->receive_cq && qp->receive_cq != qp->request_cq)
		evd_report_completions(qp->receive_cq->evd);
}

/* In shared memory the peer's count of requests done is always exact. On TCP only its last frame brings that count. */
bool transport_qp_half_close(struct qp *qp)
{
	lock_acquire(&qp->lock);
	qp_progress(qp, NULL, FLUSH_ACKS);

	const bool closes = channel_is_open(&qp->channel) && channel_acks_on_request(&qp->channel) &&
			    !channel_is_half_closed(&qp->channel) && qp->requester.done != qp->requester.numbered;

	if (closes) {
		channel_close(&qp->channel, qp_ack(qp), qp->syndrome);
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
	qp_progress(qp, NULL, FLUSH_ACKS); /* what the peer has done is not to be reported as flushed */
	qp->channel.state = CHANNEL_ENDED;
	channel_close(&qp->channel, qp_ack(qp), qp->syndrome);
	busy_poll_arm(qp);
	armed_remove(device, qp);
	pthread_mutex_unlock(&device->lock);
	buffer_clear(&qp->channel.stream.input);
	buffer_clear(&qp->responder.unexpected);
	buffer_clear(&qp->responder.packed);
	qp->channel.socket = -1;
	lock_release(&qp->lock);

	wait_for_pollers(qp);
	event_loop_cancel_task(device->loop, &qp->offer_segments);
	ring_close(&qp->channel.ring);
	if (qp->channel.kind == CHANNEL_UDP)
		close_on_fork_close_socket(socket);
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

struct qp_report transport_qp_report(struct qp *qp, bool asks_of_peer)
{
	lock_acquire(&qp->lock);

	const bool is_open = channel_is_open(&qp->channel);
	const struct qp_report report = {
		.peer = is_open && asks_of_peer ? channel_peer_state(&qp->channel) : PEER_UNKNOWN,
		.lacks_receive = is_open && buffer_size(&qp->responder.unexpected) && !qp->responder.reply.type,
	};

	lock_release(&qp->lock);
	return report;
}

bool transport_qp_peer_is_storing(struct qp *qp)
{
	lock_acquire(&qp->lock);

	const bool is_storing = channel_is_open(&qp->channel) && channel_peer_is_storing(&qp->channel);

	lock_release(&qp->lock);
	return is_storing;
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
	(void)is_quiet; /* no kernel ever holds a soft QP */
	qp_detach(qp);
	if (qp->transport_srq)
		srq_stop_waiting(qp->transport_srq, qp);
	wait_for_key_users(qp->device); /* which takes the QP off that list */
	wait_for_pollers(qp);
	buffer_clear(&qp->channel.stream.output);
	free(qp->requester.wqes.first);
	free(qp->responder.wqes.first);
	free(qp);
}

bool qp_sweep(struct qp *qp)
{
	lock_acquire(&qp->lock);
	if (qp->channel.sweeps_left && --qp->channel.sweeps_left == 0) {
		buffer_trim(&qp->responder.unexpected);
		buffer_trim(&qp->responder.packed);
		if (!channel_trim(&qp->channel))
			qp->channel.sweeps_left = 1;
	}

	const bool swept = !qp->channel.sweeps_left;

	lock_release(&qp->lock);
	return swept;
}
