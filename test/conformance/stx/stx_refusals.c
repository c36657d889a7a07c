/* Calls on contexts that are refused, and change nothing. */
#include "test/support/stx.h"

enum {
	LONGEST_TESTABLE_CQ = 1 << 22,
	SPARE_ENTRIES = 32,
};

/* These fail if a refusal has left an object behind, or a hold on one. */
static void assert_nothing_is_held(struct side *side)
{
	start_listening(side);
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

SIDE_TEST(a_context_needs_an_evd_for_completions_and_a_depth_that_fits)
{
	const DAT_COUNT longest = side->attributes->ia.max_evd_qlen;
	DATX_STX_HANDLE stx;

	prefill(stx);
	assert_bad_argument(datx_stx_create(side->request_evd, 0, &stx), 2);
	assert_bad_argument(datx_stx_create(side->request_evd, -1, &stx), 2);
	assert_bad_argument(datx_stx_create(side->request_evd, 1, NULL), 3);
	assert_error_type(datx_stx_create(side->connect_evd, 1, &stx), DAT_INVALID_HANDLE);
	assert_error_type(datx_stx_create(side->pz, 1, &stx), DAT_INVALID_HANDLE);
	assert_error_type(datx_stx_create(DAT_HANDLE_NULL, 1, &stx), DAT_INVALID_HANDLE);
	if (longest < INT32_MAX) {
		assert_full(datx_stx_create(side->request_evd, longest + 1, &stx));
		assert_full(datx_stx_create(side->request_evd, INT32_MAX, &stx));
	}
	assert_untouched(stx);
	assert_ok(datx_stx_free(create_stx(side, 1)));
	assert_nothing_is_held(side);
}

SIDE_TEST(a_context_has_its_type_and_holds_its_evd_and_its_endpoints_hold_it)
{
	DAT_EVD_HANDLE evd = create_evd(side, 1, DAT_EVD_DTO_FLAG);
	DAT_COUNT depth = -1, taken = -1;
	DAT_EP_HANDLE eps[2];
	DATX_STX_HANDLE stx;
	DAT_HANDLE_TYPE type;

	assert_ok(datx_stx_create(evd, 100, &stx));
	assert_ok(dat_get_handle_type(stx, &type));
	assert_int_equal(type, DATX_HANDLE_TYPE_STX);
	assert_error_type(dat_evd_free(evd), DAT_INVALID_STATE);
	for (size_t i = 0; i < COUNT_OF(eps); i++)
		assert_ok(try_create_stx_ep(side, stx, NULL, &eps[i]));
	assert_ok(dat_get_handle_type(eps[0], &type));
	assert_int_equal(type, DAT_HANDLE_TYPE_EP);
	for (size_t i = 0; i < COUNT_OF(eps); i++) {
		assert_error_type(datx_stx_free(stx), DAT_INVALID_STATE);
		assert_ok(dat_ep_free(eps[i]));
	}
	assert_ok(datx_stx_query(stx, NULL, NULL));
	assert_ok(datx_stx_query(stx, &depth, &taken));
	assert_true(depth == 100 && taken == 0);
	assert_ok(datx_stx_free(stx));

	DAT_HANDLE strangers[] = { stx, evd, side->ep, DAT_HANDLE_NULL };

	prefill(depth);
	for (size_t i = 0; i < COUNT_OF(strangers); i++) {
		assert_error_type(datx_stx_free(strangers[i]), DAT_INVALID_HANDLE);
		assert_error_type(datx_stx_query(strangers[i], &depth, &depth), DAT_INVALID_HANDLE);
		assert_error_type(try_create_stx_ep(side, strangers[i], NULL, &eps[0]), DAT_INVALID_HANDLE);
	}
	assert_untouched(depth);
	assert_ok(dat_evd_free(evd));
	assert_nothing_is_held(side);
}

SIDE_TEST(an_endpoint_of_a_context_needs_its_arguments)
{
	const struct side *foreign = open_side();
	const DAT_EP_ATTR too_deep = attributes_for(side, 5);
	DATX_STX_HANDLE stx = create_stx(side, 4);
	DAT_EVD_HANDLE receives = side->recv_evd, connections = side->connect_evd;
	DAT_EP_HANDLE ep;

	prefill(ep);
	assert_bad_argument(try_create_stx_ep(side, stx, &too_deep, &ep), 6);
	assert_bad_argument(try_create_stx_ep(side, stx, NULL, NULL), 7);
	assert_bad_handle(datx_stx_ep_create(stx, receives, receives, connections, NULL, NULL, &ep), PZ);
	assert_bad_handle(datx_stx_ep_create(stx, foreign->pz, receives, connections, NULL, NULL, &ep), PZ);
	assert_bad_handle(datx_stx_ep_create(stx, side->pz, connections, connections, NULL, NULL, &ep), EVD_RECV);
	assert_bad_handle(datx_stx_ep_create(stx, side->pz, receives, receives, NULL, NULL, &ep), EVD_CONN);
	assert_bad_handle(datx_stx_ep_create(stx, side->pz, receives, connections, side->pz, NULL, &ep), SRQ);
	assert_untouched(ep);
	assert_ok(datx_stx_ep_create(stx, side->pz, NULL, NULL, NULL, NULL, &ep));
	assert_ok(dat_ep_free(ep));
	assert_ok(datx_stx_free(stx));
	assert_nothing_is_held(side);
}

SIDE_TEST(what_the_cq_could_not_hold_beside_a_context_is_refused)
{
	const DAT_COUNT longest = side->attributes->ia.max_evd_qlen;
	const DAT_EP_ATTR attributes = attributes_for(side, SPARE_ENTRIES);
	DAT_EVD_HANDLE evd = side->request_evd;
	DAT_HANDLE refused;

#ifdef __SANITIZE_THREAD__
	skip_if_sanitized("so long a queue takes too much memory");
#endif
	need_feature(side, FEATURE_TESTABLE_QUEUE_LIMITS, longest <= LONGEST_TESTABLE_CQ);

	DATX_STX_HANDLE stx = create_stx(side, longest - SPARE_ENTRIES);

	prefill(refused);
	assert_full(datx_stx_create(evd, SPARE_ENTRIES + 1, &refused));
	/* Its receives would fit, but not with the requests that the library makes for itself. */
	assert_full(datx_stx_ep_create(stx, side->pz, evd, side->connect_evd, NULL, &attributes, &refused));
	assert_untouched(refused);
	assert_ok(datx_stx_free(stx));
	assert_ok(datx_stx_free(create_stx(side, SPARE_ENTRIES + 1)));
	assert_nothing_is_held(side);
}

SIDE_TEST(an_endpoints_default_depth_is_no_more_than_its_contexts)
{
	static const DAT_COUNT budgets[] = { 1, DEFAULT_DEPTH - 1, DEFAULT_DEPTH + 1 };

	for (size_t i = 0; i < COUNT_OF(budgets); i++) {
		assert_ok(try_create_stx_ep(side, create_stx(side, budgets[i]), NULL, &side->ep));

		const DAT_EP_PARAM param = query_ep(side);

		assert_int_equal(param.ep_attr.max_request_dtos,
				 budgets[i] < DEFAULT_DEPTH ? budgets[i] : DEFAULT_DEPTH);
		assert_int_equal(param.ep_attr.max_recv_dtos, DEFAULT_DEPTH);
		assert_ptr_equal(param.request_evd_handle, side->request_evd);
	}
}

PAIR_TEST(a_modify_changes_neither_the_request_evd_nor_the_budget)
{
	DATX_STX_HANDLE stx = create_stx(client, 4);
	const struct side *sender = stx_sibling_of(client, stx, 2);
	DAT_EP_PARAM param = query_ep(sender);
	DAT_EVD_HANDLE others[] = { client->recv_evd, DAT_HANDLE_NULL };

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		param.request_evd_handle = others[i];
		assert_int_not_equal(dat_ep_modify(sender->ep, DAT_EP_FIELD_REQUEST_EVD_HANDLE, &param), DAT_SUCCESS);
	}
	param.ep_attr.max_request_dtos = 5;
	assert_error_type(dat_ep_modify(sender->ep, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &param),
			  DAT_INVALID_PARAMETER);
	param = query_ep(sender);
	assert_ptr_equal(param.request_evd_handle, client->request_evd);
	assert_int_equal(param.ep_attr.max_request_dtos, 2);

	param.ep_attr.max_request_dtos = 4;
	assert_ok(dat_ep_modify(sender->ep, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &param));
	connect_pair(sender, server);
	post_writes(sender, server, 0, 4, NO_FLAGS);
	assert_int_equal(outstanding(stx), 4);
	expect_completions(client->request_evd, 0, 4, DAT_DTO_SUCCESS);
	assert_budget_is_whole(client, server, stx);
}
