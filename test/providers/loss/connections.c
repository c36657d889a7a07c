/* Reliable connections over a link that loses and reorders packets. */
#include "test/providers/loss/links.h"
#include "test/providers/loss/partner.h"
#include "test/support/suite.h"

enum {
	INCOMING_SLOT,
	OUTGOING_SLOT,
	USED_SLOTS
};

/* Each end sends as soon as it is told, when its peer may still be waiting for the last message of the set-up. */
static void send_when_established(const struct side *hub, struct side *const sides[LINKS])
{
	bool established[LINKS] = { false };

	for (size_t i = 0; i < LINKS; i++) {
		const DAT_CONNECTION_EVENT_DATA data =
			expect_event(hub->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED).event_data.connect_event_data;
		const size_t link = link_of(sides, data.ep_handle);

		mark_once(established, link, "established");
		if (is_requester(link))
			assert_int_equal(read_label(data.private_data, (size_t)data.private_data_size), link);
		write_label(slot(sides[link], OUTGOING_SLOT), link);
		assert_ok(post_send(sides[link], OUTGOING_SLOT, NO_FLAGS));
	}
}

static void expect_messages(const struct side *hub, struct side *const sides[LINKS])
{
	bool sent[LINKS] = { false }, received[LINKS] = { false };

	for (size_t i = 0; i < LINKS; i++) {
		const size_t link = link_of(sides, expect_success(hub->recv_evd, INCOMING_SLOT).ep_handle);

		mark_once(received, link, "received on");
		assert_int_equal(read_label(slot(sides[link], INCOMING_SLOT), LABEL_SIZE), link);
		mark_once(sent, link_of(sides, expect_success(hub->request_evd, OUTGOING_SLOT).ep_handle), "sent on");
	}
}

/* A third of the links are ended by one host, a third by the other, and a third by both at once. */
static void disconnect_all(const struct side *hub, struct side *const sides[LINKS])
{
	bool ended[LINKS] = { false };

	for (size_t link = 0; link < LINKS; link++)
		if (link % 3 != own_rank)
			assert_ok(dat_ep_disconnect(sides[link]->ep, link < LINKS / 2 ? DAT_CLOSE_GRACEFUL_FLAG
										      : DAT_CLOSE_ABRUPT_FLAG));
	for (size_t i = 0; i < LINKS; i++) {
		const DAT_EVENT event = expect_event(hub->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);

		mark_once(ended, link_of(sides, event.event_data.connect_event_data.ep_handle), "disconnected");
	}
}

TEST(every_connection_comes_up_carries_data_and_ends_with_no_event_given_twice)
{
	const struct side *hub = open_hub();
	struct side *sides[LINKS];

	for (size_t link = 0; link < LINKS; link++) {
		sides[link] = sibling_of(hub);
		sides[link]->buffer = create_buffer(hub, (size_t)USED_SLOTS * SLOT_SIZE, ALL_RIGHTS);
		assert_ok(post_receive(sides[link], INCOMING_SLOT));
	}
	start_links(hub, sides, expect_request);
	send_when_established(hub, sides);
	expect_messages(hub, sides);
	await_other_guest();
	disconnect_all(hub, sides);
	expect_no_repeats(hub);
	assert_empty(hub->recv_evd);
	for (size_t link = 0; link < LINKS; link++)
		free_endpoint_and_buffer(sides[link]);
	close_side_gracefully(hub);
}
