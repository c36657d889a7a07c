#include "soft/qp/cq.h"

#include <stdlib.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/fd.h"
#include "dapl/util/nocancel.h"
#include "dapl/util/status.h"
#include "soft/qp/short.h"

#define ARMED ((uintptr_t)1)

enum {
	/*
	 * These weights count polls. A system call takes about that long, and a batch of completions may stand for many
	 * posts.
	 */
	STREAM_POLL_WEIGHT = 8,
	BATCH_WEIGHT = 16,
	YIELD_WEIGHT = 32,
	QPS_FETCHED_AHEAD = 3,
};

DAT_RETURN transport_cq_create(struct device *device, struct evd *evd, uint32_t length, struct cq **cq)
{
	struct cq *made = malloc(sizeof(*made));

	(void)length;
	if (!made)
		return out_of_memory();
	*made = (struct cq){
		.device = device,
		.evd = evd,
		.fd = fd_new_eventfd(),
		.polls_to_tick = POLLS_TO_FIRST_TICK,
		.pushed = ARMED,
	};
	if (made->fd < 0) {
		free(made);
		return out_of(DAT_RESOURCE_TEVD);
	}
	*cq = made;
	return DAT_SUCCESS;
}

void transport_cq_destroy(struct cq *cq)
{
	close(cq->fd);
	free(cq);
}

/* A CQ links records that lie in the queues' own memory, so it has no length to fit. */
void transport_cq_refit(struct cq *cq, uint64_t shared_slots)
{
	(void)cq;
	(void)shared_slots;
}

DAT_RETURN transport_cq_make_room(struct cq *cq, uint32_t slots)
{
	(void)cq;
	(void)slots;
	return DAT_SUCCESS;
}

bool transport_cq_set_solicited(struct cq *cq, bool solicited_only)
{
	cq->solicited_only = solicited_only;
	return true;
}

int transport_cq_fd(const struct cq *cq)
{
	return cq->fd;
}

void cq_push_and_notify(struct cq *cq, struct cqe *cqe, bool solicited)
{
	const bool notifies = likely(!atomic_load_explicit(&cq->solicited_only, memory_order_relaxed)) || solicited ||
			      cqe->completion.status != DAT_DTO_SUCCESS;
	uintptr_t former = atomic_load_explicit(&cq->pushed, memory_order_relaxed);

	do
		cqe->next = (struct cqe *)(former & ~ARMED);
	while (!atomic_compare_exchange_weak(&cq->pushed, &former, (uintptr_t)cqe | (notifies ? 0 : former & ARMED)));
	if (unlikely(former & ARMED) && notifies)
		nocancel_signal_eventfd(cq->fd);
}

void cq_push(struct cq *cq, const struct cq *poller, struct cqe *cqe, bool solicited)
{
	/*
	 * The CQ's own poller needs no atomic, unless another thread's completion must come first or a notification is
	 * due.
	 */
	if (poller == cq && likely(!atomic_load_explicit(&cq->pushed, memory_order_relaxed))) {
		cqe->next = NULL;
		*cq->ready_end = cqe;
		cq->ready_end = &cqe->next;
	} else {
		cq_push_and_notify(cq, cqe, solicited);
	}
}

bool transport_cq_rearm(struct cq *cq)
{
	/* A thread that arms the CQ is about to sleep, so its few polls must not be taken for spinning. */
	if (!cq->device->busy_poll.is_active)
		cq->polls_to_tick = POLLS_TO_FIRST_TICK;
	if ((atomic_load(&cq->pushed) & ARMED) || !nocancel_clear_eventfd(cq->fd))
		return false;
	atomic_fetch_or(&cq->pushed, ARMED);
	return true;
}

static bool has_pushed(const struct cq *cq)
{
	return atomic_load_explicit(&cq->pushed, memory_order_relaxed) > ARMED;
}

static struct cqe *take_pushed(struct cq *cq)
{
	uintptr_t pushed = atomic_load_explicit(&cq->pushed, memory_order_relaxed);
	struct cqe *oldest = NULL;

	while (!atomic_compare_exchange_weak(&cq->pushed, &pushed, pushed & ARMED))
		continue;
	for (struct cqe *cqe = (struct cqe *)(pushed & ~ARMED), *older; cqe; cqe = older) {
		older = cqe->next;
		cqe->next = oldest;
		oldest = cqe;
	}
	return oldest;
}

static void note_work(struct cq *cq, uint32_t work_done)
{
	cq->work_done += work_done;
	cq->polls_to_tick -= (int32_t)work_done;
}

static OUT_OF_LINE void serve_doorbell(struct cq *cq)
{
	if (pthread_mutex_trylock(&cq->device->lock) != 0)
		return;
	note_work(cq, armed_serve_doorbell(cq->device, cq));
	pthread_mutex_unlock(&cq->device->lock);
}

static OUT_OF_LINE void progress(struct cq *cq, struct qp *qp)
{
	qp->channel.is_polled_now = qp->channel.polled;
	note_work(cq, qp_progress(qp, cq, LAZY_ACKS));
	qp->channel.is_polled_now = false;
	if (channel_uses_socket(&qp->channel))
		cq->polls_to_tick -= STREAM_POLL_WEIGHT;
}

static void poll_qp(struct cq *cq, struct qp *qp)
{
	struct ring *ring = &qp->channel.ring;
	const bool needs_head = atomic_load_explicit(&ring->stream.needs_head, memory_order_relaxed);

	if (unlikely(cq->shares_processor))
		ring_hurry_ack(ring);
	if (!(needs_head || qp_may_have_work(qp)) || !lock_try(&qp->lock))
		return;
	if (needs_head && channel_is_open(&qp->channel))
		ring_read_head(ring, cq->polled_count == 1 && !cq->shares_processor);

	const uint32_t count = short_handle_cells(qp, cq);

	if (count)
		cq->work_done += count;
	else
		progress(cq, qp);
	cq->reply_cell = ring->reply_cell;
	ring->reply_cell = NULL;
	lock_release(&qp->lock);
}

static struct qp *polled_qp(const struct cq *cq, uint32_t place)
{
	return atomic_load_explicit(&cq->polled[place], memory_order_acquire);
}

/* Polls the CQ's connections in turn, until one has given a completion. */
static void poll_qps(struct cq *cq)
{
	if (unlikely(doorbell_has_rung(cq->device->doorbell)))
		serve_doorbell(cq);

	const uint32_t count = atomic_load_explicit(&cq->polled_count, memory_order_acquire);

	for (uint32_t left = count; left && !cq->ready; left--) {
		cq->turn = cq->turn + 1 < count ? cq->turn + 1 : 0;
		if (cq->turn + QPS_FETCHED_AHEAD < count)
			ring_fetch_cell(&polled_qp(cq, cq->turn + QPS_FETCHED_AHEAD)->channel.ring);
		poll_qp(cq, polled_qp(cq, cq->turn));
	}
}

bool transport_cq_take(struct cq *cq, struct completion *completion)
{
	struct cqe *cqe = cq->ready;

	if (!cqe) {
		if (!has_pushed(cq))
			return false;
		cqe = take_pushed(cq);
		cq->polls_to_tick -= BATCH_WEIGHT;
		cq->work_done++;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only this thread takes what has been pushed */
	cq->ready = cqe->next;
	*completion = cqe->completion;
	if (unlikely(cqe->srq_user))
		cq->receiver = cqe->srq_user->receiver;
	return true;
}

static void refill(struct cq *cq)
{
	if (cq->ready)
		return;
	cq->ready_end = &cq->ready;
	if (unlikely(--cq->polls_to_tick <= 0))
		busy_poll_tick(cq);
	poll_qps(cq);
}

/*
 * The reply's cell comes from the peer's cache while the program makes its post. Any earlier, and the peer's polls
 * would take it back.
 */
static void claim_reply_cell(struct cq *cq)
{
	if (cq->reply_cell) {
		claim_line(cq->reply_cell);
		cq->reply_cell = NULL;
	}
}

bool transport_cq_poll(struct cq *cq, struct completion *completion)
{
	refill(cq);

	const bool is_found = transport_cq_take(cq, completion);

	if (!cq->ready)
		claim_reply_cell(cq);
	return is_found;
}

void transport_cq_progress(struct cq *cq)
{
	refill(cq);
	claim_reply_cell(cq);
}

struct work_queue *transport_cq_receiver(struct cq *cq)
{
	return cq->receiver;
}

bool transport_cq_is_idle(struct cq *cq)
{
	const bool is_idle = cq->is_idle;

	cq->is_idle = cq->shares_processor;
	if (unlikely(is_idle))
		cq->polls_to_tick -= YIELD_WEIGHT;
	return is_idle;
}

bool cq_has_polled_room(const struct cq *cq, const struct qp *qp)
{
	return !cq || (cq->polled_count < MAX_POLLED_PER_CQ &&
		       cq->polled_streams + channel_uses_socket(&qp->channel) <= MAX_POLLED_STREAMS_PER_CQ);
}

void cq_add_polled(struct cq *cq, struct qp *qp)
{
	if (!cq)
		return;
	cq->polled[cq->polled_count] = qp;
	cq->polled_count++;
	cq->polled_streams += channel_uses_socket(&qp->channel);
}

void cq_remove_polled(struct cq *cq, const struct qp *qp)
{
	for (uint32_t i = 0; cq && i < cq->polled_count; i++) {
		if (cq->polled[i] != qp)
			continue;
		cq->polled[i] = cq->polled[cq->polled_count - 1];
		cq->polled_count--;
		cq->polled_streams -= channel_uses_socket(&qp->channel);
	}
}
