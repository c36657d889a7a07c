/* What the layer does as a driver would, where that is no breach: limits, lacks, refusals and flushes. */
#include <errno.h>

#include "test/providers/profiles/breaches/bare.h"
#include "test/support/process.h"

#define WRITE IBV_WR_RDMA_WRITE

/* 0 if the QP was made. Otherwise errno, which is EDOM if the driver has left it alone. */
static int qp_error(const char *profile, enum ibv_qp_type type, struct ibv_qp_cap cap)
{
	struct bare *bare = open_bare(profile);
	struct ibv_qp_init_attr attr = usual_qp(bare);

	attr.qp_type = type;
	attr.cap = cap;
	errno = EDOM;
	bare->qp = ibv_create_qp(bare->pd, &attr);
	return bare->qp ? 0 : errno;
}

TEST(a_qp_beyond_the_limits_is_refused_in_the_drivers_way)
{
	assert_int_equal(qp_error("bnxt_re", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 6, 6, 96 }), 0);
	assert_int_equal(qp_error("bnxt_re", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 6, 6, 97 }), EDOM);
	assert_int_equal(qp_error("x722", IBV_QPT_RC, (struct ibv_qp_cap){ 895, 895, 3, 3, 48 }), 0);
	assert_int_equal(qp_error("x722", IBV_QPT_RC, (struct ibv_qp_cap){ 896, 1, 1, 1, 0 }), EINVAL);
	assert_int_equal(qp_error("x722", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 1, 4, 0 }), EINVAL);
	assert_int_equal(qp_error("mlx5", IBV_QPT_RC, (struct ibv_qp_cap){ 8192, 1, 4, 1, 0 }), 0);
	assert_int_equal(qp_error("mlx5", IBV_QPT_RC, (struct ibv_qp_cap){ 8193, 1, 4, 1, 0 }), EINVAL);
	assert_int_equal(qp_error("qedr-roce", IBV_QPT_UD, (struct ibv_qp_cap){ 1, 1, 1, 1, 0 }), EOPNOTSUPP);
}

TEST(the_attributes_about_windows_are_as_untrue_as_the_drivers)
{
	const struct bare *bnxt_re = open_bare("bnxt_re");
	const struct bare *mlx4 = open_bare("mlx4");

	assert_true(bnxt_re->attr.max_mw > 0 && (bnxt_re->attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW));
	assert_null(ibv_alloc_mw(bnxt_re->pd, IBV_MW_TYPE_1));
	assert_int_equal(mlx4->attr.max_mw, 0);
	assert_non_null(ibv_alloc_mw(mlx4->pd, IBV_MW_TYPE_2));
	assert_null(ibv_alloc_mw(open_bare("e810-roce")->pd, IBV_MW_TYPE_2));
}

TEST(a_cq_is_rounded_and_resized_in_the_drivers_way)
{
	struct ibv_cq *mlx5 = open_bare("mlx5")->cq, *hfi1 = open_bare("hfi1")->cq;

	assert_true(ibv_resize_cq(mlx5, 100) == 0 && mlx5->cqe == 127);
	assert_true(ibv_resize_cq(hfi1, 100) == 0 && hfi1->cqe == 100);
	assert_int_equal(ibv_resize_cq(open_bare("cxgb4")->cq, 100), EOPNOTSUPP);
}

static int modify_new_srq(const char *profile, struct ibv_srq_attr attr, int field)
{
	return ibv_modify_srq(try_srq(open_bare(profile), DEPTH), &attr, field);
}

TEST(a_shared_queue_has_the_drivers_limits)
{
	const struct bare *bnxt_re = open_bare("bnxt_re");

	assert_null(try_srq(bnxt_re, (uint32_t)bnxt_re->attr.max_srq_wr));
	assert_null(try_srq(open_bare("erdma"), 1));
	assert_int_equal(modify_new_srq("hfi1", (struct ibv_srq_attr){ .max_wr = 100 }, IBV_SRQ_MAX_WR), 0);
	assert_int_equal(modify_new_srq("mlx5", (struct ibv_srq_attr){ .max_wr = 100 }, IBV_SRQ_MAX_WR), EINVAL);
	assert_int_equal(modify_new_srq("mlx5", (struct ibv_srq_attr){ .srq_limit = DEPTH }, IBV_SRQ_LIMIT), 0);
	assert_int_equal(modify_new_srq("qedr-roce", (struct ibv_srq_attr){ .srq_limit = DEPTH }, IBV_SRQ_LIMIT),
			 EINVAL);
}

TEST(the_undefined_fields_of_a_completion_are_scrambled)
{
	struct bare *bare = open_connected("mlx5");

	assert_int_equal(try_request(bare, 1, WRITE, 1, IBV_SEND_SIGNALED), 0);
	assert_int_equal(next_wc(bare).byte_len, 0xa5a5a5a5);
	assert_true(try_receive(bare, NULL, 1) == 0 && move_to(bare, IBV_QPS_ERR) == 0);

	const struct ibv_wc wc = next_wc(bare);

	assert_true(wc.status == IBV_WC_WR_FLUSH_ERR && wc.wr_id == 0 && wc.qp_num == bare->qp->qp_num);
	assert_true(wc.opcode == 0xa5a5a5a5 && wc.wc_flags == 0xa5a5a5a5);
}

static enum ibv_wc_status write_inline_with_a_wrong_key(const char *profile)
{
	struct bare *bare = open_connected(profile);

	bare->segments[0].lkey ^= 1;
	assert_int_equal(try_request(bare, 0, WRITE, 1, IBV_SEND_SIGNALED | IBV_SEND_INLINE), 0);
	return next_wc(bare).status;
}

TEST(hfi1_needs_the_key_of_an_inline_request)
{
	assert_int_not_equal(write_inline_with_a_wrong_key("hfi1"), IBV_WC_SUCCESS);
	assert_int_equal(write_inline_with_a_wrong_key("mlx5"), IBV_WC_SUCCESS);
}

TEST(a_library_that_flushes_by_itself_gives_back_what_has_finished)
{
	struct bare *bare = open_connected("bnxt_re");
	struct ibv_wc wc;

	assert_true(try_receive(bare, NULL, 1) == 0 && try_request(bare, 1, IBV_WR_SEND, 1, 0) == 0);
	assert_int_equal(next_wc(bare).opcode, IBV_WC_RECV);
	assert_int_equal(move_to(bare, IBV_QPS_ERR), 0);
	assert_int_equal(ibv_poll_cq(bare->cq, 1, &wc), 1);
	assert_true(wc.wr_id == 1 && wc.status == IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(ibv_poll_cq(bare->cq, 1, &wc), 0);
}

static int completions_after_a_reset(const char *profile)
{
	struct bare *bare = open_bare(profile);
	struct ibv_wc wc;

	bare->cq = ibv_create_cq(bare->context, DEPTH, NULL, ibv_create_comp_channel(bare->context), 0);
	require(ibv_req_notify_cq(bare->cq, false) == 0);
	make_qp(bare, usual_qp(bare));
	connect_qp(bare);
	assert_int_equal(try_request(bare, 1, WRITE, 1, IBV_SEND_SIGNALED), 0);
	assert_eventually(is_readable(bare->cq->channel->fd));
	assert_int_equal(move_to(bare, IBV_QPS_RESET), 0);
	return ibv_poll_cq(bare->cq, 1, &wc);
}

TEST(a_reset_removes_completions_only_on_mlx4_and_mlx5)
{
	assert_int_equal(completions_after_a_reset("mlx5"), 0);
	assert_int_equal(completions_after_a_reset("hfi1"), 1);
}

TEST(a_reset_does_what_the_drivers_does)
{
	const struct bare *irdma = open_connected("e810-roce");
	const struct bare *qedr = open_connected("qedr-roce");

	assert_true(move_to(irdma, IBV_QPS_RESET) == 0 && move_to_init(irdma) == EINVAL);
	assert_true(move_to(qedr, IBV_QPS_RESET) == -EINVAL && move_to_init(qedr) == 0);
	assert_int_equal(move_to(open_connected("cxgb4"), IBV_QPS_RESET), EINVAL);
}

TEST(a_stopped_qp_refuses_posts_on_cxgb4_and_erdma)
{
	struct bare *cxgb4 = open_connected("cxgb4");
	struct bare *erdma = open_connected("erdma");

	/* The real call, as when the kernel stops it. */
	require(VERBS(ibv_modify_qp)(cxgb4->qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE) == 0);
	assert_int_equal(try_receive(cxgb4, NULL, 1), -EINVAL);
	assert_int_equal(move_to(erdma, IBV_QPS_ERR), 0);
	assert_int_equal(try_request(erdma, 0, WRITE, 1, 0), -EIO);
}
