#include "test/support/stx.h"

DATX_STX_HANDLE create_stx(const struct side *side, DAT_COUNT depth)
{
	DATX_STX_HANDLE stx;

	assert_true(has_feature(side, DATX_ATTR_STX));
	assert_ok(datx_stx_create(side->request_evd, depth, &stx));
	return stx;
}

DAT_COUNT outstanding(DATX_STX_HANDLE stx)
{
	DAT_COUNT count;

	prefill(count);
	assert_ok(datx_stx_query(stx, NULL, &count));
	return count;
}

DAT_RETURN try_create_stx_ep(const struct side *side, DATX_STX_HANDLE stx, const DAT_EP_ATTR *attributes,
			     DAT_EP_HANDLE *ep)
{
	return datx_stx_ep_create(stx, side->pz, side->recv_evd, side->connect_evd, DAT_HANDLE_NULL, attributes, ep);
}

struct side *stx_sibling_of(const struct side *side, DATX_STX_HANDLE stx, DAT_COUNT depth)
{
	const DAT_EP_ATTR attributes = attributes_for(side, depth);
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	assert_ok(try_create_stx_ep(side, stx, &attributes, &sibling->ep));
	return sibling;
}

struct stx_link connect_from_stx(const struct side *client, const struct side *server, DATX_STX_HANDLE stx,
				 DAT_COUNT depth)
{
	const struct stx_link link = { stx_sibling_of(client, stx, depth), sibling_of(server) };

	connect_pair(link.client, link.server);
	return link;
}

void assert_budget_is_whole(const struct side *client, const struct side *server, DATX_STX_HANDLE stx)
{
	DAT_COUNT depth;

	assert_ok(datx_stx_query(stx, &depth, NULL));
	assert_int_equal(outstanding(stx), 0);

	const struct stx_link links[] = { connect_from_stx(client, server, stx, depth),
					  connect_from_stx(client, server, stx, depth) };

	for (DAT_COUNT n = 0; n < depth; n++)
		assert_ok(post_write(links[n % 2].client, server, (uint64_t)n, NO_FLAGS));
	assert_full(post_write(links[depth % 2].client, server, 0, NO_FLAGS));
	assert_int_equal(outstanding(stx), depth);
	for (DAT_COUNT n = 0; n < depth; n++)
		assert_int_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
	assert_int_equal(outstanding(stx), 0);
	for (size_t i = 0; i < COUNT_OF(links); i++) {
		disconnect_pair(links[i].client, links[i].server, DAT_CLOSE_GRACEFUL_FLAG);
		assert_ok(dat_ep_free(links[i].client->ep));
		assert_ok(dat_ep_free(links[i].server->ep));
	}
}
