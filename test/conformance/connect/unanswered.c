/* Giving up a request that nobody answers. On iWARP the kernel holds its QP until the answer, and no call may wait. */
#include "test/support/suite.h"

enum {
	/* Long enough for the request to arrive on a slow machine. */
	TIME_OUT = SECOND,
	/* Half of the shortest time for which a driver awaits an answer. */
	TOO_LONG = 5 * SECOND,
};

/* An endpoint whose zone, region and EVDs nothing else uses. Receives 0 to 2 are posted. */
static struct side *lone_requester(const struct side *client)
{
	struct side *side = scratch(sizeof(*side));

	*side = *client;
	side->pz = create_pz(side);
	side->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	side->recv_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->request_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	assert_ok(try_create_ep(side, NULL, &side->ep));
	post_receives(side, 0, 3);
	return side;
}

static void free_all_but_the_endpoint(const struct side *side)
{
	assert_flushed(side->recv_evd, 0, 3);
	assert_ok(dat_evd_free(side->recv_evd));
	assert_ok(dat_evd_free(side->request_evd));
	assert_ok(dat_evd_free(side->connect_evd));
	assert_ok(dat_lmr_free(side->buffer.lmr));
	assert_ok(dat_pz_free(side->pz));
}

/* The adapter serves other connections both before and after the late answer. */
static void assert_adapter_unharmed(const struct side *client, const struct side *server, DAT_CR_HANDLE cr)
{
	connect_pair(client, server);
	assert_ok(dat_cr_reject(cr, 0, NULL));
	expect_silence(client->connect_evd);
	assert_connection_works(client, server);
	assert_empty(client->async_evd);
}

PAIR_TEST(all_that_a_request_used_can_be_freed_as_soon_as_it_times_out)
{
	const struct side *requester = lone_requester(client);
	const uint64_t start = now();

	assert_ok(try_connect_to(requester->ep, address_of(server), server->qualifier, TIME_OUT));

	DAT_CR_HANDLE cr = expect_request(server);

	expect_connection_event(requester, TIMED_OUT);
	assert_ok(dat_ep_free(requester->ep));
	free_all_but_the_endpoint(requester);
	assert_in_range(now() - start, TIME_OUT, TIME_OUT + TOO_LONG);
	assert_adapter_unharmed(client, server, cr);
}

PAIR_TEST(all_that_a_request_used_can_be_freed_as_soon_as_it_is_cancelled)
{
	const struct side *requester = lone_requester(client);
	DAT_CR_HANDLE cr = request_connection(requester, server);
	const uint64_t start = now();

	assert_ok(dat_ep_disconnect(requester->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(requester, DISCONNECTED);
	assert_ok(dat_ep_free(requester->ep));
	free_all_but_the_endpoint(requester);
	assert_in_range(now() - start, 0, TOO_LONG);
	assert_adapter_unharmed(client, server, cr);
}

PAIR_TEST(all_that_a_request_uses_can_be_freed_while_it_waits)
{
	const struct side *requester = lone_requester(client);
	DAT_CR_HANDLE cr = request_connection(requester, server);
	const uint64_t start = now();

	assert_ok(dat_ep_free(requester->ep));
	expect_connection_event(requester, DISCONNECTED);
	free_all_but_the_endpoint(requester);
	assert_in_range(now() - start, 0, TOO_LONG);
	assert_adapter_unharmed(client, server, cr);
}
