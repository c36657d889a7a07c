/* A transfer that fails: it ends its own connection, at once and once, and touches no memory that it may not. */
#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

/* Nobody polls the transfer's EVD until the owner has been told. */
static void expect_broken(const struct side *owner, const struct side *peer)
{
	expect_connection_event(owner, BROKEN);
	assert_int_equal(ep_state(owner), DAT_EP_STATE_DISCONNECTED);
	expect_connection_end(peer);
}

/* Where only the target checks a request, its sender may learn no more than that the connection has ended. */
static void expect_refusal(const struct side *sender, const struct side *target)
{
	if (!provider_of(sender)->succeeds_before_delivery) {
		expect_broken(sender, target);
		return;
	}
	expect_connection_end(sender);
	assert_int_equal(ep_state(sender), DAT_EP_STATE_DISCONNECTED);
	expect_connection_end(target);
}

static void assert_write_fails(const struct side *client, const struct side *server, DAT_RMR_TRIPLET remote)
{
	DAT_LMR_TRIPLET local = local_slot(client, 0);

	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	expect_refusal(client, server);
	expect_completion(client->request_evd, 0,
			  provider_of(client)->succeeds_before_delivery ? DAT_DTO_SUCCESS : DAT_DTO_ERR_REMOTE_ACCESS);
}

/* The region lies at the start of the server's buffer, which must stay zero. */
static void assert_region_protects(const struct side *client, const struct side *server, const struct buffer *region,
				   size_t offset)
{
	assert_write_fails(client, server, remote_segment(region, offset, SLOT_SIZE));
	assert_true(bytes_are(server->buffer.bytes, 2 * (size_t)SLOT_SIZE, 0));
}

CONNECTED_TEST(a_write_past_the_region_fails)
{
	const struct buffer region = register_memory(server, server->buffer.bytes, SLOT_SIZE, ALL_RIGHTS);

	assert_region_protects(client, server, &region, 1);
}

CONNECTED_TEST(a_write_without_the_right_fails)
{
	const struct buffer region = register_memory(server, server->buffer.bytes, SLOT_SIZE,
						     DAT_MEM_PRIV_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG);

	assert_region_protects(client, server, &region, 0);
}

CONNECTED_TEST(a_write_to_a_freed_region_fails)
{
	assert_ok(dat_lmr_free(server->buffer.lmr));
	assert_region_protects(client, server, &server->buffer, 0);
}

CONNECTED_TEST(a_write_to_another_zone_fails)
{
	server->pz = create_pz(server);

	const struct buffer region = register_memory(server, server->buffer.bytes, SLOT_SIZE, ALL_RIGHTS);

	assert_region_protects(client, server, &region, 0);
}

CONNECTED_TEST(a_read_without_the_right_fails)
{
	server->buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_WRITE_FLAG);
	fill_pattern(slot(server, 0), SLOT_SIZE, 0);
	assert_ok(post_read(client, server, 0, NO_FLAGS));
	expect_refusal(client, server);

	/* Soft-iWARP does not pass the target's reason on. */
	const DAT_DTO_COMPLETION_STATUS status =
		is_soft_iwarp(client) ? DAT_DTO_ERR_FLUSHED : DAT_DTO_ERR_REMOTE_ACCESS;

	assert_int_equal(expect_completion(client->request_evd, 0, status).operation, DAT_DTO_RDMA_READ);
	assert_true(bytes_are(slot(client, 0), SLOT_SIZE, 0));
}

CONNECTED_TEST(a_write_from_a_freed_region_fails)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, BEYOND_INLINE_SIZE);
	const DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, BEYOND_INLINE_SIZE);

	assert_ok(dat_lmr_free(client->buffer.lmr));
	assert_ok(dat_ep_post_rdma_write(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	expect_broken(client, server);

	const DAT_DTO_COMPLETION_STATUS status = next_completion(client->request_evd).status;

	/* Soft-RoCE stops the queue pair and reports only the flush. */
	assert_true(status == status_of_wrong_local_key(client) || status == DAT_DTO_ERR_FLUSHED);
}

CONNECTED_TEST(a_message_longer_than_its_receive_fails_as_a_receive)
{
	DAT_LMR_TRIPLET local = local_segment(&server->buffer, 0, SLOT_SIZE / 2);

	assert_ok(dat_ep_post_recv(server->ep, 1, &local, cookie_of(0), NO_FLAGS));
	post_receives(server, 1, 3);
	post_sends(client, 0, 1);
	expect_broken(server, client);

	const DAT_DTO_COMPLETION_EVENT_DATA failed = next_completion(server->recv_evd);

	assert_int_equal(failed.user_cookie.as_64, 0);
	assert_int_equal(failed.operation, DAT_DTO_RECEIVE);
	/* Soft-RoCE calls it an error of the queue pair. */
	assert_true(failed.status == DAT_DTO_ERR_LOCAL_LENGTH || failed.status == DAT_DTO_ERR_LOCAL_EP);
	assert_flushed(server->recv_evd, 1, 3);
	assert_true(bytes_are(server->buffer.bytes + SLOT_SIZE / 2, SLOT_SIZE, 0));
	assert_int_equal(next_completion(client->request_evd).status == DAT_DTO_SUCCESS,
			 provider_of(client)->succeeds_before_delivery);
}

CONNECTED_TEST(a_suppressed_failure_is_reported_and_what_follows_is_flushed)
{
	struct side stale = *server;

	if (provider_of(client)->succeeds_before_delivery)
		skip_on_this_provider("a write succeeds before its key is checked");
	stale.buffer = create_buffer(server, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	assert_ok(dat_lmr_free(stale.buffer.lmr));
	post_receives(client, 0, 2);
	post_writes(client, server, 0, 1, NO_FLAGS);
	post_writes(client, server, 1, 2, SUPPRESS);
	post_writes(client, &stale, 2, 3, SUPPRESS);
	post_writes(client, server, 3, 5, SUPPRESS);
	expect_broken(client, server);
	expect_success(client->request_evd, 0);
	expect_completion(client->request_evd, 2, DAT_DTO_ERR_REMOTE_ACCESS);
	assert_flushed(client->request_evd, 3, 5);
	assert_flushed(client->recv_evd, 0, 2);
	assert_true(slots_arrived(server, 0, 2) && bytes_are(slot(server, 3), SLOT_SIZE, 0));
	expect_silence(client->connect_evd);
	assert_empty(server->connect_evd);
	assert_empty(client->request_evd);
}

CONNECTED_TEST(a_failure_spares_other_connections_and_a_reset_mends_it)
{
	const struct side *spared = sibling_of(client), *its_peer = sibling_of(server);

	connect_pair(spared, its_peer);
	assert_write_fails(client, server, remote_segment(&server->buffer, (size_t)SLOT_COUNT * SLOT_SIZE, SLOT_SIZE));
	assert_connection_works(spared, its_peer);
	assert_ok(dat_ep_reset(client->ep));
	assert_ok(dat_ep_reset(server->ep));
	connect_pair(client, server);
	assert_connection_works(client, server);
}

CHILD_ROLE(fail_a_write_and_read_the_log)
{
	static const char *const messages[] = {
		[DAT_DTO_ERR_REMOTE_ACCESS] = "RDMA write failed: the remote key, range or right is wrong",
		[DAT_DTO_ERR_LOCAL_PROTECTION] = "RDMA write failed: a local key, range or right is wrong",
		[DAT_DTO_ERR_LOCAL_EP] = "RDMA write failed: the endpoint cannot do it",
	};
	const struct side *client = open_side(), *server = open_listening_side();
	char qualifier[32];
	DAT_EVENT event;
	DAT_COUNT more;

	connect_pair(client, server);

	const struct doomed_write write = prepare_doomed_write(client, server);
	struct capture *capture = begin_capture();
	const DAT_RETURN posted = post_doomed_write(client, write);
	const DAT_RETURN waited = dat_evd_wait(client->connect_evd, TEST_TIMEOUT, 1, &event, &more);
	const char *text = end_capture(capture);

	assert_ok(posted);
	assert_ok(waited);
	if (!getenv("DAPL_DBG_TYPE")) {
		assert_string_equal(text, "");
		return;
	}
	snprintf(qualifier, sizeof(qualifier), "qualifier %u)", (unsigned int)server->qualifier);
	assert_non_null(strstr(text, messages[write.status]));
	assert_non_null(strstr(text, client->attributes->ia.adapter_name));
	assert_non_null(strstr(text, qualifier));
	assert_int_equal(strstr(text, "peer QP ") != NULL, provider_of(client)->has_address_per_adapter);
	assert_null(strstr(text, "4441:504c")); /* "DAPL" in ucm's address, when that is taken for IPv6 */
}

TEST(a_failed_operation_is_logged_with_its_cause_and_its_peer_only_if_asked)
{
	expect_clean_exit(spawn_role("fail_a_write_and_read_the_log"));
	set_environment("DAPL_DBG_TYPE", "0x83");
	expect_clean_exit(spawn_role("fail_a_write_and_read_the_log"));
}
