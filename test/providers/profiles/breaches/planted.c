/* One breach of each rule, which the layer must catch; and beside it the nearest call that is allowed. */
#include <arpa/inet.h>
#include <errno.h>
#include <rdma/rdma_cma.h>

#include "test/providers/profiles/breaches/bare.h"
#include "test/support/child.h"
#include "test/support/guest/loopback.h"
#include "test/support/origin.h"

#define WRITE IBV_WR_RDMA_WRITE
#define READ IBV_WR_RDMA_READ

TEST(a_send_slot_is_free_only_once_a_completion_is_polled)
{
	struct bare *bare = open_connected("mlx5");

	for (uint64_t id = 1; id <= DEPTH; id++)
		assert_int_equal(try_request(bare, id, WRITE, 1, id == 2 ? IBV_SEND_SIGNALED : 0), 0);
	assert_refused(try_request(bare, 0, WRITE, 1, 0), ENOMEM, FULL_QUEUE);
	assert_int_equal(next_wc(bare).wr_id, 2);
	for (int i = 0; i < 2; i++)
		assert_int_equal(try_request(bare, 0, WRITE, 1, 0), 0);
	assert_refused(try_request(bare, 0, WRITE, 1, 0), ENOMEM, FULL_QUEUE);
}

TEST(a_receive_queue_holds_exactly_its_depth)
{
	struct bare *bare = open_connected("mlx4");
	struct ibv_srq *srq = try_srq(bare, DEPTH);

	for (int i = 0; i < DEPTH; i++)
		assert_true(try_receive(bare, NULL, 1) == 0 && try_receive(bare, srq, 1) == 0);
	assert_refused(try_receive(bare, NULL, 1), ENOMEM, FULL_QUEUE);
	assert_refused(try_receive(bare, srq, 1), -1, FULL_QUEUE);
}

TEST(too_many_segments_are_caught_with_the_drivers_code)
{
	struct bare *bare = open_connected("bnxt_re");

	assert_true(try_request(bare, 0, WRITE, 6, 0) == 0 && try_receive(bare, NULL, 6) == 0);
	assert_refused(try_request(bare, 0, WRITE, 7, 0), ENOMEM, TOO_MANY_SEGMENTS);
	assert_refused(try_receive(bare, NULL, 7), ENOMEM, TOO_MANY_SEGMENTS);
}

TEST(a_read_has_a_limit_of_its_own_even_where_the_driver_does_not_check_it)
{
	struct bare *bare = open_connected("mlx4");

	assert_int_equal(try_request(bare, 0, READ, 30, 0), 0);
	assert_breach(try_request(bare, 0, READ, 31, 0), TOO_MANY_TO_READ);
	assert_breach(try_request(open_connected("siw"), 0, READ, 2, 0), TOO_MANY_TO_READ);
	assert_refused(try_request(open_connected("cxgb4"), 0, READ, 2, 0), -EINVAL, TOO_MANY_TO_READ);
}

TEST(too_much_inline_data_is_caught)
{
	struct bare *bare = open_connected("mlx5");

	assert_int_equal(try_request(bare, 0, WRITE, 2, IBV_SEND_INLINE), 0);
	assert_refused(try_request(bare, 0, WRITE, 3, IBV_SEND_INLINE), ENOMEM, TOO_MUCH_INLINE);
}

TEST(a_post_before_its_state_is_caught)
{
	struct bare *bare = open_bare("mlx5");

	make_qp(bare, usual_qp(bare));
	assert_refused(try_receive(bare, NULL, 1), EINVAL, POST_TOO_EARLY);
	assert_true(move_to_init(bare) == 0 && try_receive(bare, NULL, 1) == 0);
	assert_refused(try_request(bare, 0, WRITE, 1, 0), EINVAL, POST_TOO_EARLY);
}

TEST(an_empty_segment_is_caught_in_the_queues_that_misread_it)
{
	struct bare *mlx4 = open_connected("mlx4");
	struct bare *mlx5 = open_connected("mlx5");

	mlx4->segments[1].length = mlx5->segments[1].length = 0;
	assert_breach(try_receive(mlx4, NULL, 2), EMPTY_RECEIVE_SEGMENT);
	assert_int_equal(try_receive(mlx5, NULL, 2), 0);
	assert_breach(try_receive(mlx5, try_srq(mlx5, DEPTH), 2), EMPTY_RECEIVE_SEGMENT);
}

TEST(an_empty_list_is_caught_where_the_driver_needs_a_segment)
{
	assert_breach(try_request(open_connected("erdma"), 0, READ, 0, 0), NO_SEGMENT);
	assert_refused(try_receive(open_connected("siw"), NULL, 0), -EINVAL, NO_SEGMENT);
	assert_int_equal(try_receive(open_connected("mlx5"), NULL, 0), 0);
}

TEST(a_fenced_read_is_caught_on_siw)
{
	assert_breach(try_request(open_connected("siw"), 0, READ, 1, IBV_SEND_FENCE), FENCED_READ);
	assert_int_equal(try_request(open_connected("cxgb4"), 0, READ, 1, IBV_SEND_FENCE), 0);
}

static int read_without_remote_write(struct bare *bare)
{
	const uintptr_t address = (uintptr_t)bare->mr->addr;

	bare->segments[0].lkey =
		ibv_reg_mr_iova2(bare->pd, bare->mr->addr, SEGMENT_SIZE, address, IBV_ACCESS_LOCAL_WRITE)->lkey;
	return try_request(bare, 0, READ, 1, 0);
}

TEST(a_reads_buffer_needs_remote_write_on_iwarp)
{
	assert_breach(read_without_remote_write(open_connected("cxgb4")), READ_WITHOUT_REMOTE_WRITE);
	assert_int_equal(read_without_remote_write(open_connected("mlx5")), 0);
}

TEST(an_operation_that_the_adapter_lacks_is_caught)
{
	assert_breach(try_request(open_connected("e810-roce"), 0, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0),
		      MISSING_OPERATION);
	assert_breach(try_request(open_connected("x722"), 0, IBV_WR_RDMA_WRITE_WITH_IMM, 1, 0), MISSING_OPERATION);
}

TEST(an_unbind_with_no_region_is_caught_on_mlx4)
{
	const struct bare *bare = open_connected("mlx4");
	struct ibv_mw *window = ibv_alloc_mw(bare->pd, IBV_MW_TYPE_1);

	assert_non_null(window);
	assert_breach(ibv_bind_mw(bare->qp, window, &(struct ibv_mw_bind){ 0 }), UNBIND_WITHOUT_REGION);
}

TEST(a_read_depth_above_the_adapters_is_caught)
{
	struct bare *bare = open_bare("mlx5");
	struct sockaddr_in own = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr(HOST_ADDRESS) };
	struct rdma_cm_id *id;

	make_qp(bare, usual_qp(bare));
	assert_int_equal(move_to_init(bare), 0);
	assert_refused(move_to_rtr(bare, 17), EINVAL, TOO_MANY_READS);
	assert_int_equal(move_to_rtr(bare, 16), 0);
	/* It has no route, so nothing is sent. */
	require(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0 && rdma_bind_addr(id, (struct sockaddr *)&own) == 0);
	assert_breach(rdma_connect(id, &(struct rdma_conn_param){ .initiator_depth = 17 }), TOO_MANY_READS);
	rdma_destroy_id(id);
}

TEST(a_change_of_state_that_would_do_nothing_is_caught)
{
	struct bare *bare = open_bare("x722");

	make_qp(bare, usual_qp(bare));
	assert_int_equal(move_to_init(bare), 0);
	assert_breach(move_to(bare, IBV_QPS_SQD), IGNORED_TRANSITION);
	assert_breach(move_to(open_connected("erdma"), IBV_QPS_RESET), IGNORED_TRANSITION);
}

TEST(an_overrun_cq_fails_for_good)
{
	struct bare *bare = open_bare("bnxt_re");
	struct ibv_wc wc;

	bare->cq = ibv_create_cq(bare->context, DEPTH - 1, NULL, NULL, 0);
	make_qp(bare, usual_qp(bare));
	connect_qp(bare);
	for (int i = 0; i < DEPTH; i++)
		assert_int_equal(try_request(bare, 0, WRITE, 1, IBV_SEND_SIGNALED), 0);
	assert_breach(assert_eventually(ibv_poll_cq(bare->cq, 0, &wc) < 0), CQ_OVERRUN);
	assert_refused(ibv_poll_cq(bare->cq, 1, &wc), -EOVERFLOW, CQ_OVERRUN);
}

TEST(any_resize_is_caught_on_bnxt_re)
{
	assert_breach(ibv_resize_cq(open_bare("bnxt_re")->cq, 100), UNSAFE_RESIZE);
}

CHILD_ROLE(commit_a_breach_and_assert_nothing)
{
	ibv_resize_cq(open_bare("bnxt_re")->cq, 100);
}

TEST(a_breach_fails_a_test_that_would_pass_and_is_named)
{
	const char *script = "out=$(\"$0\" --role commit_a_breach_and_assert_nothing cma 2>&1) && exit 1;"
			     "echo \"$out\" | grep -q '^FAIL on bnxt_re: a resize'";
	const char *arguments[] = { "/bin/sh", "-c", script, build_path("test/breaches"), NULL };

	expect_clean_exit(spawn_program((char *const *)arguments));
}
