/* Opening and closing an adapter. */
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/task.h"

#include <dat2/dat_registry.h>

TEST(open_makes_an_async_evd_that_the_adapter_reports)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL, reported;
	DAT_IA_HANDLE ia = open_adapter(provider_name, &async_evd);
	const DAT_EVD_PARAM param = query_evd(async_evd);
	DAT_IA_ATTR attributes;

	assert_ptr_equal(param.ia_handle, ia);
	assert_int_equal(param.evd_flags, DAT_EVD_ASYNC_FLAG);
	assert_true(param.evd_qlen >= EVD_LENGTH);
	assert_ok(dat_ia_query(ia, &reported, DAT_IA_FIELD_ALL, &attributes, 0, NULL));
	assert_ptr_equal(reported, async_evd);
	assert_empty(async_evd);
	assert_bad_state(dat_evd_free(async_evd), EVD_IN_USE);
	assert_ok(close_adapter(ia, DAT_CLOSE_GRACEFUL_FLAG));
	assert_bad_handle(dat_evd_free(async_evd), EVD_REQUEST);
}

static DAT_RETURN refuse_open(DAT_NAME_PTR name, DAT_COUNT length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia)
{
	(void)name, (void)length, (void)async_evd, (void)ia;
	return DAT_ABORT;
}

TEST(a_provider_that_the_program_adds_under_the_entrys_name_stays_until_it_is_removed)
{
	static const DAT_PROVIDER own = { .ia_open_func = refuse_open };
	DAT_PROVIDER_INFO key = { .dapl_version_major = 2 };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	snprintf(key.ia_name, sizeof(key.ia_name), "%s", provider_name);
	assert_ok(dat_registry_add_provider(&own, &key));
	for (int i = 0; i < 3; i++)
		assert_status(dat_ia_open(provider_name, 8, &async_evd, &ia), DAT_ABORT);
	assert_ok(dat_registry_remove_provider(&own, &key));
	assert_ok(close_adapter(open_adapter(provider_name, &async_evd), DAT_CLOSE_GRACEFUL_FLAG));
}

TEST(failed_opens_leave_a_reused_async_evd_variable_alone)
{
	char unknown[] = "no-such-provider";
	char too_long[DAT_NAME_MAX_LENGTH + 1] = { 0 };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	memset(too_long, 'x', DAT_NAME_MAX_LENGTH);
	prefill(ia);
	assert_error(dat_ia_open(unknown, 8, &async_evd, &ia), DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	assert_error_type(dat_ia_openv(provider_name, 8, &async_evd, &ia, 9, 0, DAT_FALSE), DAT_PROVIDER_NOT_FOUND);
	assert_bad_argument(dat_ia_open(NULL, 8, &async_evd, &ia), 1);
	assert_bad_argument(dat_ia_open(too_long, 8, &async_evd, &ia), 1);
	assert_bad_argument(dat_ia_open(provider_name, 0, &async_evd, &ia), 2);
	assert_bad_argument(dat_ia_open(provider_name, -1, &async_evd, &ia), 2);
	assert_bad_argument(dat_ia_open(provider_name, 8, NULL, &ia), 3);
	assert_bad_handle(dat_ia_open(provider_name, 8, &async_evd, NULL), IA);
	assert_null(async_evd);
	assert_untouched(ia);
	open_adapter(provider_name, &async_evd);
}

SIDE_TEST(open_refuses_an_async_evd_that_is_none)
{
	const DAT_HANDLE others[] = { side->pz, side->recv_evd, (DAT_HANDLE)0x7777 };

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		DAT_EVD_HANDLE async_evd = others[i];
		DAT_IA_HANDLE ia;

		prefill(ia);
		assert_bad_handle(dat_ia_open(provider_name, 8, &async_evd, &ia), EVD_ASYNC);
		assert_ptr_equal(async_evd, others[i]);
		assert_untouched(ia);
	}
}

SIDE_TEST(a_second_adapter_may_share_the_async_evd_and_leaves_it_at_close)
{
	const struct side *second = open_side_on(provider_name, side->async_evd);

	assert_ptr_equal(second->async_evd, side->async_evd);
	assert_ptr_not_equal(second->ia, side->ia);
	assert_ok(close_adapter(second->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_ptr_equal(query_evd(side->async_evd).ia_handle, side->ia);
}

SIDE_TEST(an_adapter_outlives_the_one_whose_async_evd_it_shares)
{
	const struct side *second = open_side_on(provider_name, side->async_evd);
	const struct side *server = open_listening_side();

	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	connect_pair(second, server);
	assert_connection_works(second, server);
}

static void assert_in_use(const struct side *side)
{
	assert_bad_state(close_adapter(side->ia, DAT_CLOSE_GRACEFUL_FLAG), IA_IN_USE);
}

TEST(graceful_close_is_refused_while_any_object_is_left)
{
	struct side side = { 0 };

	side.ia = open_adapter(provider_name, &side.async_evd);
	side.pz = create_pz(&side);
	assert_in_use(&side);
	assert_ok(dat_pz_free(side.pz));
	side.pz = DAT_HANDLE_NULL;

	assert_ok(try_create_ep(&side, NULL, &side.ep));
	assert_in_use(&side);
	assert_ok(dat_ep_free(side.ep));

	side.cr_evd = create_evd(&side, 4, DAT_EVD_CR_FLAG);
	assert_in_use(&side);
	assert_ok(dat_evd_free(side.cr_evd));
	assert_ok(close_adapter(side.ia, DAT_CLOSE_GRACEFUL_FLAG));
}

CONNECTED_TEST(a_refused_close_changes_nothing)
{
	assert_in_use(server);
	assert_bad_argument(close_adapter(server->ia, (DAT_CLOSE_FLAGS)0x40), 2);
	assert_connection_works(client, server);
	connect_pair(sibling_of(client), sibling_of(server));
}

PAIR_TEST(a_leftover_cno_or_request_does_not_stop_a_graceful_close)
{
	DAT_CNO_HANDLE cno = create_cno(server);
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(dat_ep_free(server->ep));
	close_side_gracefully(server);
	assert_bad_handle(dat_cno_free(cno), CNO);
	assert_bad_handle(dat_cr_reject(cr, 0, NULL), CR);
	expect_connection_event(client, NON_PEER_REJECTED);
}

CONNECTED_TEST(abrupt_close_frees_everything_and_tells_the_peer)
{
	DAT_CNO_HANDLE cno = create_cno(server);

	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	post_receives(server, 0, 4);
	if (!provider_of(server)->needs_receive_first)
		stall_requests(server);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client, DISCONNECTED);
	assert_bad_handle(dat_ep_free(server->ep), EP);
	assert_bad_handle(dat_psp_free(server->psp), PSP);
	assert_bad_handle(dat_lmr_free(server->buffer.lmr), LMR);
	assert_bad_handle(dat_pz_free(server->pz), PZ);
	assert_bad_handle(dat_evd_free(server->recv_evd), EVD_REQUEST);
	assert_bad_handle(dat_cno_free(cno), CNO);
}

PAIR_TEST(both_adapters_close_in_the_middle_of_connecting)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(try_connect(sibling_of(client), server));
	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
}

SIDE_TEST(close_wakes_every_waiter_with_abort)
{
	struct waiter *waiters[] = {
		start_evd_waiter(side->recv_evd, 1),
		start_evd_waiter(side->cr_evd, 1),
		start_evd_waiter(side->async_evd, 1),
		start_cno_waiter(create_cno(side)),
	};

	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	for (size_t i = 0; i < COUNT_OF(waiters); i++)
		assert_error_type(waiter_result(waiters[i]), DAT_ABORT);
}

TEST(opening_and_closing_print_nothing)
{
	struct side *client = open_side(), *server = open_listening_side();
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	connect_pair(client, server);
	post_receives(client, 0, 2);

	struct capture *capture = begin_capture();
	const DAT_RETURN opened = dat_ia_open(provider_name, 8, &async_evd, &ia);
	const DAT_RETURN closed = opened == DAT_SUCCESS ? dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG) : opened;
	const DAT_RETURN ended = close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG);

	pause_for(QUIET_TIME);
	assert_string_equal(end_capture(capture), "");
	assert_ok(closed);
	assert_ok(ended);
}
