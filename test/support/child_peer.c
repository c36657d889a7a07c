#include "test/support/child_peer.h"

#include "test/support/suite.h"

size_t large_size(const struct side *side)
{
	return provider_of(side)->uses_verbs ? 64 << 10 : 8 << 20;
}

struct side *listen_for_parent(void)
{
	struct side *side = open_listening_side();

	side->buffer = create_buffer(side, large_size(side), ALL_RIGHTS);
	introduce(side);
	return side;
}

struct side *accept_parent(void)
{
	struct side *side = listen_for_parent();

	post_receives(side, 0, 1);
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);
	return side;
}

struct child_peer *start_connecting_to_child(const struct side *side, const char *role)
{
	struct child_peer *peer = scratch(sizeof(*peer));
	struct introduction *introduction = &peer->introduction;

	peer->child = spawn_role(role);
	channel_receive(peer->child->channel, introduction, sizeof(*introduction));
	peer->side.buffer = introduction->buffer;
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&introduction->address, introduction->qualifier,
				 DAT_TIMEOUT_INFINITE));
	await_child(peer->child);
	return peer;
}

struct child_peer *connect_to_child(const struct side *side, const char *role)
{
	struct child_peer *peer = start_connecting_to_child(side, role);

	expect_connection_event(side, ESTABLISHED);
	return peer;
}

CHILD_ROLE(stay_connected)
{
	accept_parent();
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}
