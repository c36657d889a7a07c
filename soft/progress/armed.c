/* Finding and serving the armed connections that have work. */
#include "dapl/util/nocancel.h"
#include "soft/qp/qp.h"

enum {
	STREAMS_PER_ROUND = 64
};

bool armed_add(struct device *device, struct qp *qp)
{
	struct epoll_event event = {
		.events = channel_uses_socket(&qp->channel) ? EPOLLIN : EPOLLIN | EPOLLRDHUP | EPOLLET,
		.data.u32 = qp->number,
	};

	if (epoll_ctl(channel_uses_socket(&qp->channel) ? device->streams : device->epoll_fd, EPOLL_CTL_ADD,
		      qp->channel.socket, &event) != 0)
		return false;
	qp->epoll_events = event.events;
	qp_table_add(device->qps, &qp->link, qp->number);
	device->armed_streams += channel_uses_socket(&qp->channel);
	return true;
}

void armed_remove(struct device *device, struct qp *qp)
{
	qp_table_remove(device->qps, &qp->link);
	device->armed_streams -= channel_uses_socket(&qp->channel);
	epoll_ctl(channel_uses_socket(&qp->channel) ? device->streams : device->epoll_fd, EPOLL_CTL_DEL,
		  qp->channel.socket, NULL);
}

struct qp *armed_find(const struct device *device, uint32_t qp_number)
{
	struct qp_link *link = *qp_table_place(device->qps, qp_number);

	return link ? container_of(link, struct qp, link) : NULL;
}

static uint32_t serve(struct qp *qp, struct cq *poller, bool has_asked)
{
	lock_acquire(&qp->lock);
	if (has_asked ||
	    (channel_is_open(&qp->channel) && qp->channel.kind == CHANNEL_RING && ring_has_rung(&qp->channel.ring)))
		busy_poll_start_polling(qp);

	const uint32_t work_done = qp_progress(qp, poller, qp->channel.polled ? LAZY_ACKS : FLUSH_ACKS);

	lock_release(&qp->lock);
	return work_done;
}

uint32_t armed_serve(struct qp *qp, struct cq *poller)
{
	return serve(qp, poller, true);
}

/* One bit of the doorbell may stand for several QPs. Only those that have work are worth polling. */
static uint32_t serve_bucket(struct qp_link *first, struct cq *poller)
{
	uint32_t work_done = 0;

	for (struct qp_link *link = first; link; link = link->next)
		work_done += serve(container_of(link, struct qp, link), poller, !first->next);
	return work_done;
}

uint32_t armed_serve_doorbell(struct device *device, struct cq *poller)
{
	struct doorbell *doorbell = device->doorbell;
	uint32_t work_done = 0;

	for (uint64_t words = atomic_exchange(&doorbell->summary, 0); words; words &= words - 1) {
		const int word = __builtin_ctzll(words);

		for (uint64_t bits = atomic_exchange(&doorbell->words[word], 0); bits; bits &= bits - 1)
			work_done += serve_bucket(device->qps->buckets[word * 64 + __builtin_ctzll(bits)], poller);
	}
	return work_done;
}

uint32_t armed_serve_streams(struct device *device, struct cq *poller)
{
	struct epoll_event events[STREAMS_PER_ROUND];
	uint32_t work_done = 0;

	if (!device->armed_streams)
		return 0;

	const int count = nocancel_epoll_ready(device->streams, events, STREAMS_PER_ROUND);

	for (int i = 0; i < count; i++)
		work_done += armed_serve(armed_find(device, events[i].data.u32), poller);
	return work_done;
}
