/* Datagram exchanges over a link that loses and reorders packets. */
#include "test/providers/loss/links.h"
#include "test/providers/loss/partner.h"
#include "test/support/suite.h"

enum {
	/* Link n belongs to endpoint n modulo this, on both hosts. It is odd, so that each endpoint has both roles. */
	ENDPOINTS = 5,
	/* The slots below this are for receives, and the one at it for sends. */
	RECEIVES = SLOT_COUNT - 1,
	/* At 5% loss, the chance that any datagram is lost in all of them is below 10^-20. */
	MAX_ROUNDS = 20,
};

struct links {
	const struct side *hub;
	struct side *sides[LINKS];
	struct exchange exchanges[LINKS];
	bool heard[LINKS];
};

static void expect_exchanges(struct links *links)
{
	bool established[LINKS] = { false };

	for (size_t i = 0; i < LINKS; i++) {
		const struct exchange exchange = next_exchange(links->hub->connect_evd);
		const DAT_CONNECTION_EVENT_DATA *data = &exchange.connection;
		const size_t link = read_label(data->private_data, (size_t)data->private_data_size);

		mark_once(established, link, "established");
		assert_ptr_equal(data->ep_handle, links->sides[link]->ep);
		assert_int_equal(exchange.type, is_requester(link) ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH);
		links->exchanges[link] = exchange;
	}
}

static void send_label(const struct links *links, size_t link)
{
	const struct side *side = links->sides[link];

	write_label(slot(side, RECEIVES), link);
	assert_ok(post_datagram(side, &links->exchanges[link].address, RECEIVES, NO_FLAGS));
	expect_datagram_sent(side, RECEIVES, DATAGRAM_SIZE);
}

static void take_label(struct links *links, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const uint64_t n = data->user_cookie.as_64;
	const struct side *side = links->sides[link_of(links->sides, data->ep_handle)];

	assert_int_equal(event->event_number, DAT_IB_DTO_EVENT);
	assert_moved((struct completion){ *data, extension_of(event) }, GRH_SIZE + DATAGRAM_SIZE);

	const size_t link = read_label(slot(side, n) + GRH_SIZE, LABEL_SIZE);

	assert_ptr_equal(links->sides[link], side);
	links->heard[link] = true;
	memset(slot(side, n), 0, SLOT_SIZE);
	assert_ok(post_receive(side, n));
}

/* Datagrams are not repeated for us: in each round a host sends those that its partner still lacks. */
static void deliver_labels(struct links *links)
{
	bool delivered[LINKS] = { false };
	DAT_EVENT event;
	DAT_COUNT more;

	for (int round = 0; memchr(delivered, false, LINKS) || memchr(links->heard, false, LINKS); round++) {
		require(round < MAX_ROUNDS);
		for (size_t link = 0; link < LINKS; link++)
			if (!delivered[link])
				send_label(links, link);
		await_other_guest();
		while (dat_evd_wait(links->hub->recv_evd, QUIET_TIME, 1, &event, &more) == DAT_SUCCESS)
			take_label(links, &event);
		swap_with_partner(links->heard, delivered, sizeof(delivered));
	}
}

TEST(every_exchange_comes_up_carries_data_and_is_freed_with_no_event_given_twice)
{
	struct links *links = scratch(sizeof(*links));

	links->hub = open_hub();
	for (size_t link = 0; link < ENDPOINTS; link++) {
		links->sides[link] = ud_sibling_of(links->hub, RECEIVES);
		post_receives(links->sides[link], 0, RECEIVES);
	}
	for (size_t link = ENDPOINTS; link < LINKS; link++)
		links->sides[link] = links->sides[link % ENDPOINTS];
	start_links(links->hub, links->sides, expect_ud_request);
	expect_exchanges(links);
	deliver_labels(links);
	for (size_t link = 0; link < LINKS; link++)
		free_exchange(links->sides[link], &links->exchanges[link]);
	expect_no_repeats(links->hub);
	for (size_t link = 0; link < ENDPOINTS; link++)
		free_endpoint_and_buffer(links->sides[link]);
	close_side_gracefully(links->hub);
}
