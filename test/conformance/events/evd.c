/* Event dispatchers as queues: making, filling, sharing and resizing them. */
#include "test/support/suite.h"

#define STATE_BITS (DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_DISABLED | DAT_EVD_STATE_WAITABLE | DAT_EVD_STATE_UNWAITABLE)

static const DAT_EVD_FLAGS streams[] = { DAT_EVD_SOFTWARE_FLAG,	  DAT_EVD_CR_FLAG,	 DAT_EVD_DTO_FLAG,
					 DAT_EVD_CONNECTION_FLAG, DAT_EVD_RMR_BIND_FLAG, DAT_EVD_ASYNC_FLAG };

SIDE_TEST(an_evd_reports_how_it_was_made)
{
	DAT_CNO_HANDLE cno = create_cno(side);

	for (size_t i = 0; i < COUNT_OF(streams); i++) {
		DAT_EVD_HANDLE evd;

		assert_ok(dat_evd_create(side->ia, 5, cno, streams[i], &evd));

		const DAT_EVD_PARAM param = query_evd(evd);

		assert_ptr_equal(param.ia_handle, side->ia);
		assert_in_range(param.evd_qlen, 5, side->attributes->ia.max_evd_qlen);
		assert_int_equal(param.evd_state & STATE_BITS, DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_WAITABLE);
		assert_ptr_equal(param.cno_handle, cno);
		assert_int_equal(param.evd_flags, streams[i]);
	}
	assert_null(query_evd(side->recv_evd).cno_handle);
}

SIDE_TEST(an_evd_reports_its_state)
{
	DAT_EVD_HANDLE evd = side->recv_evd;

	assert_ok(dat_evd_disable(evd));
	assert_int_equal(query_evd(evd).evd_state & STATE_BITS, DAT_EVD_STATE_DISABLED | DAT_EVD_STATE_WAITABLE);
	assert_ok(dat_evd_set_unwaitable(evd));
	assert_int_equal(query_evd(evd).evd_state & STATE_BITS, DAT_EVD_STATE_DISABLED | DAT_EVD_STATE_UNWAITABLE);
	assert_ok(dat_evd_enable(evd));
	assert_int_equal(query_evd(evd).evd_state & STATE_BITS, DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_UNWAITABLE);
	assert_ok(dat_evd_clear_unwaitable(evd));
	assert_int_equal(query_evd(evd).evd_state & STATE_BITS, DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_WAITABLE);
}

SIDE_TEST(evd_creation_refuses_bad_arguments)
{
	const DAT_COUNT limit = side->attributes->ia.max_evd_qlen;
	DAT_EVD_HANDLE evd;

	prefill(evd);
	assert_bad_argument(dat_evd_create(side->ia, 0, NULL, DAT_EVD_DTO_FLAG, &evd), 2);
	assert_bad_argument(dat_evd_create(side->ia, -1, NULL, DAT_EVD_CR_FLAG, &evd), 2);
	assert_error(dat_evd_create(side->ia, limit + 1, NULL, DAT_EVD_DTO_FLAG, &evd), DAT_INSUFFICIENT_RESOURCES,
		     DAT_RESOURCE_TEVD);
	assert_bad_argument(dat_evd_create(side->ia, 8, NULL, (DAT_EVD_FLAGS)0x10000, &evd), 4);
	assert_bad_argument(dat_evd_create(side->ia, 8, NULL, DAT_EVD_DTO_FLAG, NULL), 5);
	assert_untouched(evd);
}

SIDE_TEST(any_two_streams_may_share_an_evd_as_the_attributes_say)
{
	for (size_t i = 0; i < COUNT_OF(streams); i++) {
		for (size_t j = 0; j < COUNT_OF(streams); j++) {
			assert_int_equal(side->attributes->provider.evd_stream_merging_supported[i][j], DAT_TRUE);
			assert_ok(dat_evd_free(create_evd(side, 4, streams[i] | streams[j])));
		}
	}
}

SIDE_TEST(an_empty_dequeue_lacks_the_class_bit_only_where_transfers_complete)
{
	DAT_EVENT event;

	prefill(event);
	assert_status(dat_evd_dequeue(side->recv_evd, &event), DAT_QUEUE_EMPTY);
	assert_status(dat_evd_dequeue(create_evd(side, 4, DAT_EVD_RMR_BIND_FLAG), &event), DAT_QUEUE_EMPTY);
	assert_status(dat_evd_dequeue(create_evd(side, 4, DAT_EVD_DEFAULT_FLAG), &event), DAT_QUEUE_EMPTY);
	assert_error(dat_evd_dequeue(side->cr_evd, &event), DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
	assert_error(dat_evd_dequeue(side->connect_evd, &event), DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
	assert_error(dat_evd_dequeue(side->async_evd, &event), DAT_QUEUE_EMPTY, DAT_NO_SUBTYPE);
	assert_untouched(event);
}

SIDE_TEST(an_evd_is_in_use_while_an_endpoint_or_a_listener_has_it)
{
	const DAT_EVD_HANDLE evds[] = { side->recv_evd, side->request_evd, side->connect_evd, side->cr_evd };

	start_listening(side);
	for (size_t i = 0; i < COUNT_OF(evds); i++)
		assert_bad_state(dat_evd_free(evds[i]), EVD_IN_USE);
	assert_ok(dat_ep_free(side->ep));
	assert_ok(dat_psp_free(side->psp));
	for (size_t i = 0; i < COUNT_OF(evds); i++)
		assert_ok(dat_evd_free(evds[i]));
}

/* Returns the EVD's length. */
static uintptr_t fill_with_software_events(DAT_EVD_HANDLE evd, uintptr_t queued)
{
	const uintptr_t length = (uintptr_t)query_evd(evd).evd_qlen;

	for (uintptr_t n = queued; n < length; n++)
		assert_ok(post_software_event(evd, n));
	assert_error_type(post_software_event(evd, length), DAT_QUEUE_FULL);
	return length;
}

static void drain_software_events(DAT_EVD_HANDLE evd, uintptr_t count)
{
	for (uintptr_t n = 0; n < count; n++)
		expect_software_event(evd, n);
	assert_empty(evd);
}

SIDE_TEST(software_events_keep_their_order_and_fill_the_length_exactly)
{
	const DAT_EVD_FLAGS kinds[] = { DAT_EVD_SOFTWARE_FLAG, DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		DAT_EVD_HANDLE evd = create_evd(side, 5, kinds[i]);

		for (int round = 0; round < 3; round++)
			drain_software_events(evd, fill_with_software_events(evd, 0));
	}
}

SIDE_TEST(software_events_need_their_flag_and_their_number)
{
	const DAT_EVENT forged = { .event_number = DAT_CONNECTION_EVENT_ESTABLISHED };
	DAT_EVD_HANDLE evd = create_evd(side, 4, DAT_EVD_SOFTWARE_FLAG);

	assert_bad_argument(post_software_event(side->connect_evd, 1), 1);
	assert_bad_argument(dat_evd_post_se(evd, &forged), 2);
	assert_bad_argument(dat_evd_post_se(evd, NULL), 2);
	assert_empty(side->connect_evd);
	assert_empty(evd);
}

SIDE_TEST(a_dequeue_with_no_place_for_the_event_keeps_it)
{
	DAT_EVD_HANDLE evd = create_evd(side, 4, DAT_EVD_SOFTWARE_FLAG);

	assert_ok(post_software_event(evd, 1));
	assert_bad_argument(dat_evd_dequeue(evd, NULL), 2);
	expect_software_event(evd, 1);
}

SIDE_TEST(resizing_up_or_down_keeps_queued_events)
{
	DAT_EVD_HANDLE evd = create_evd(side, 5, DAT_EVD_SOFTWARE_FLAG);
	uintptr_t length = fill_with_software_events(evd, 0);

	assert_ok(dat_evd_resize(evd, (DAT_COUNT)length + 1));
	assert_true((uintptr_t)query_evd(evd).evd_qlen > length);
	length = fill_with_software_events(evd, length);
	assert_ok(dat_evd_resize(evd, 100));
	assert_true(query_evd(evd).evd_qlen >= 100);
	assert_ok(dat_evd_resize(evd, (DAT_COUNT)length));
	drain_software_events(evd, length);
}

SIDE_TEST(a_refused_resize_changes_nothing)
{
	DAT_EVD_HANDLE evd = create_evd(side, 8, DAT_EVD_SOFTWARE_FLAG);
	const uintptr_t length = fill_with_software_events(evd, 0);

	assert_bad_argument(dat_evd_resize(evd, 0), 2);
	assert_error_type(dat_evd_resize(evd, side->attributes->ia.max_evd_qlen + 1), DAT_INSUFFICIENT_RESOURCES);
	assert_error_type(dat_evd_resize(evd, 2), DAT_INVALID_STATE);
	assert_int_equal(query_evd(evd).evd_qlen, length);
	drain_software_events(evd, length);
}

CONNECTED_TEST(a_transfer_evd_resizes_with_completions_queued_and_work_posted)
{
	post_receives(server, 0, 8);
	post_sends(client, 0, 4);
	assert_eventually(slots_arrived(server, 0, 4));
	assert_ok(dat_evd_resize(server->recv_evd, 1000));
	assert_true(query_evd(server->recv_evd).evd_qlen >= 1000);
	post_sends(client, 4, 8);
	expect_completions(server->recv_evd, 0, 8, DAT_DTO_SUCCESS);
	assert_empty(server->recv_evd);
}

static void use_one_evd(struct side *side, DAT_COUNT length, DAT_EVD_FLAGS flags, const DAT_EP_ATTR *attributes)
{
	side->cr_evd = side->connect_evd = side->recv_evd = side->request_evd = create_evd(side, length, flags);
	renew_ep(side, attributes);
}

SIDE_TEST(one_evd_serves_a_whole_connection_in_order)
{
	const struct side *client = open_side();

	use_one_evd(side, EVD_LENGTH, DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG, NULL);
	start_listening(side);
	connect_pair(client, side);
	assert_connection_works(client, side);
	assert_ok(post_software_event(side->recv_evd, 7));
	expect_software_event(side->recv_evd, 7);

	post_receives(side, 0, 4);
	post_sends(client, 0, 2);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_completions(side->recv_evd, 0, 2, DAT_DTO_SUCCESS);
	expect_completions(side->recv_evd, 2, 4, DAT_DTO_ERR_FLUSHED);
	expect_connection_event(side, DISCONNECTED);
	expect_silence(side->recv_evd);
}

SIDE_TEST(requests_share_an_evd_with_connection_events_and_transfers_with_binds)
{
	const struct side *client = open_side();

	side->cr_evd = side->connect_evd = create_evd(side, 8, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG);
	side->recv_evd = side->request_evd = create_evd(side, 8, DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG);
	renew_ep(side, NULL);
	start_listening(side);
	connect_pair(client, side);
	assert_connection_works(client, side);
}

PAIR_TEST(an_evd_past_its_length_loses_no_completion_and_no_connection_event)
{
	const DAT_EP_ATTR attributes = attributes_for(server, 48);

	use_one_evd(client, 2, DAT_EVD_DTO_FLAG | DAT_EVD_CONNECTION_FLAG, &attributes);
	renew_ep(server, &attributes);
	connect_pair(client, server);
	post_receives(client, 0, 48);
	post_sends(server, 0, 40);
	expect_completions(server->request_evd, 0, 40, DAT_DTO_SUCCESS);
	assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_eventually(ep_state(client) == DAT_EP_STATE_DISCONNECTED);
	expect_completions(client->recv_evd, 0, 40, DAT_DTO_SUCCESS);
	expect_completions(client->recv_evd, 40, 48, DAT_DTO_ERR_FLUSHED);
	expect_connection_event(client, DISCONNECTED);
}

PAIR_TEST(one_evd_serves_many_endpoints_and_names_each)
{
	const struct side *clients[4], *servers[4];

	for (size_t n = 0; n < COUNT_OF(clients); n++) {
		clients[n] = sibling_of(client);
		servers[n] = sibling_of(server);
		connect_pair(clients[n], servers[n]);
		post_receives(servers[n], n, n + 1);
	}
	for (size_t n = COUNT_OF(clients); n-- > 0;) {
		post_sends(clients[n], n, n + 1);
		assert_ptr_equal(expect_success(client->request_evd, n).ep_handle, clients[n]->ep);
		assert_ptr_equal(expect_success(server->recv_evd, n).ep_handle, servers[n]->ep);
	}
}
