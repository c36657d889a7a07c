/* Handles: their types and contexts, and every call's answer to a bad one. */
#include "test/support/srq.h"
#include "test/support/suite.h"
#include "test/support/window.h"

enum {
	KINDS = 11
};

struct handles {
	struct {
		DAT_HANDLE_TYPE type;
		DAT_HANDLE handle;
	} of[KINDS];
};

static DAT_RSP_HANDLE create_reservation(const struct side *side)
{
	struct side *reserved = sibling_of(side);
	DAT_RSP_HANDLE rsp;

	start_listening(reserved);
	assert_ok(dat_psp_free(reserved->psp));
	assert_ok(dat_rsp_create(side->ia, reserved->qualifier, reserved->ep, side->cr_evd, &rsp));
	return rsp;
}

/* One live handle of each kind, all of the server's adapter. */
static struct handles one_of_each(const struct side *client, const struct side *server)
{
	return (struct handles){ {
		{ DAT_HANDLE_TYPE_IA, server->ia },
		{ DAT_HANDLE_TYPE_PZ, server->pz },
		{ DAT_HANDLE_TYPE_LMR, server->buffer.lmr },
		{ DAT_HANDLE_TYPE_EVD, server->recv_evd },
		{ DAT_HANDLE_TYPE_CNO, create_cno(server) },
		{ DAT_HANDLE_TYPE_EP, server->ep },
		{ DAT_HANDLE_TYPE_PSP, server->psp },
		{ DAT_HANDLE_TYPE_RSP, create_reservation(server) },
		{ DAT_HANDLE_TYPE_SRQ, create_srq(server, 4) },
		{ DAT_HANDLE_TYPE_RMR, create_window(server, DAT_RMR_SCOPE_PZ) },
		{ DAT_HANDLE_TYPE_CR, request_connection(client, server) },
	} };
}

/* Every output of the calls below, so that one look shows that none was written. */
static struct {
	DAT_HANDLE handle;
	DAT_CONN_QUAL qualifier;
	DAT_COUNT count;
	DAT_FD descriptor;
	DAT_EVENT event;
	DAT_IA_ATTR ia;
	DAT_PZ_PARAM pz;
	DAT_LMR_PARAM lmr;
	DAT_EVD_PARAM evd;
	DAT_CNO_PARAM cno;
	DAT_EP_PARAM ep;
	DAT_PSP_PARAM psp;
	DAT_RSP_PARAM rsp;
	DAT_CSP_PARAM csp;
	DAT_SRQ_PARAM srq;
	DAT_RMR_PARAM rmr;
	DAT_RMR_CONTEXT key;
	DAT_CR_PARAM cr;
	DAT_EP_STATE state;
	DAT_BOOLEAN idle;
	DAT_HANDLE_TYPE type;
	DAT_CONTEXT context;
} out;

static void refused_as_ia(DAT_HANDLE bad, const struct side *side)
{
	assert_bad_handle(dat_ia_query(bad, &out.handle, DAT_IA_FIELD_ALL, &out.ia, 0, NULL), IA);
	assert_bad_handle(dat_pz_create(bad, &out.handle), IA);
	assert_bad_handle(try_register(bad, side->pz, side->buffer.bytes, SLOT_SIZE, &out.handle), IA);
	assert_bad_handle(dat_evd_create(bad, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &out.handle), IA);
	assert_bad_handle(dat_cno_create(bad, DAT_OS_WAIT_PROXY_AGENT_NULL, &out.handle), IA);
	assert_bad_handle(dat_cno_fd_create(bad, &out.descriptor, &out.handle), IA);
	assert_bad_handle(dat_ep_create(bad, side->pz, NULL, NULL, NULL, NULL, &out.handle), IA);
	assert_bad_handle(dat_psp_create(bad, 45248, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &out.handle), IA);
	assert_bad_handle(dat_psp_create_any(bad, &out.qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &out.handle),
			  IA);
	assert_bad_handle(dat_rsp_create(bad, 45248, side->ep, side->cr_evd, &out.handle), IA);
	assert_bad_handle(dat_csp_create(bad, &(DAT_COMM){ AF_INET, SOCK_STREAM, 0 }, address_of(side), side->cr_evd,
					 &out.handle),
			  IA);
	assert_bad_handle(dat_srq_create(bad, side->pz, &(DAT_SRQ_ATTR){ 4, 1, 0 }, &out.handle), IA);
	assert_bad_handle(dat_ep_create_with_srq(bad, side->pz, NULL, NULL, NULL, NULL, NULL, &out.handle), IA);
	assert_bad_handle(dat_lmr_sync_rdma_read(bad, NULL, 0), IA);
	assert_bad_handle(dat_lmr_sync_rdma_write(bad, NULL, 0), IA);
	assert_bad_handle(dat_ia_close(bad, DAT_CLOSE_ABRUPT_FLAG), IA);
}

static void refused_as_evd(DAT_HANDLE bad)
{
	assert_bad_handle(dat_evd_query(bad, DAT_EVD_FIELD_ALL, &out.evd), EVD_REQUEST);
	assert_bad_handle(dat_evd_dequeue(bad, &out.event), EVD_REQUEST);
	assert_bad_handle(dat_evd_wait(bad, 0, 1, &out.event, &out.count), EVD_REQUEST);
	assert_bad_handle(post_software_event(bad, 1), EVD_REQUEST);
	assert_bad_handle(dat_evd_resize(bad, 8), EVD_REQUEST);
	assert_bad_handle(dat_evd_modify_cno(bad, DAT_HANDLE_NULL), EVD_REQUEST);
	assert_bad_handle(dat_evd_enable(bad), EVD_REQUEST);
	assert_bad_handle(dat_evd_disable(bad), EVD_REQUEST);
	assert_bad_handle(dat_evd_set_unwaitable(bad), EVD_REQUEST);
	assert_bad_handle(dat_evd_clear_unwaitable(bad), EVD_REQUEST);
	assert_bad_handle(dat_evd_free(bad), EVD_REQUEST);
}

static void refused_as_ep(DAT_HANDLE bad, const struct side *side)
{
	const DAT_EP_PARAM param = { .ep_attr = ep_attributes(4) };
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, 8);
	DAT_RMR_TRIPLET remote = remote_segment(&side->buffer, 0, 8);
	struct side broken = *side;

	broken.ep = bad;
	assert_bad_handle(dat_ep_query(bad, DAT_EP_FIELD_ALL, &out.ep), EP);
	assert_bad_handle(dat_ep_get_status(bad, &out.state, &out.idle, &out.idle), EP);
	assert_bad_handle(dat_ep_modify(bad, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param), EP);
	assert_bad_handle(try_connect_to(bad, address_of(side), 45248, TEST_TIMEOUT), EP);
	assert_bad_handle(dat_ep_dup_connect(bad, side->ep, TEST_TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT), EP);
	assert_bad_handle(dat_ep_disconnect(bad, DAT_CLOSE_ABRUPT_FLAG), EP);
	assert_bad_handle(post_receive(&broken, 0), EP);
	assert_bad_handle(post_send(&broken, 0, NO_FLAGS), EP);
	assert_bad_handle(post_write(&broken, side, 0, NO_FLAGS), EP);
	assert_bad_handle(post_read(&broken, side, 0, NO_FLAGS), EP);
	assert_error_type(dat_ib_post_rdma_write_immed(bad, 1, &local, cookie_of(0), &remote, 1, NO_FLAGS),
			  DAT_INVALID_HANDLE);
	assert_error_type(dat_ib_post_fetch_and_add(bad, 1, &local, cookie_of(0), &remote, NO_FLAGS),
			  DAT_INVALID_HANDLE);
	assert_error_type(dat_ib_post_cmp_and_swap(bad, 1, 2, &local, cookie_of(0), &remote, NO_FLAGS),
			  DAT_INVALID_HANDLE);
	assert_bad_handle(dat_ep_post_send_with_invalidate(bad, 1, &local, cookie_of(0), NO_FLAGS, DAT_TRUE, 1), EP);
	assert_bad_handle(dat_ep_post_rdma_read_to_rmr(bad, &remote, cookie_of(0), &remote, NO_FLAGS), EP);
	assert_bad_handle(dat_ep_common_connect(bad, address_of(side), TEST_TIMEOUT, 0, NULL), EP);
	assert_bad_handle(dat_ep_recv_query(bad, &out.count, &out.count), EP);
	assert_bad_handle(dat_ep_set_watermark(bad, 1, 2), EP);
	assert_bad_handle(dat_ep_reset(bad), EP);
	assert_bad_handle(dat_ep_free(bad), EP);
}

/* Gives the handle to every call that takes this type first. The other arguments are good, and the side's. */
static void assert_refused_as(DAT_HANDLE_TYPE type, DAT_HANDLE bad, const struct side *side)
{
	prefill(out);
	switch (type) {
	case DAT_HANDLE_TYPE_IA:
		refused_as_ia(bad, side);
		break;
	case DAT_HANDLE_TYPE_EVD:
		refused_as_evd(bad);
		break;
	case DAT_HANDLE_TYPE_EP:
		refused_as_ep(bad, side);
		break;
	case DAT_HANDLE_TYPE_PZ:
		assert_bad_handle(dat_pz_query(bad, DAT_PZ_FIELD_ALL, &out.pz), PZ);
		assert_bad_handle(dat_rmr_create(bad, &out.handle), PZ);
		assert_bad_handle(dat_rmr_create_for_ep(bad, &out.handle), PZ);
		assert_bad_handle(dat_pz_free(bad), PZ);
		break;
	case DAT_HANDLE_TYPE_LMR:
		assert_bad_handle(dat_lmr_query(bad, DAT_LMR_FIELD_ALL, &out.lmr), LMR);
		assert_bad_handle(dat_lmr_free(bad), LMR);
		break;
	case DAT_HANDLE_TYPE_CNO:
		assert_bad_handle(dat_cno_query(bad, DAT_CNO_FIELD_ALL, &out.cno), CNO);
		assert_bad_handle(dat_cno_modify_agent(bad, DAT_OS_WAIT_PROXY_AGENT_NULL), CNO);
		assert_bad_handle(dat_cno_wait(bad, 0, &out.handle), CNO);
		assert_bad_handle(dat_cno_trigger(bad, &out.handle), CNO);
		assert_bad_handle(dat_cno_free(bad), CNO);
		break;
	case DAT_HANDLE_TYPE_PSP:
		assert_bad_handle(dat_psp_query(bad, DAT_PSP_FIELD_ALL, &out.psp), PSP);
		assert_bad_handle(dat_psp_free(bad), PSP);
		break;
	case DAT_HANDLE_TYPE_RSP:
		assert_bad_handle(dat_rsp_query(bad, DAT_RSP_FIELD_ALL, &out.rsp), RSP);
		assert_bad_handle(dat_rsp_free(bad), RSP);
		break;
	case DAT_HANDLE_TYPE_SRQ:
		assert_bad_handle(dat_srq_query(bad, DAT_SRQ_FIELD_ALL, &out.srq), SRQ);
		assert_bad_handle(post_shared_receive(side, bad, 0), SRQ);
		assert_bad_handle(dat_srq_resize(bad, 8), SRQ);
		assert_bad_handle(dat_srq_set_lw(bad, 1), SRQ);
		assert_bad_handle(dat_srq_free(bad), SRQ);
		break;
	case DAT_HANDLE_TYPE_RMR:
		assert_bad_handle(dat_rmr_query(bad, DAT_RMR_FIELD_ALL, &out.rmr), RMR);
		assert_bad_handle(try_bind(side, bad, local_slot(side, 0), REMOTE_RIGHTS, &out.key), RMR);
		assert_bad_handle(dat_rmr_free(bad), RMR);
		break;
	case DAT_HANDLE_TYPE_CR:
		assert_bad_handle(dat_cr_handoff(bad, side->qualifier), CR);
		assert_bad_handle(dat_cr_query(bad, DAT_CR_FIELD_ALL, &out.cr), CR);
		assert_bad_handle(dat_cr_accept(bad, side->ep, 0, NULL), CR);
		assert_bad_handle(dat_cr_reject(bad, 0, NULL), CR);
		break;
	default:
		fail_at(HERE, "no calls are listed for handle type %d", (int)type);
	}
	/* Not every provider has common service points, so no handle here is one. */
	assert_bad_handle(dat_csp_query(bad, DAT_CSP_FIELD_ALL, &out.csp), CSP);
	assert_bad_handle(dat_csp_free(bad), CSP);
	assert_untouched(out);
}

static void assert_refused_as_any(DAT_HANDLE bad)
{
	prefill(out);
	assert_error_type(dat_get_handle_type(bad, &out.type), DAT_INVALID_HANDLE);
	assert_error_type(dat_get_consumer_context(bad, &out.context), DAT_INVALID_HANDLE);
	assert_error_type(dat_set_consumer_context(bad, cookie_of(1)), DAT_INVALID_HANDLE);
	assert_untouched(out);
}

static const DAT_HANDLE no_handles[] = { DAT_HANDLE_NULL, (DAT_HANDLE)0x7777, (DAT_HANDLE)0xffff };

PAIR_TEST(null_and_small_numbers_are_refused_by_every_call)
{
	const struct handles live = one_of_each(client, server);

	for (size_t i = 0; i < COUNT_OF(no_handles); i++) {
		assert_refused_as_any(no_handles[i]);
		for (size_t kind = 0; kind < KINDS; kind++)
			assert_refused_as(live.of[kind].type, no_handles[i], server);
	}
}

PAIR_TEST(a_handle_of_another_type_is_refused_and_unharmed)
{
	const struct handles live = one_of_each(client, server);

	for (size_t kind = 0; kind < KINDS; kind++)
		for (size_t other = 0; other < KINDS; other++)
			if (other != kind)
				assert_refused_as(live.of[kind].type, live.of[other].handle, server);
	establish(client, server, live.of[KINDS - 1].handle);
	assert_connection_works(client, server);
}

PAIR_TEST(a_closed_adapters_handles_are_refused_though_new_objects_were_made)
{
	const struct handles stale = one_of_each(client, server);

	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));

	const struct side *fresh = open_listening_side();

	one_of_each(sibling_of(client), fresh);
	for (size_t kind = 0; kind < KINDS; kind++) {
		assert_refused_as(stale.of[kind].type, stale.of[kind].handle, fresh);
		assert_refused_as_any(stale.of[kind].handle);
	}
}

PAIR_TEST(a_freed_handle_is_refused)
{
	DAT_CR_HANDLE rejected = request_connection(sibling_of(client), server);
	DAT_CR_HANDLE accepted = request_connection(client, server);
	DAT_CNO_HANDLE cno = create_cno(server);

	assert_ok(dat_cr_reject(rejected, 0, NULL));
	assert_refused_as(DAT_HANDLE_TYPE_CR, rejected, server);
	assert_ok(dat_cr_accept(accepted, server->ep, 0, NULL));
	assert_refused_as(DAT_HANDLE_TYPE_CR, accepted, server);
	assert_ok(dat_ep_free(server->ep));
	assert_refused_as(DAT_HANDLE_TYPE_EP, server->ep, client);
	assert_ok(dat_psp_free(server->psp));
	assert_refused_as(DAT_HANDLE_TYPE_PSP, server->psp, client);
	assert_ok(dat_cno_free(cno));
	assert_refused_as(DAT_HANDLE_TYPE_CNO, cno, client);
	assert_ok(dat_evd_free(server->recv_evd));
	assert_refused_as(DAT_HANDLE_TYPE_EVD, server->recv_evd, client);
	assert_ok(dat_lmr_free(server->buffer.lmr));
	assert_refused_as(DAT_HANDLE_TYPE_LMR, server->buffer.lmr, client);
	assert_ok(dat_pz_free(server->pz));
	assert_refused_as(DAT_HANDLE_TYPE_PZ, server->pz, client);
}

/* Gives each of the bad side's handles, in place of the good side's, to the calls that take it later. */
static void assert_refused_as_arguments(const struct side *good, const struct side *bad, DAT_CNO_HANDLE bad_cno,
					DAT_CR_HANDLE cr)
{
	DAT_IA_HANDLE ia = good->ia;

	prefill(out);
	assert_bad_handle(try_register(ia, bad->pz, good->buffer.bytes, SLOT_SIZE, &out.handle), PZ);
	assert_bad_handle(dat_ep_create(ia, bad->pz, NULL, NULL, NULL, NULL, &out.handle), PZ);
	assert_bad_handle(dat_ep_create(ia, good->pz, bad->recv_evd, NULL, NULL, NULL, &out.handle), EVD_RECV);
	assert_bad_handle(dat_ep_create(ia, good->pz, NULL, bad->request_evd, NULL, NULL, &out.handle), EVD_REQUEST);
	assert_bad_handle(dat_ep_create(ia, good->pz, NULL, NULL, bad->connect_evd, NULL, &out.handle), EVD_CONN);
	assert_bad_handle(dat_psp_create(ia, 45248, bad->cr_evd, DAT_PSP_CONSUMER_FLAG, &out.handle), EVD_CR);
	assert_bad_handle(dat_psp_create_any(ia, &out.qualifier, bad->cr_evd, DAT_PSP_CONSUMER_FLAG, &out.handle),
			  EVD_CR);
	assert_bad_handle(dat_evd_create(ia, 8, bad_cno, DAT_EVD_DTO_FLAG, &out.handle), CNO);
	assert_bad_handle(dat_evd_modify_cno(good->recv_evd, bad_cno), CNO);
	assert_bad_handle(dat_cr_accept(cr, bad->ep, 0, NULL), EP);
	assert_bad_handle(dat_ep_dup_connect(good->ep, bad->ep, TEST_TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT), EP);
	assert_untouched(out);
}

static void assert_refused_in_any_position(const struct side *good, DAT_HANDLE bad, DAT_CR_HANDLE cr)
{
	const struct side all_bad = {
		.pz = bad, .cr_evd = bad, .connect_evd = bad, .recv_evd = bad, .request_evd = bad, .ep = bad
	};

	assert_refused_as_arguments(good, &all_bad, bad, cr);
}

PAIR_TEST(later_arguments_refuse_numbers_and_other_types)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_refused_in_any_position(server, (DAT_HANDLE)0x7777, cr);
	assert_refused_in_any_position(server, server->ia, cr);
	assert_refused_in_any_position(server, server->buffer.lmr, cr);
	establish(client, server, cr);
}

PAIR_TEST(later_arguments_refuse_another_adapters_handles_live_or_freed)
{
	const struct side *other = open_side();
	DAT_CNO_HANDLE other_cno = create_cno(other);
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_refused_as_arguments(server, other, other_cno, cr);
	assert_ok(close_adapter(other->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_refused_as_arguments(server, other, other_cno, cr);
	establish(client, server, cr);
}

PAIR_TEST(every_handle_tells_its_type)
{
	const struct handles live = one_of_each(client, server);

	for (size_t kind = 0; kind < KINDS; kind++) {
		prefill(out);
		assert_ok(dat_get_handle_type(live.of[kind].handle, &out.type));
		assert_int_equal(out.type, live.of[kind].type);
		assert_bad_argument(dat_get_handle_type(live.of[kind].handle, NULL), 2);
	}
}

PAIR_TEST(every_handle_keeps_its_own_consumer_context)
{
	const uint64_t base = UINT64_C(0xfedcba9876543210);
	const struct handles live = one_of_each(client, server);

	for (size_t kind = 0; kind < KINDS; kind++) {
		prefill(out);
		assert_ok(dat_get_consumer_context(live.of[kind].handle, &out.context));
		assert_int_equal(out.context.as_64, 0);
		assert_ok(dat_set_consumer_context(live.of[kind].handle, cookie_of(base + kind)));
	}
	for (size_t kind = 0; kind < KINDS; kind++) {
		assert_ok(dat_get_consumer_context(live.of[kind].handle, &out.context));
		assert_int_equal(out.context.as_64, base + kind);
		assert_bad_argument(dat_get_consumer_context(live.of[kind].handle, NULL), 2);
	}
}

SIDE_TEST(object_queries_take_any_mask_and_refuse_null_outputs)
{
	const unsigned int unknown = 1U << 20;
	DAT_CNO_HANDLE cno = create_cno(side);

	start_listening(side);
	prefill(out);
	assert_ok(dat_pz_query(side->pz, unknown, &out.pz));
	assert_written(out.pz);
	assert_bad_argument(dat_pz_query(side->pz, DAT_PZ_FIELD_ALL, NULL), 3);
	prefill(out);
	assert_ok(dat_lmr_query(side->buffer.lmr, unknown, &out.lmr));
	assert_written(out.lmr);
	assert_bad_argument(dat_lmr_query(side->buffer.lmr, DAT_LMR_FIELD_ALL, NULL), 3);
	prefill(out);
	assert_ok(dat_evd_query(side->recv_evd, unknown, &out.evd));
	assert_written(out.evd);
	assert_bad_argument(dat_evd_query(side->recv_evd, DAT_EVD_FIELD_ALL, NULL), 3);
	prefill(out);
	assert_ok(dat_cno_query(cno, unknown, &out.cno));
	assert_written(out.cno);
	assert_bad_argument(dat_cno_query(cno, DAT_CNO_FIELD_ALL, NULL), 3);
	prefill(out);
	assert_ok(dat_psp_query(side->psp, unknown, &out.psp));
	assert_written(out.psp);
	assert_bad_argument(dat_psp_query(side->psp, DAT_PSP_FIELD_ALL, NULL), 3);
	prefill(out);
	assert_ok(dat_ep_query(side->ep, unknown, &out.ep));
	assert_written(out.ep);
	assert_bad_argument(dat_ep_query(side->ep, DAT_EP_FIELD_ALL, NULL), 3);
}
