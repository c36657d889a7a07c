#include "test/providers/loss/links.h"

#include "test/providers/loss/partner.h"
#include "test/support/suite.h"

struct introduction {
	struct sockaddr_in6 address;
	DAT_CONN_QUAL qualifier;
};

struct side *open_hub(void)
{
	struct side *hub = open_side();
	const DAT_EVD_HANDLE evds[] = { hub->cr_evd, hub->connect_evd, hub->recv_evd, hub->request_evd };

	assert_ok(dat_ep_free(hub->ep));
	for (size_t i = 0; i < COUNT_OF(evds); i++)
		assert_ok(dat_evd_resize(evds[i], 2 * LINKS));
	start_listening(hub);
	return hub;
}

void free_endpoint_and_buffer(const struct side *side)
{
	assert_ok(dat_ep_free(side->ep));
	assert_ok(dat_lmr_free(side->buffer.lmr));
}

void expect_no_repeats(const struct side *hub)
{
	await_other_guest();
	pause_for(2 * (uint64_t)SECOND);
	assert_empty(hub->cr_evd);
	assert_empty(hub->connect_evd);
	assert_empty(hub->request_evd);
	assert_empty(hub->async_evd);
	await_other_guest();
}

bool is_requester(size_t link)
{
	return link % 2 == own_rank;
}

size_t link_of(struct side *const sides[LINKS], DAT_EP_HANDLE ep)
{
	for (size_t link = 0; link < LINKS; link++)
		if (sides[link]->ep == ep)
			return link;
	fail_at(HERE, "an event names no endpoint of ours");
}

void write_label(uint8_t *label, size_t link)
{
	label[0] = (uint8_t)link;
	fill_pattern(label + 1, LABEL_SIZE - 1, 2 * link + own_rank);
}

size_t read_label(const uint8_t *label, size_t size)
{
	assert_int_equal(size, LABEL_SIZE);

	const size_t link = label[0];

	require(link < LINKS && has_pattern(label + 1, LABEL_SIZE - 1, 2 * link + !own_rank));
	return link;
}

void mark_once(bool seen[LINKS], size_t link, const char *what)
{
	if (seen[link])
		fail_at(HERE, "link %zu was %s twice", link, what);
	seen[link] = true;
}

void start_links(const struct side *hub, struct side *const sides[LINKS],
		 DAT_CR_HANDLE (*next_request)(const struct side *hub))
{
	struct introduction mine = { .qualifier = hub->qualifier }, theirs;
	bool requested[LINKS] = { false };
	uint8_t label[LABEL_SIZE];

	memcpy(&mine.address, address_of(hub), sizeof(mine.address));
	swap_with_partner(&mine, &theirs, sizeof(mine));
	for (size_t link = own_rank; link < LINKS; link += 2) {
		write_label(label, link);
		assert_ok(dat_ep_connect(sides[link]->ep, (DAT_IA_ADDRESS_PTR)&theirs.address, theirs.qualifier,
					 DAT_TIMEOUT_INFINITE, LABEL_SIZE, label, DAT_QOS_BEST_EFFORT,
					 DAT_CONNECT_DEFAULT_FLAG));
	}
	for (size_t i = 0; i < LINKS / 2; i++) {
		DAT_CR_HANDLE cr = next_request(hub);
		const DAT_CR_PARAM param = query_request(cr);
		const size_t link = read_label(param.private_data, (size_t)param.private_data_size);

		assert_false(is_requester(link));
		mark_once(requested, link, "requested");
		write_label(label, link);
		assert_ok(dat_cr_accept(cr, sides[link]->ep, LABEL_SIZE, label));
	}
}
