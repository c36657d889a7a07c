#include "test/providers/scm_ucm/rig/ud_socket.h"

#include "test/providers/scm_ucm/rig/fake_port.h"
#include "test/support/cleanup.h"
#include "test/support/clock.h"

enum {
	DEPTH = 64
};

struct datagram {
	struct ibv_grh header;
	uint8_t bytes[sizeof(((struct message *)0)->bytes)];
};

struct ud_socket {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *sent, *received;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	struct datagram outgoing, incoming[DEPTH];
};

static bool close_ud_socket(void *argument)
{
	const struct ud_socket *ud = argument;

	return !(ibv_destroy_qp(ud->qp) || ibv_destroy_ah(ud->ah) || ibv_destroy_cq(ud->sent) ||
		 ibv_destroy_cq(ud->received) || ibv_dereg_mr(ud->mr) || ibv_dealloc_pd(ud->pd) ||
		 ibv_close_device(ud->context));
}

static struct ibv_context *open_rxe0(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	require(devices != NULL);
	withdraw_port();
	for (struct ibv_device **device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), "rxe0") == 0)
			context = ibv_open_device(*device);
	ibv_free_device_list(devices);
	require(context != NULL);
	return context;
}

static void offer(struct ud_socket *ud, uint64_t index)
{
	struct ibv_sge segment = { (uintptr_t)&ud->incoming[index], sizeof(struct datagram), ud->mr->lkey };
	struct ibv_recv_wr request = { .wr_id = index, .sg_list = &segment, .num_sge = 1 }, *refused;

	require(ibv_post_recv(ud->qp, &request, &refused) == 0);
}

static void move(struct ibv_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = 1, .qkey = Q_KEY };

	require(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask) == 0);
}

struct ud_socket *open_ud_socket(void)
{
	struct ud_socket *ud = scratch(sizeof(*ud));

	ud->context = open_rxe0();
	ud->pd = ibv_alloc_pd(ud->context);
	ud->sent = ibv_create_cq(ud->context, 1, NULL, NULL, 0);
	ud->received = ibv_create_cq(ud->context, DEPTH, NULL, NULL, 0);
	require(ud->pd && ud->sent && ud->received);

	struct ibv_ah_attr path = loopback_path(ud->context);
	struct ibv_qp_init_attr shape = {
		.send_cq = ud->sent,
		.recv_cq = ud->received,
		.cap = { .max_send_wr = DEPTH, .max_recv_wr = DEPTH, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_UD,
		.sq_sig_all = 1,
	};

	ud->mr = ibv_reg_mr_iova2(ud->pd, ud, sizeof(*ud), (uintptr_t)ud, IBV_ACCESS_LOCAL_WRITE);
	ud->qp = ibv_create_qp(ud->pd, &shape);
	ud->ah = ibv_create_ah(ud->pd, &path);
	require(ud->mr && ud->qp && ud->ah);
	defer(STOP_ACTIVITY, close_ud_socket, ud);
	move(ud->qp, IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	move(ud->qp, IBV_QPS_RTR, 0);
	move(ud->qp, IBV_QPS_RTS, IBV_QP_SQ_PSN);
	for (uint64_t index = 0; index < DEPTH; index++)
		offer(ud, index);
	return ud;
}

uint32_t ud_socket_number(const struct ud_socket *ud)
{
	return ud->qp->qp_num;
}

static struct ibv_wc next_success(struct ibv_cq *cq)
{
	struct ibv_wc completion;

	assert_eventually(ibv_poll_cq(cq, 1, &completion) == 1);
	assert_int_equal(completion.status, IBV_WC_SUCCESS);
	return completion;
}

void ud_send(struct ud_socket *ud, uint32_t qp_number, const struct message *message)
{
	struct ibv_sge segment = { (uintptr_t)ud->outgoing.bytes, (uint32_t)message->size, ud->mr->lkey };
	struct ibv_send_wr *refused, request = {
		.sg_list = &segment,
		.num_sge = message->size != 0,
		.opcode = IBV_WR_SEND,
		.wr.ud = { ud->ah, qp_number, Q_KEY },
	};

	memcpy(ud->outgoing.bytes, message->bytes, message->size);
	require(ibv_post_send(ud->qp, &request, &refused) == 0);
	next_success(ud->sent);
}

struct message ud_receive(struct ud_socket *ud)
{
	const struct ibv_wc completion = next_success(ud->received);
	struct message message = { .size = completion.byte_len - sizeof(struct ibv_grh) };

	memcpy(message.bytes, ud->incoming[completion.wr_id].bytes, message.size);
	offer(ud, completion.wr_id);
	return message;
}
