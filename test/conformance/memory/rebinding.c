/* Binds that are refused or flushed. They leave alone what another bind has achieved. */
#include "test/support/suite.h"
#include "test/support/window.h"

enum {
	LONG_WRITE = 1 << 20
};

static void assert_opens(const struct side *client, const struct side *view, uint64_t n)
{
	memset(slot(view, n), 0, SLOT_SIZE);
	post_writes(client, view, n, n + 1, NO_FLAGS);
	expect_success(client->request_evd, n);
	assert_true(slots_arrived(view, n, n + 1));
}

/* Long writes keep the device's queue busy while rebinds fill the rest of it. */
static void rebind_until_refused(const struct side *client, const struct side *server, DAT_RMR_SCOPE scope,
				 uint64_t depth, uint64_t writes)
{
	const struct buffer source = create_buffer(server, LONG_WRITE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(client, LONG_WRITE, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&sink, 0, LONG_WRITE);
	DAT_LMR_TRIPLET local = local_segment(&source, 0, LONG_WRITE);
	DAT_RMR_HANDLE rmr = create_window(server, scope);
	struct side view = *bind_to_slot(server, rmr, 1, REMOTE_RIGHTS);
	uint64_t rebinds = 0;
	DAT_RETURN status;

	for (uint64_t n = 0; n < writes; n++)
		assert_ok(dat_ep_post_rdma_write(server->ep, 1, &local, cookie_of(n), &remote, NO_FLAGS));
	while ((status = try_bind(server, rmr, local_slot(server, 1), REMOTE_RIGHTS, &view.buffer.rmr_context)) ==
	       DAT_SUCCESS)
		require(++rebinds <= depth - writes);
	assert_error_type(status, DAT_INSUFFICIENT_RESOURCES);
	require(2 * rebinds >= depth - writes);
	expect_completions(server->request_evd, 0, writes, DAT_DTO_SUCCESS);
	for (; rebinds > 0; rebinds--)
		expect_bind(server, rmr, DAT_DTO_SUCCESS);
	assert_int_equal(query_window(rmr).rmr_context, view.buffer.rmr_context);
	assert_opens(client, &view, 1);
}

/*
 * A device may round its queue up to 15, so these depths leave it little or no room to spare. A rebind may take two
 * slots, so the writes leave an odd and an even number free.
 */
static void assert_refused_rebind_keeps_key(const struct side *client, const struct side *server, DAT_RMR_SCOPE scope)
{
	for (DAT_COUNT depth = 12; depth <= 14; depth += 2) {
		for (uint64_t writes = 1; writes <= 2; writes++) {
			const DAT_EP_ATTR attributes = attributes_for(server, depth);
			struct side *user = sibling_of(client), *binder = sibling_of(server);

			renew_ep(binder, &attributes);
			connect_pair(user, binder);
			rebind_until_refused(user, binder, scope, (uint64_t)depth, writes);
		}
	}
}

PAIR_TEST(a_rebind_that_a_full_queue_refuses_leaves_the_last_key_working_with_zone_scope)
{
	assert_refused_rebind_keeps_key(client, server, DAT_RMR_SCOPE_PZ);
}

PAIR_TEST(a_rebind_that_a_full_queue_refuses_leaves_the_last_key_working_with_connection_scope)
{
	assert_refused_rebind_keeps_key(client, server, DAT_RMR_SCOPE_EP);
}

/* Returns the server's end of another connection, on which a bind of the window waits. */
static const struct side *queue_bind_elsewhere(const struct side *client, const struct side *server, DAT_RMR_HANDLE rmr)
{
	struct side *other = sibling_of(server);
	DAT_RMR_CONTEXT key;

	if (is_soft_roce(server))
		skip_on_this_provider("Soft-RoCE binds out of turn, and fails the bind if a send is repeated");
	other->request_evd = create_evd(server, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	renew_ep(other, NULL);
	connect_pair(sibling_of(client), other);
	stall_requests(other);
	post_writes(other, client, 1, 2, NO_FLAGS);
	assert_ok(try_bind(other, rmr, local_slot(other, 2), REMOTE_RIGHTS, &key));
	return other;
}

static void assert_binding_outlasts_flush(const struct side *client, const struct side *server, DAT_RMR_HANDLE rmr,
					  const struct side *flushed)
{
	const struct side *view = bind_to_slot(server, rmr, 3, REMOTE_RIGHTS);

	assert_ok(dat_ep_disconnect(flushed->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(flushed, DISCONNECTED);
	assert_int_equal(query_window(rmr).lmr_triplet.segment_length, SLOT_SIZE);
	assert_opens(client, view, 3);
	assert_flushed(flushed->request_evd, 0, 2);
	expect_bind(flushed, rmr, DAT_RMR_BIND_FAILURE);
}

TEST(a_flushed_bind_spares_a_window_that_has_since_been_bound_elsewhere)
{
	for (DAT_RMR_SCOPE scope = DAT_RMR_SCOPE_EP; scope <= DAT_RMR_SCOPE_PZ; scope++) {
		const struct side *client = open_side(), *server = open_listening_side();
		DAT_RMR_HANDLE rmr = create_window(server, scope);

		connect_pair(client, server);
		assert_binding_outlasts_flush(client, server, rmr, queue_bind_elsewhere(client, server, rmr));
	}
}

CONNECTED_TEST(a_flushed_bind_of_a_freed_window_spares_the_window_that_has_its_handle_now)
{
	DAT_RMR_HANDLE freed = create_window(server, DAT_RMR_SCOPE_PZ), rmr = freed;
	const struct side *flushed = queue_bind_elsewhere(client, server, freed);

	for (int tries = 0; tries == 0 || rmr != freed; tries++) {
		/* Earlier tests may have left that many handles to be used first. */
		require(tries < 4 << 20);
		assert_ok(dat_rmr_free(rmr));
		rmr = create_window(server, DAT_RMR_SCOPE_PZ);
	}
	assert_binding_outlasts_flush(client, server, rmr, flushed);
}
