/* Service points and their qualifiers. */
#include "test/support/suite.h"
#include "test/support/task.h"

#include <stdlib.h>
#include <unistd.h>

/* Soft-iWARP's library can fail a process's 72nd queue pair. */
enum {
	FEW_ENDPOINTS = 32
};

/* As programs do: a busy qualifier is told by its bare code, and the next one is tried. */
static void listen_from(struct side *side, DAT_CONN_QUAL first)
{
	DAT_RETURN status = DAT_CONN_QUAL_IN_USE;

	for (DAT_CONN_QUAL qualifier = first; qualifier < first + 100 && status == DAT_CONN_QUAL_IN_USE; qualifier++)
		status = try_listen(side, qualifier);
	assert_ok(status);
}

SIDE_TEST(a_service_point_reports_how_it_was_made)
{
	DAT_PSP_PARAM param;

	start_listening(side);
	prefill(param);
	assert_ok(dat_psp_query(side->psp, DAT_PSP_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, side->ia);
	assert_int_equal(param.conn_qual, side->qualifier);
	assert_ptr_equal(param.evd_handle, side->cr_evd);
	assert_int_equal(param.psp_flags, DAT_PSP_CONSUMER_FLAG);
}

/* Open MPI names a rail by its address and qualifier. */
PAIR_TEST(chosen_qualifiers_differ_within_a_process_and_do_not_count_up)
{
	enum {
		COUNT = 64
	};
	DAT_CONN_QUAL chosen[COUNT];
	size_t rises = 0;

	for (size_t i = 0; i < COUNT; i++) {
		const struct side *side = i % 2 ? client : server;
		DAT_PSP_HANDLE psp;

		assert_ok(dat_psp_create_any(side->ia, &chosen[i], side->cr_evd, DAT_PSP_CONSUMER_FLAG, &psp));
		assert_in_range(chosen[i], 1024, UINT16_MAX);
		for (size_t earlier = 0; earlier < i; earlier++)
			assert_int_not_equal(chosen[i], chosen[earlier]);
		rises += i > 1 && chosen[i] > chosen[i - 2];
	}
	assert_in_range(rises, 1, COUNT - 4);
}

SIDE_TEST(listening_refuses_bad_arguments_and_holds_nothing)
{
	const DAT_PSP_FLAGS good = DAT_PSP_CONSUMER_FLAG, unknown = (DAT_PSP_FLAGS)0x40;
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;

	prefill(qualifier);
	prefill(psp);
	assert_bad_argument(dat_psp_create(side->ia, 0, side->cr_evd, good, &psp), 2);
	assert_bad_handle(dat_psp_create(side->ia, 45248, DAT_HANDLE_NULL, good, &psp), EVD_CR);
	assert_bad_argument(dat_psp_create(side->ia, 45248, side->cr_evd, unknown, &psp), 4);
	assert_bad_argument(dat_psp_create(side->ia, 45248, side->cr_evd, good, NULL), 5);
	assert_bad_argument(dat_psp_create_any(side->ia, NULL, side->cr_evd, good, &psp), 2);
	assert_bad_argument(dat_psp_create_any(side->ia, &qualifier, side->cr_evd, unknown, &psp), 4);
	assert_bad_argument(dat_psp_create_any(side->ia, &qualifier, side->cr_evd, good, NULL), 5);
	assert_untouched(qualifier);
	assert_untouched(psp);
	assert_ok(dat_evd_free(side->cr_evd));
}

static void assert_reachable(const struct side *client, const struct side *server)
{
	const struct side *requester = sibling_of(client);

	assert_ok(try_connect(requester, server));

	const DAT_CR_ARRIVAL_EVENT_DATA arrival =
		expect_event(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT).event_data.cr_arrival_event_data;

	assert_ptr_equal(arrival.sp_handle.psp_handle, server->psp);
	assert_int_equal(arrival.conn_qual, server->qualifier);
	assert_true(same_host(arrival.local_ia_address_ptr, address_of(server)));
	assert_int_equal(arrival.truncate_flag, DAT_FALSE);
	establish(requester, sibling_of(server), arrival.cr_handle);
}

PAIR_TEST(qualifiers_may_be_small_or_a_pid_or_have_64_bits)
{
	const DAT_CONN_QUAL small = geteuid() == 0 || !provider_of(server)->has_privileged_qualifiers ? 80 : 1024;
	const DAT_CONN_QUAL qualifiers[] = { small, 70000, (UINT64_C(1) << 40) + 5000 };

	for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
		listen_from(server, qualifiers[i]);
		assert_reachable(client, server);
	}
}

PAIR_TEST(each_listener_on_any_qualifier_gets_its_own)
{
	struct side listeners[3] = { *server, *server, *client };

	start_listening(&listeners[1]);
	start_listening(&listeners[2]);
	assert_int_not_equal(listeners[0].qualifier, listeners[1].qualifier);
	assert_reachable(client, &listeners[0]);
	assert_reachable(client, &listeners[1]);
	assert_reachable(server, &listeners[2]);
}

PAIR_TEST(a_busy_qualifier_is_refused_and_its_listener_goes_on)
{
	assert_error(try_listen(server, server->qualifier), DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	if (!shares_qualifiers(client, address_of(server))) {
		assert_ok(try_listen(client, server->qualifier));
		assert_reachable(server, client);
	} else {
		assert_status(try_listen(client, server->qualifier), DAT_CONN_QUAL_IN_USE);
	}
	assert_reachable(client, server);
}

TEST(adapters_with_different_addresses_listen_on_one_qualifier)
{
	if (!second_provider_name)
		skip_on_this_machine("no second adapter was given");

	struct side *first = open_side(), *second = open_side_on(second_provider_name, DAT_HANDLE_NULL);

	assert_false(same_host(address_of(first), address_of(second)));
	listen_from(first, 23000);
	assert_ok(try_listen(second, first->qualifier));
	assert_reachable(open_side(), first);
	assert_reachable(open_side_on(second_provider_name, DAT_HANDLE_NULL), second);
}

CONNECTED_TEST(a_freed_service_point_keeps_its_connections_and_releases_its_qualifier)
{
	const struct side *late = sibling_of(client);

	assert_ok(dat_psp_free(server->psp));
	assert_bad_handle(dat_psp_free(server->psp), PSP);
	assert_ok(try_connect(late, server));
	expect_connection_event(late, NON_PEER_REJECTED);
	assert_empty(server->cr_evd);
	assert_ok(try_listen(server, server->qualifier));
	assert_reachable(client, server);
	assert_connection_works(client, server);
}

PAIR_TEST(a_request_outlives_its_service_point)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(dat_psp_free(server->psp));
	establish(client, server, cr);
	assert_connection_works(client, server);
}

static void assert_overflow_refuses_once(struct side *client, struct side *server)
{
	server->cr_evd = create_evd(server, 2, DAT_EVD_CR_FLAG);
	start_listening(server);

	const DAT_COUNT length = query_evd(server->cr_evd).evd_qlen;

	for (DAT_COUNT i = 0; i <= length; i++)
		assert_ok(try_connect(sibling_of(client), server));
	expect_event(client->connect_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);

	const DAT_ASYNCH_ERROR_EVENT_DATA overflow =
		expect_event(server->async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW).event_data.asynch_error_event_data;

	assert_ptr_equal(overflow.dat_handle, server->ia);
	assert_written(overflow.reason);
	expect_silence(client->connect_evd);
	assert_empty(server->async_evd);
	for (DAT_COUNT i = 0; i < length; i++) {
		assert_ok(dat_cr_reject(expect_request(server), 0, NULL));
		expect_event(client->connect_evd, DAT_CONNECTION_EVENT_PEER_REJECTED);
	}
	assert_reachable(client, server);
}

PAIR_TEST(a_full_evd_refuses_a_request_once_and_tells_its_own_adapter)
{
	assert_overflow_refuses_once(client, server);
	assert_empty(client->async_evd);
}

SIDE_TEST(a_shared_async_evd_names_the_adapter_that_overflowed)
{
	assert_overflow_refuses_once(side, open_side_on(provider_name, side->async_evd));
}

PAIR_TEST(a_crowd_of_requests_is_served_or_refused_and_the_listener_goes_on)
{
	const struct side *crowd[64];
	const size_t size = is_soft_iwarp(client) ? FEW_ENDPOINTS : COUNT_OF(crowd);
	size_t accepted = 0, answered = 0, established = 0;

	server->cr_evd = create_evd(server, 8, DAT_EVD_CR_FLAG);
	start_listening(server);
	for (size_t i = 0; i < size; i++)
		crowd[i] = sibling_of(client);
	for (size_t i = 0; i < size; i++)
		assert_ok(try_connect(crowd[i], server));
	for (uint64_t last_answer = now(); answered < size; pause_for(10 * (uint64_t)MILLISECOND)) {
		DAT_EVENT event;

		require(now() - last_answer < TEST_TIMEOUT);
		if (dat_evd_dequeue(server->cr_evd, &event) == DAT_SUCCESS) {
			DAT_CR_HANDLE cr = event.event_data.cr_arrival_event_data.cr_handle;

			assert_ok(dat_cr_accept(cr, sibling_of(server)->ep, 0, NULL));
			expect_event(server->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
			accepted++;
		}
		for (; dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS; answered++, last_answer = now()) {
			if (event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
				established++;
			else
				assert_int_equal(event.event_number, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
		}
	}
	expect_silence(client->connect_evd);
	for (size_t i = 0; i < size; i++)
		assert_int_not_equal(ep_state(crowd[i]), DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	assert_true(accepted >= 8);
	assert_int_equal(established, accepted);
	assert_reachable(client, server);
}

static DAT_RETURN make_endpoints(void *side)
{
	DAT_RETURN status = DAT_SUCCESS;
	DAT_EP_HANDLE ep;

	for (int i = 0; i < 8 && status == DAT_SUCCESS; i++)
		status = try_create_ep(side, NULL, &ep);
	return status;
}

enum {
	FIRST_EPHEMERAL_PORT = 32768,
	SAMPLED_QUALIFIERS = 1024
};

static bool is_free(struct side *side, DAT_CONN_QUAL qualifier)
{
	const DAT_RETURN status = try_listen(side, qualifier);

	if (status == DAT_CONN_QUAL_IN_USE)
		return false;
	assert_ok(status);
	assert_ok(dat_psp_free(side->psp));
	return true;
}

/* Had the 128 endpoints taken ephemeral ports at random, one would be in the sample 99 times in 100. */
TEST(endpoints_take_no_qualifier_before_they_connect)
{
	if (getenv("TEST_NETWORK_IS_SHARED"))
		skip_on_this_machine("without a network namespace, other programs take and free ports meanwhile");

	struct side *side = open_side();
	DAT_CONN_QUAL busy[SAMPLED_QUALIFIERS];
	size_t busy_count = 0;
	struct task *tasks[16];
	const size_t task_count = is_soft_iwarp(side) ? FEW_ENDPOINTS / 8 : COUNT_OF(tasks);

	for (size_t i = 0; i < task_count; i++)
		tasks[i] = start_task(make_endpoints, side);
	for (size_t i = 0; i < task_count; i++)
		assert_ok(finish_task(tasks[i]));
	for (DAT_CONN_QUAL i = 0; i < SAMPLED_QUALIFIERS; i++)
		if (!is_free(side, FIRST_EPHEMERAL_PORT + i))
			busy[busy_count++] = FIRST_EPHEMERAL_PORT + i;

	/* One that is another program's stays busy without the endpoints. */
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	side = open_side();
	for (size_t i = 0; i < busy_count; i++)
		if (is_free(side, busy[i]))
			fail_at(HERE, "an endpoint held qualifier %u", (unsigned)busy[i]);
}
