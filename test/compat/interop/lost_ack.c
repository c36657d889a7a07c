/*
 * Shows on bare verbs that Soft-RoCE may never acknowledge a message whose receiver stops its QP as soon as it has the
 * completion. It counts that, and as a control the same with a receiver that waits for the sender's completion.
 *
 *   lost_ack ROUNDS
 *
 * It fails if the control loses an acknowledgement.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	PORT = 1,
	/* 67 ms. The sender gives up after seven tries. */
	ACK_TIMER = 14,
	/* Our providers wait this long for an acknowledgement after the peer's disconnect. */
	LATE_MS = 50,
};

#define must(condition) ((condition) ? (void)0 : err(EXIT_FAILURE, "%s", #condition))

struct end {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	bool stops_at_once;
	long completed_at_ms;
};

struct counts {
	unsigned long lost, late;
};

static struct end open_end(struct ibv_pd *pd)
{
	struct end end = { .channel = ibv_create_comp_channel(pd->context) };

	must(end.channel);
	end.cq = ibv_create_cq(pd->context, 2, NULL, end.channel, 0);
	must(end.cq && ibv_req_notify_cq(end.cq, 0) == 0);
	end.qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){ .qp_type = IBV_QPT_RC,
							       .send_cq = end.cq,
							       .recv_cq = end.cq,
							       .cap = { .max_send_wr = 1, .max_recv_wr = 1 } });
	must(end.qp);
	return end;
}

static void close_end(const struct end *end)
{
	must(ibv_destroy_qp(end->qp) == 0 && ibv_destroy_cq(end->cq) == 0);
	must(ibv_destroy_comp_channel(end->channel) == 0);
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = PORT,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.ah_attr = { .is_global = true, .port_num = PORT, .grh = { .sgid_index = 1, .hop_limit = 1 } },
		.timeout = ACK_TIMER,
		.retry_cnt = 6,
	};

	must(ibv_query_gid(qp->context, PORT, attr.ah_attr.grh.sgid_index, &attr.ah_attr.grh.dgid) == 0);
	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS) == 0);
	attr.qp_state = IBV_QPS_RTR;
	must(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) == 0);
	attr.qp_state = IBV_QPS_RTS;
	must(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				   IBV_QP_MAX_QP_RD_ATOMIC) == 0);
}

static enum ibv_wc_status await_completion(struct end *end)
{
	struct ibv_cq *cq;
	void *context;
	struct ibv_wc completion;
	struct timespec time;

	must(ibv_get_cq_event(end->channel, &cq, &context) == 0);
	ibv_ack_cq_events(cq, 1);
	must(ibv_poll_cq(cq, 1, &completion) == 1);
	clock_gettime(CLOCK_MONOTONIC, &time);
	end->completed_at_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
	return completion.status;
}

static void *receive(void *argument)
{
	struct end *end = argument;

	must(await_completion(end) == IBV_WC_SUCCESS);
	if (end->stops_at_once)
		must(ibv_modify_qp(end->qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE) == 0);
	return NULL;
}

/* The message has arrived in any case. */
static void send_one(struct ibv_pd *pd, bool stops_at_once, struct counts *counts)
{
	struct end sender = open_end(pd), receiver = open_end(pd);
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED }, *refused_send;
	struct ibv_recv_wr *refused_receive;
	pthread_t thread;

	receiver.stops_at_once = stops_at_once;
	connect_qp(sender.qp, receiver.qp);
	connect_qp(receiver.qp, sender.qp);
	must(ibv_post_recv(receiver.qp, &(struct ibv_recv_wr){ 0 }, &refused_receive) == 0);
	must(pthread_create(&thread, NULL, receive, &receiver) == 0);
	must(ibv_post_send(sender.qp, &send, &refused_send) == 0);

	const enum ibv_wc_status status = await_completion(&sender);

	must(pthread_join(thread, NULL) == 0);
	close_end(&sender);
	close_end(&receiver);
	counts->lost += status != IBV_WC_SUCCESS;
	counts->late += status == IBV_WC_SUCCESS && sender.completed_at_ms > receiver.completed_at_ms + LATE_MS;
}

int main(int argc, char **argv)
{
	const unsigned long rounds = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	struct counts stopping = { 0 }, waiting = { 0 };

	if (rounds == 0)
		errx(2, "usage: lost_ack ROUNDS");

	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;

	must(pd);
	for (unsigned long round = 0; round < rounds; round++) {
		send_one(pd, true, &stopping);
		send_one(pd, false, &waiting);
	}
	printf("The receiver stops at once: of %lu acknowledgements %lu were lost, and %lu late.\n", rounds,
	       stopping.lost, stopping.late);
	printf("The receiver waits:         of %lu acknowledgements %lu were lost, and %lu late.\n", rounds,
	       waiting.lost, waiting.late);
	must(ibv_dealloc_pd(pd) == 0 && ibv_close_device(context) == 0);
	ibv_free_device_list(devices);
	return waiting.lost ? EXIT_FAILURE : EXIT_SUCCESS;
}
