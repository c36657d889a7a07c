#include "test/providers/soft/bystanders.h"

#include "test/support/suite.h"

struct bystanders gather_bystanders(void)
{
	struct side *server = open_listening_side();
	const struct bystanders bystanders = { server, open_side(), sibling_of(server) };
	uint8_t *guarded = scratch_pages(3 * (size_t)SLOT_SIZE);

	connect_pair(bystanders.client, bystanders.its_peer);
	server->buffer = register_memory(server, guarded + SLOT_SIZE, SLOT_SIZE, ALL_RIGHTS);
	return bystanders;
}

void assert_bystanders_are_well(const struct bystanders *bystanders)
{
	const struct side *server = bystanders->server, *newcomer = sibling_of(bystanders->client);

	assert_true(bytes_are(server->buffer.bytes - SLOT_SIZE, SLOT_SIZE, 0));
	assert_true(bytes_are(server->buffer.bytes + SLOT_SIZE, SLOT_SIZE, 0));
	assert_empty(server->cr_evd);
	assert_empty(server->connect_evd);
	assert_connection_works(bystanders->client, bystanders->its_peer);
	assert_ok(dat_ep_reset(server->ep));
	connect_pair(newcomer, server);
	disconnect_pair(newcomer, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(dat_ep_reset(server->ep));
}
