#include "test/support/guest/device.h"

#include "test/support/guest/fake_verbs.h"
#include "test/support/guest/guest.h"
#include "test/support/suite.h"

void expect_async(const struct side *side, DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason)
{
	const DAT_EVENT event = expect_event(side->async_evd, number);

	assert_ptr_equal(event.event_data.asynch_error_event_data.dat_handle, subject);
	assert_int_equal(event.event_data.asynch_error_event_data.reason, reason);
}

void limit_inline_size(uint32_t size)
{
	static struct profile limited;

	limited = *profile_named("mlx5");
	limited.inline_size = size;
	fake_verbs()->profile = &limited;
}

bool goes_inline(const struct side *side, const struct side *peer, size_t size)
{
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, size);
	const DAT_RMR_TRIPLET remote = remote_segment(&peer->buffer, 0, size);

	assert_ok(dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	expect_success(side->request_evd, 0);
	return fake_verbs()->last_request.send_flags & IBV_SEND_INLINE;
}

void expect_port_trouble(const struct side *side)
{
	expect_async(side, DAT_ASYNC_ERROR_IA_CATASTROPHIC, side->ia, DAT_IA_OTHER_ERROR);
}

void expect_port_recovery(const struct side *side)
{
	DAT_EVENT event = next_event(side->async_evd);

	/* Soft-RoCE may say more than once that a port is down. */
	while (event.event_number == DAT_ASYNC_ERROR_IA_CATASTROPHIC)
		event = next_event(side->async_evd);
	assert_int_equal(event.event_number, DAT_HA_UP_TO_MULTI_PATH);
	assert_ptr_equal(event.event_data.asynch_error_event_data.dat_handle, side->ia);
}

void assert_flap_is_reported(const char *entry, const char *interface)
{
	const struct side *first = open_entry(entry);
	const struct side *second = open_entry(entry);

	set_link(interface, false);
	expect_port_trouble(first);
	expect_port_trouble(second);
	assert_entry_fails(entry, DAT_INVALID_ADDRESS);

	set_link(interface, true);
	expect_port_recovery(first);
	expect_port_recovery(second);
	expect_silence(open_entry(entry)->async_evd);
	assert_empty(first->async_evd);
}

void assert_drop_breaks_a_write(const char *entry, const char *interface)
{
	const struct side *client = open_entry(entry);
	struct side *server = open_entry(entry);

	start_listening(server);
	connect_pair(client, server);
	set_link(interface, false);
	post_writes(client, server, 0, 1, NO_FLAGS);
	assert_int_not_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
	expect_connection_event(client, BROKEN);
}

struct side *connect_to_itself(const struct side *client)
{
	struct side *server = sibling_of(client);

	server->connect_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(server, NULL);
	start_listening(server);
	connect_pair(client, server);
	return server;
}
