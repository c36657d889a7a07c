/* Remote memory regions: binding, the reach of a key, and its end. */
#include "test/support/suite.h"
#include "test/support/window.h"

/* Two tests, one for each scope. They are given connected sides, and a window of the server's called rmr. */
#define EACH_SCOPE_TEST(name)                                                                                          \
	static void name(struct side *client, struct side *server, DAT_RMR_HANDLE rmr);                                \
	CONNECTED_TEST(name##_with_zone_scope)                                                                         \
	{                                                                                                              \
		name(client, server, create_window(server, DAT_RMR_SCOPE_PZ));                                         \
	}                                                                                                              \
	CONNECTED_TEST(name##_with_connection_scope)                                                                   \
	{                                                                                                              \
		name(client, server, create_window(server, DAT_RMR_SCOPE_EP));                                         \
	}                                                                                                              \
	static void name(MAY_BE_UNUSED struct side *client, struct side *server, DAT_RMR_HANDLE rmr)

static void assert_window_works(const struct side *client, const struct side *view, uint64_t n)
{
	memset(slot(view, n), 0, SLOT_SIZE);
	post_writes(client, view, n, n + 1, NO_FLAGS);
	expect_success(client->request_evd, n);
	memset(slot(client, n), 0, SLOT_SIZE);
	assert_ok(post_read(client, view, n, NO_FLAGS));
	expect_success(client->request_evd, n);
	assert_true(slots_arrived(view, n, n + 1) && slots_arrived(client, n, n + 1));
}

static void assert_write_is_refused(const struct side *client, const struct side *view, uint64_t n)
{
	memset(slot(view, n), 0, SLOT_SIZE);
	post_writes(client, view, n, n + 1, NO_FLAGS);
	expect_connection_event(client, BROKEN);
	expect_completion(client->request_evd, n, DAT_DTO_ERR_REMOTE_ACCESS);
	assert_true(bytes_are(slot(view, n), SLOT_SIZE, 0));
}

SIDE_TEST(a_new_window_is_unbound_and_holds_its_zone)
{
	side->pz = create_pz(side);
	for (DAT_RMR_SCOPE scope = DAT_RMR_SCOPE_EP; scope <= DAT_RMR_SCOPE_PZ; scope++) {
		DAT_RMR_HANDLE rmr = create_window(side, scope);
		const DAT_RMR_PARAM param = query_window(rmr);

		assert_ptr_equal(param.ia_handle, side->ia);
		assert_ptr_equal(param.pz_handle, side->pz);
		assert_int_equal(param.rmr_scope, scope);
		assert_int_equal(param.lmr_triplet.segment_length, 0);
		assert_int_equal(param.mem_priv, DAT_MEM_PRIV_NONE_FLAG);
		assert_int_equal(param.va_type, DAT_VA_TYPE_VA);
		assert_written(param.rmr_context);
		assert_bad_argument(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, NULL), 3);
		assert_bad_state(dat_pz_free(side->pz), PZ_IN_USE);
		assert_ok(dat_rmr_free(rmr));
	}
	assert_bad_argument(dat_rmr_create(side->pz, NULL), 2);
	assert_bad_argument(dat_rmr_create_for_ep(side->pz, NULL), 2);
	assert_ok(dat_pz_free(side->pz));
}

EACH_SCOPE_TEST(a_bound_window_reports_its_segment_and_opens_that_alone)
{
	const struct side *view = bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);
	const DAT_LMR_TRIPLET segment = local_slot(server, 1);
	const DAT_RMR_PARAM param = query_window(rmr);

	assert_memory_equal(&param.lmr_triplet, &segment, sizeof(segment));
	assert_int_equal(param.mem_priv, REMOTE_RIGHTS);
	assert_int_equal(param.rmr_context, view->buffer.rmr_context);
	assert_window_works(client, view, 1);
	/* Soft-RoCE checks only the bounds of the region behind it. */
	if (!is_soft_roce(server))
		assert_write_is_refused(client, view, 2);
}

EACH_SCOPE_TEST(a_window_gives_only_its_own_rights)
{
	const struct side *view = bind_to_slot(server, rmr, 1, DAT_MEM_PRIV_REMOTE_READ_FLAG);

	fill_pattern(slot(server, 1), SLOT_SIZE, 1);
	assert_ok(post_read(client, view, 1, NO_FLAGS));
	expect_success(client->request_evd, 1);
	assert_true(slots_arrived(client, 1, 2));
	assert_write_is_refused(client, view, 1);
}

EACH_SCOPE_TEST(a_window_opens_a_region_that_has_only_local_rights)
{
	server->buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	assert_window_works(client, bind_to_slot(server, rmr, 0, REMOTE_RIGHTS), 0);
	assert_write_is_refused(client, server, 0);
}

EACH_SCOPE_TEST(binding_again_ends_the_old_key)
{
	const struct side *old = bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);

	assert_window_works(client, old, 1);
	assert_window_works(client, bind_to_slot(server, rmr, 2, REMOTE_RIGHTS), 2);
	assert_window_works(client, bind_to_slot(server, rmr, 1, REMOTE_RIGHTS), 1);
	assert_write_is_refused(client, old, 1);
}

EACH_SCOPE_TEST(unbinding_ends_the_key)
{
	const struct side *view = bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);

	unbind(server, rmr);
	assert_int_equal(query_window(rmr).lmr_triplet.segment_length, 0);
	assert_write_is_refused(client, view, 1);
}

EACH_SCOPE_TEST(freeing_a_window_ends_its_key)
{
	const struct side *view = bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);

	assert_ok(dat_rmr_free(rmr));
	assert_write_is_refused(client, view, 1);
}

EACH_SCOPE_TEST(a_region_is_in_use_until_its_window_is_moved_unbound_or_freed)
{
	struct buffer regions[3];

	for (size_t i = 0; i < COUNT_OF(regions); i++) {
		server->buffer = regions[i] = create_buffer(server, SLOT_SIZE, ALL_RIGHTS);
		bind_to_slot(server, rmr, 0, REMOTE_RIGHTS);
		assert_bad_state(dat_lmr_free(regions[i].lmr), LMR_IN_USE);
		if (i == 1) {
			assert_ok(dat_lmr_free(regions[0].lmr));
			unbind(server, rmr);
			assert_ok(dat_lmr_free(regions[1].lmr));
		}
	}
	assert_ok(dat_rmr_free(rmr));
	assert_ok(dat_lmr_free(regions[2].lmr));
}

/* The usual pattern: the key goes out in a send that is posted right behind its bind. */
EACH_SCOPE_TEST(a_bind_takes_its_turn_among_requests_and_may_be_suppressed)
{
	struct side view = *server;
	const DAT_LMR_TRIPLET segment = local_slot(server, 5);

	post_receives(client, 2, 3);
	post_writes(server, client, 1, 2, NO_FLAGS);
	assert_ok(try_bind(server, rmr, local_slot(server, 4), REMOTE_RIGHTS, &view.buffer.rmr_context));
	assert_ok(dat_rmr_bind(rmr, server->buffer.lmr, &segment, REMOTE_RIGHTS, DAT_VA_TYPE_VA, server->ep,
			       cookie_of(9), SUPPRESS, &view.buffer.rmr_context));
	post_sends(server, 2, 3);
	expect_success(client->recv_evd, 2);
	assert_window_works(client, &view, 5);
	expect_success(server->request_evd, 1);
	expect_bind(server, rmr, DAT_DTO_SUCCESS);
	expect_success(server->request_evd, 2);
}

EACH_SCOPE_TEST(a_refused_bind_changes_nothing)
{
	const struct side *view = bind_to_slot(server, rmr, 0, REMOTE_RIGHTS);
	const DAT_LMR_TRIPLET beyond = local_segment(&server->buffer, 1, (size_t)SLOT_COUNT * SLOT_SIZE);
	struct side read_only = *server, other_zone = *server;
	DAT_RMR_CONTEXT key;

	read_only.buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_READ_FLAG);
	other_zone.pz = create_pz(server);
	other_zone.buffer = create_buffer(&other_zone, SLOT_SIZE, ALL_RIGHTS);
	prefill(key);
	assert_error_type(try_bind(sibling_of(server), rmr, local_slot(server, 1), REMOTE_RIGHTS, &key),
			  DAT_INVALID_STATE);
	assert_error_type(try_bind(server, rmr, beyond, REMOTE_RIGHTS, &key), DAT_INVALID_PARAMETER);
	assert_error_type(try_bind(&read_only, rmr, local_slot(&read_only, 0), REMOTE_RIGHTS, &key),
			  DAT_PRIVILEGES_VIOLATION);
	assert_error_type(try_bind(&other_zone, rmr, local_slot(&other_zone, 0), REMOTE_RIGHTS, &key),
			  DAT_PROTECTION_VIOLATION);
	assert_error_type(try_bind(client, rmr, local_slot(client, 0), REMOTE_RIGHTS, &key), DAT_INVALID_HANDLE);
	assert_untouched(key);
	assert_ok(dat_lmr_free(read_only.buffer.lmr));
	assert_window_works(client, view, 0);
	assert_empty(server->request_evd);
}

EACH_SCOPE_TEST(a_bind_on_a_disconnected_endpoint_is_flushed_and_holds_no_region)
{
	DAT_RMR_CONTEXT key;

	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(try_bind(server, rmr, local_slot(server, 0), REMOTE_RIGHTS, &key));
	expect_bind(server, rmr, DAT_RMR_BIND_FAILURE);
	assert_ok(dat_lmr_free(server->buffer.lmr));
}

EACH_SCOPE_TEST(a_window_whose_queued_bind_is_flushed_is_unbound_and_its_key_opens_nothing)
{
	const struct side *other = sibling_of(client);
	struct side view = *server;

	if (is_soft_roce(server))
		skip_on_this_provider("Soft-RoCE binds out of turn, and fails the bind if a send is repeated");
	connect_pair(other, sibling_of(server));
	stall_requests(server);
	post_writes(server, client, 1, 2, NO_FLAGS);
	assert_ok(try_bind(server, rmr, local_slot(server, 2), REMOTE_RIGHTS, &view.buffer.rmr_context));
	disconnect_pair(server, client, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(server->request_evd, 0, 2);
	expect_bind(server, rmr, DAT_RMR_BIND_FAILURE);
	assert_int_equal(query_window(rmr).lmr_triplet.segment_length, 0);
	assert_write_is_refused(other, &view, 2);
	assert_ok(dat_lmr_free(server->buffer.lmr));
}

CONNECTED_TEST(a_window_with_zone_scope_serves_any_connection_and_outlasts_the_one_that_bound_it)
{
	const struct side *other = sibling_of(client);
	const struct side *view = bind_to_slot(server, create_window(server, DAT_RMR_SCOPE_PZ), 1, REMOTE_RIGHTS);

	connect_pair(other, sibling_of(server));
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(dat_ep_free(server->ep));
	assert_window_works(other, view, 1);
}

CONNECTED_TEST(a_window_with_connection_scope_serves_no_other_connection)
{
	const struct side *other = sibling_of(client);
	const struct side *view = bind_to_slot(server, create_window(server, DAT_RMR_SCOPE_EP), 1, REMOTE_RIGHTS);

	connect_pair(other, sibling_of(server));
	assert_write_is_refused(other, view, 1);
	assert_window_works(client, view, 1);
}

CONNECTED_TEST(a_window_with_connection_scope_is_bound_again_after_its_endpoint_is_freed)
{
	DAT_RMR_HANDLE rmr = create_window(server, DAT_RMR_SCOPE_EP);

	bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	renew_ep(client, NULL);
	renew_ep(server, NULL);
	connect_pair(client, server);
	assert_window_works(client, bind_to_slot(server, rmr, 2, REMOTE_RIGHTS), 2);
}

static void send_invalidating(const struct side *client, const struct side *view, DAT_BOOLEAN invalidate)
{
	DAT_LMR_TRIPLET local = local_slot(client, 0);

	post_receives(view, 0, 1);
	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	assert_ok(dat_ep_post_send_with_invalidate(client->ep, 1, &local, cookie_of(0), NO_FLAGS, invalidate,
						   view->buffer.rmr_context));
}

static void invalidate(const struct side *client, const struct side *view)
{
	send_invalidating(client, view, DAT_TRUE);

	const DAT_DTO_COMPLETION_EVENT_DATA received = expect_success(view->recv_evd, 0);

	assert_int_equal(received.operation, DAT_DTO_RECEIVE_WITH_INVALIDATE);
	assert_int_equal(received.rmr_context, view->buffer.rmr_context);
	assert_int_equal(received.transfered_length, SLOT_SIZE);
	assert_true(slots_arrived(view, 0, 1));
	assert_int_equal(expect_success(client->request_evd, 0).operation, DAT_DTO_SEND);
}

CONNECTED_TEST(a_send_invalidates_a_key_only_if_asked_and_the_receiver_is_told_which)
{
	const struct side *view = bind_to_slot(server, create_window(server, DAT_RMR_SCOPE_EP), 1, REMOTE_RIGHTS);

	send_invalidating(client, view, DAT_FALSE);
	assert_int_equal(expect_success(server->recv_evd, 0).operation, DAT_DTO_RECEIVE);
	expect_success(client->request_evd, 0);
	assert_window_works(client, view, 1);
	invalidate(client, view);
	assert_write_is_refused(client, view, 1);
}

CONNECTED_TEST(a_window_that_a_peer_invalidated_is_bound_again)
{
	DAT_RMR_HANDLE rmr = create_window(server, DAT_RMR_SCOPE_EP);

	for (uint64_t n = 1; n < 4; n++) {
		const struct side *view = bind_to_slot(server, rmr, n, REMOTE_RIGHTS);

		assert_window_works(client, view, n);
		invalidate(client, view);
	}
}

CONNECTED_TEST(a_send_that_would_invalidate_a_window_with_zone_scope_ends_its_connection_and_spares_the_key)
{
	const struct side *other = sibling_of(client);
	const struct side *view = bind_to_slot(server, create_window(server, DAT_RMR_SCOPE_PZ), 1, REMOTE_RIGHTS);

	if (is_soft_roce(server))
		skip_on_this_provider("Soft-RoCE lets a send invalidate such a window");
	connect_pair(other, sibling_of(server));
	send_invalidating(client, view, DAT_TRUE);
	expect_connection_end(server);
	expect_connection_end(client);
	assert_int_not_equal(next_completion(server->recv_evd).status, DAT_DTO_SUCCESS);
	assert_int_equal(next_completion(client->request_evd).user_cookie.as_64, 0);
	assert_window_works(other, view, 1);
}

static void assert_reads_to(const struct side *client, const struct side *server, const struct side *view, uint64_t n)
{
	const DAT_RMR_TRIPLET local = remote_slot(view, n), remote = remote_slot(server, n);

	fill_pattern(slot(server, n), SLOT_SIZE, n);
	assert_ok(dat_ep_post_rdma_read_to_rmr(client->ep, &local, cookie_of(n), &remote, NO_FLAGS));

	const DAT_DTO_COMPLETION_EVENT_DATA read = expect_success(client->request_evd, n);

	assert_int_equal(read.operation, DAT_DTO_RDMA_READ);
	assert_int_equal(read.transfered_length, SLOT_SIZE);
	assert_true(slots_arrived(client, n, n + 1));
}

CONNECTED_TEST(a_read_lands_in_memory_that_is_named_by_a_regions_remote_key)
{
	const DAT_RMR_TRIPLET remote = remote_slot(server, 0);

	assert_bad_argument(dat_ep_post_rdma_read_to_rmr(client->ep, NULL, cookie_of(0), &remote, NO_FLAGS), 2);
	assert_reads_to(client, server, client, 1);
}

EACH_SCOPE_TEST(a_read_lands_in_memory_that_is_named_by_a_window)
{
	assert_reads_to(server, client, bind_to_slot(server, rmr, 1, REMOTE_RIGHTS), 1);
}

EACH_SCOPE_TEST(an_abrupt_close_frees_a_bound_window)
{
	bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_bad_handle(dat_rmr_free(rmr), RMR);
}
