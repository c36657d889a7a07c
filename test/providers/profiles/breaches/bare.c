#include "test/providers/profiles/breaches/bare.h"

#include "test/support/guest/loopback.h"

#define ALL_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

/* The kernel frees the rest with the context. */
static bool close_bare(void *argument)
{
	const struct bare *bare = argument;

	return (!bare->qp || ibv_destroy_qp(bare->qp) == 0) && ibv_close_device(bare->context) == 0;
}

struct bare *open_bare(const char *profile)
{
	const size_t size = (size_t)MOST_SEGMENTS * SEGMENT_SIZE;
	struct bare *bare = scratch(sizeof(*bare));
	struct ibv_device **devices = ibv_get_device_list(NULL);

	fake_verbs()->profile = profile_named(profile);
	require(fake_verbs()->profile && devices);
	for (struct ibv_device **device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), "rxe0") == 0)
			bare->context = ibv_open_device(*device);
	ibv_free_device_list(devices);
	require(bare->context && ibv_query_device(bare->context, &bare->attr) == 0);
	defer(CLOSE_ADAPTERS, close_bare, bare);
	bare->pd = ibv_alloc_pd(bare->context);
	bare->cq = ibv_create_cq(bare->context, 4 * DEPTH, NULL, NULL, 0);
	require(bare->pd && bare->cq);
	bare->mr = ibv_reg_mr(bare->pd, scratch(size), size, ALL_ACCESS);
	require(bare->mr != NULL);
	for (size_t i = 0; i < MOST_SEGMENTS; i++)
		bare->segments[i] =
			(struct ibv_sge){ (uintptr_t)bare->mr->addr + i * SEGMENT_SIZE, SEGMENT_SIZE, bare->mr->lkey };
	return bare;
}

struct ibv_qp_init_attr usual_qp(const struct bare *bare)
{
	const uint32_t segments = (uint32_t)bare->attr.max_sge;

	return (struct ibv_qp_init_attr){ .qp_type = IBV_QPT_RC,
					  .send_cq = bare->cq,
					  .recv_cq = bare->cq,
					  .cap = { DEPTH, DEPTH, segments, segments, INLINE_SIZE } };
}

void make_qp(struct bare *bare, struct ibv_qp_init_attr attr)
{
	bare->qp = ibv_create_qp(bare->pd, &attr);
	require(bare->qp != NULL);
}

int move_to(const struct bare *bare, enum ibv_qp_state state)
{
	return ibv_modify_qp(bare->qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE);
}

int move_to_init(const struct bare *bare)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ALL_ACCESS };

	return ibv_modify_qp(bare->qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
}

int move_to_rtr(const struct bare *bare, uint8_t reads_in)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR,
				    .ah_attr = loopback_path(bare->context),
				    .path_mtu = IBV_MTU_1024,
				    .dest_qp_num = bare->qp->qp_num,
				    .max_dest_rd_atomic = reads_in,
				    .min_rnr_timer = 12 };

	return ibv_modify_qp(bare->qp, &attr,
			     IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
}

void connect_qp(const struct bare *bare)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS, .timeout = 20, .retry_cnt = 6, .rnr_retry = 7, .max_rd_atomic = 1
	};

	require(move_to_init(bare) == 0 && move_to_rtr(bare, 1) == 0);
	require(ibv_modify_qp(bare->qp, &attr,
			      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				      IBV_QP_MAX_QP_RD_ATOMIC) == 0);
}

struct bare *open_connected(const char *profile)
{
	struct bare *bare = open_bare(profile);

	make_qp(bare, usual_qp(bare));
	connect_qp(bare);
	return bare;
}

struct ibv_srq *try_srq(const struct bare *bare, uint32_t depth)
{
	return ibv_create_srq(bare->pd, &(struct ibv_srq_init_attr){ .attr = { .max_wr = depth, .max_sge = 2 } });
}

int try_request(struct bare *bare, uint64_t id, enum ibv_wr_opcode opcode, int segments, unsigned int flags)
{
	struct ibv_send_wr wr = { .wr_id = id,
				  .sg_list = bare->segments,
				  .num_sge = segments,
				  .opcode = opcode,
				  .send_flags = flags,
				  .wr.rdma = { (uintptr_t)bare->mr->addr, bare->mr->rkey } };
	struct ibv_send_wr *refused;

	return ibv_post_send(bare->qp, &wr, &refused);
}

int try_receive(struct bare *bare, struct ibv_srq *srq, int segments)
{
	struct ibv_recv_wr wr = { .sg_list = bare->segments, .num_sge = segments };
	struct ibv_recv_wr *refused;

	return srq ? ibv_post_srq_recv(srq, &wr, &refused) : ibv_post_recv(bare->qp, &wr, &refused);
}

struct ibv_wc next_wc(const struct bare *bare)
{
	struct ibv_wc wc;

	assert_eventually(ibv_poll_cq(bare->cq, 1, &wc) == 1);
	return wc;
}
