#include "openib_ucm/service.h"

#include <sys/mman.h>

#include "dapl/util/clock.h"
#include "dapl/util/fd.h"
#include "openib_common/verbs/cq.h"
#include "openib_common/verbs/qp.h"

enum {
	GRH_SIZE = sizeof(struct ibv_grh),
	BUFFER_SIZE = 256,
	LARGEST_MTU = 4096,
	MOST_BACKLOG = 16384,
};

/* A device sends within microseconds. This bounds the wait for one that does not. */
#define SEND_TIME (100 * MILLISECOND)
/* Completions of sends wake nobody, so a backlog checks for room this often. */
#define BACKLOG_PAUSE MILLISECOND

_Static_assert(GRH_SIZE + MESSAGE_HEADER_SIZE + MESSAGE_MAX_DATA <= BUFFER_SIZE, "a buffer holds any message");

struct service_buffers {
	/* The last segment of every receive, since a datagram that did not fit would stop the QP. */
	uint8_t spill[LARGEST_MTU];
	struct {
		uint8_t receive[BUFFER_SIZE];
		uint8_t send[BUFFER_SIZE];
		struct shared_ah *ah; /* while the send is in flight */
	} slots[];
};

static bool post_receive(const struct service *service, uint32_t slot)
{
	struct ibv_sge segments[] = {
		{ (uintptr_t)service->buffers->slots[slot].receive, BUFFER_SIZE, service->mr->lkey },
		{ (uintptr_t)service->buffers->spill, LARGEST_MTU, service->mr->lkey },
	};
	struct ibv_recv_wr wr = { .wr_id = slot, .sg_list = segments, .num_sge = ARRAY_SIZE(segments) };
	struct ibv_recv_wr *refused;

	return ibv_post_recv(service->qp, &wr, &refused) == 0;
}

static bool start(struct service *service)
{
	bool started = datagram_qp_start(service->qp, service->device->port, service->pkey_index);

	for (uint32_t slot = 0; started && slot < service->depth; slot++)
		started = post_receive(service, slot);
	return started;
}

static void retire_oldest_send(struct service *service)
{
	const uint32_t slot = (service->next_send + service->depth - service->sends_in_flight--) % service->depth;

	shared_ah_release(service->buffers->slots[slot].ah);
}

/* One failed send stops the QP. A reset keeps its number, which is the adapter's address. */
static void restart(struct service *service, enum ibv_wc_status cause)
{
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	struct ibv_wc stale;

	log_message(LOG_CONNECTIONS, "restarting the service QP: %s", ibv_wc_status_str(cause));
	ibv_modify_qp(service->qp, &reset, IBV_QP_STATE);
	while (ibv_poll_cq(service->receive_cq, 1, &stale) > 0 || ibv_poll_cq(service->send_cq, 1, &stale) > 0)
		continue;
	while (service->sends_in_flight)
		retire_oldest_send(service);
	/* irdma cannot take a QP out of the error state. */
	if (!start(service))
		event_loop_defer(service->loop, &service->failure);
}

static void post_send(struct service *service, struct shared_ah *ah, const struct message *message)
{
	uint8_t *bytes = service->buffers->slots[service->next_send].send;
	struct ibv_sge segment = { (uintptr_t)bytes, (uint32_t)message_encode(message, bytes), service->mr->lkey };
	struct ibv_send_wr wr = {
		.sg_list = &segment,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.ud = { .ah = ah->verbs, .remote_qpn = message->receiver_service_qp, .remote_qkey = DATAGRAM_QKEY },
	};
	struct ibv_send_wr *refused;

	if (ibv_post_send(service->qp, &wr, &refused) != 0)
		return;
	service->buffers->slots[service->next_send].ah = shared_ah_use(ah);
	service->next_send = (service->next_send + 1) % service->depth;
	service->sends_in_flight++;
}

/* Afterwards the queue is full or the backlog is empty. False if no send had completed. */
static bool advance_sends(struct service *service)
{
	bool advanced = false;
	struct ibv_wc wc;

	while (service->sends_in_flight && ibv_poll_cq(service->send_cq, 1, &wc) > 0) {
		advanced = true;
		retire_oldest_send(service);
		if (wc.status != IBV_WC_SUCCESS)
			restart(service, wc.status);
	}
	while (service->backlog.oldest && service->sends_in_flight < service->depth) {
		post_send(service, service->backlog.oldest->ah, &service->backlog.oldest->message);
		backlog_drop_oldest(&service->backlog);
	}
	return advanced;
}

static void on_backlog_timer(struct timer *timer)
{
	struct service *service = container_of(timer, struct service, backlog_timer);

	advance_sends(service);
	if (service->backlog.oldest)
		event_loop_start_timer(service->loop, timer, BACKLOG_PAUSE);
}

void service_send(struct service *service, struct shared_ah *ah, const struct message *message)
{
	advance_sends(service);
	if (service->sends_in_flight < service->depth)
		post_send(service, ah, message);
	else if (service->backlog.count < MOST_BACKLOG && backlog_add(&service->backlog, ah, message))
		event_loop_start_timer(service->loop, &service->backlog_timer, BACKLOG_PAUSE);
}

bool service_is_sending(struct service *service)
{
	advance_sends(service);
	return service->sends_in_flight > 0;
}

void service_finish_sends(struct service *service)
{
	uint64_t deadline = clock_now() + SEND_TIME;

	for (uint32_t round = 0; service->sends_in_flight || service->backlog.oldest; round++) {
		if (advance_sends(service))
			deadline = clock_now() + SEND_TIME;
		else if (clock_now() > deadline)
			return;
		else
			back_off(round);
	}
}

static void take(struct service *service, const struct ibv_wc *wc)
{
	const uint8_t *bytes = service->buffers->slots[wc->wr_id].receive;
	struct message message;
	const bool sound = wc->byte_len >= GRH_SIZE &&
			   message_decode_datagram(&message, bytes + GRH_SIZE, wc->byte_len - GRH_SIZE) &&
			   message.receiver_service_qp == service->qp->qp_num;

	/* Post the buffer again first, since an answer may restart the QP, which posts every buffer. */
	post_receive(service, (uint32_t)wc->wr_id);
	if (sound)
		service->on_message(service, &message);
	else
		log_message(LOG_CONNECTIONS, "dropped a datagram of %u bytes from QP %#x", wc->byte_len, wc->src_qp);
}

void service_receive(struct service *service)
{
	struct ibv_wc wc;

	channel_rearm(service->channel, false);
	/*
	 * Take at most one queue's worth: later ones notify again, and the consumer's calls get the mutex in between.
	 */
	for (uint32_t i = 0; i < service->depth && ibv_poll_cq(service->receive_cq, 1, &wc) > 0; i++) {
		if (wc.status == IBV_WC_SUCCESS)
			take(service, &wc);
		else
			restart(service, wc.status);
	}
}

static void on_arrivals(struct watch *arrivals)
{
	service_receive(container_of(arrivals, struct service, arrivals));
}

static bool make_queues(struct service *service)
{
	struct ibv_context *context = service->device->context;
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_UD,
		.cap = { .max_send_wr = service->depth,
			 .max_recv_wr = service->depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 2 },
	};

	service->channel = ibv_create_comp_channel(context);
	if (!service->channel || !fd_adopt(&service->channel->fd))
		return false;
	service->receive_cq = attr.recv_cq = ibv_create_cq(context, (int)service->depth, NULL, service->channel, 0);
	if (!service->receive_cq || ibv_req_notify_cq(service->receive_cq, 0) != 0)
		return false;
	service->send_cq = attr.send_cq = ibv_create_cq(context, (int)service->depth, NULL, NULL, 0);
	service->qp = service->send_cq ? ibv_create_qp(service->pd, &attr) : NULL;
	return service->qp != NULL;
}

static void report_failure(struct task *failure)
{
	const struct device *device = container_of(failure, struct service, failure)->device;

	log_message(LOG_ERRORS, "%s: ucm's service QP has failed and cannot be restarted; open the adapter again",
		    device_name(device));
	ia_report_failure(device->ia, DAT_IA_CATASTROPHIC_ERROR);
}

static size_t buffers_size(const struct service *service)
{
	return sizeof(*service->buffers) + service->depth * sizeof(service->buffers->slots[0]);
}

DAT_RETURN service_open(struct service *service)
{
	const size_t size = buffers_size(service);
	void *buffers = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	service->backlog_timer.expired = on_backlog_timer;
	task_init(&service->failure, report_failure);
	if (buffers == MAP_FAILED)
		return out_of(DAT_RESOURCE_MEMORY);
	/* Before Linux 5.12, a write after a fork would move us to a copy that the device does not see. */
	madvise(buffers, size, MADV_DONTFORK);
	service->buffers = buffers;
	service->pd = ibv_alloc_pd(service->device->context);
	service->mr = service->pd ? ibv_reg_mr(service->pd, service->buffers, size, IBV_ACCESS_LOCAL_WRITE) : NULL;
	if (!service->mr || !make_queues(service) || !start(service))
		return device_failure(service->device, "making the service QP", DAT_RESOURCE_DEVICE, size);
	service->arrivals = (struct watch){ .fd = service->channel->fd, .ready = on_arrivals };
	return event_loop_watch(service->loop, &service->arrivals, EPOLLIN) ? DAT_SUCCESS : out_of(DAT_RESOURCE_MEMORY);
}

void service_stop(struct service *service)
{
	event_loop_unwatch(service->loop, &service->arrivals);
	event_loop_cancel_timer(service->loop, &service->backlog_timer);
	event_loop_cancel_task(service->loop, &service->failure);
	if (service->qp)
		ibv_destroy_qp(service->qp);
	service->qp = NULL;
	while (service->sends_in_flight)
		retire_oldest_send(service);
	while (service->backlog.oldest)
		backlog_drop_oldest(&service->backlog);
}

void service_destroy(struct service *service)
{
	if (service->send_cq)
		ibv_destroy_cq(service->send_cq);
	if (service->receive_cq)
		ibv_destroy_cq(service->receive_cq);
	if (service->channel)
		ibv_destroy_comp_channel(service->channel);
	if (service->mr)
		ibv_dereg_mr(service->mr);
	if (service->pd)
		ibv_dealloc_pd(service->pd);
	if (service->buffers)
		munmap(service->buffers, buffers_size(service));
}
