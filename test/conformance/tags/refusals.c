/* Calls that are refused, and change nothing. */
#include "test/support/tag.h"

#include <dat2/dat_registry.h>

static const DATX_MATCH any = { .ignore = ANY_TAG };

SIDE_TEST(a_queue_has_its_limits_and_holds_its_zone_and_its_evd)
{
	static const DATX_TAGQ_ATTR bad[] = {
		{ .max_receives = -1 },
		{ .max_receives = (1 << 20) + 1 },
		{ .slots = 1 },
		{ .slots = 1025 },
		{ .eager_size = 63 },
		{ .eager_size = 65537 },
		{ .budget = 2 * (EAGER_SIZE + 64) - 1 },
		{ .budget = (32 << 20) + 1 },
	};
	const DATX_TAGQ_ATTR largest = { 1 << 20, 1024, 65536, 32 << 20 };
	DAT_PZ_HANDLE pz = create_pz(side);
	DAT_EVD_HANDLE evd = create_evd(side, 1, DAT_EVD_DTO_FLAG);
	DATX_TAGQ_HANDLE tagq;
	DAT_HANDLE_TYPE type;

	need_segments(side, 2);
	prefill(tagq);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_bad_argument(datx_tagq_create(pz, evd, &bad[i], &tagq), 3);
	assert_bad_handle(datx_tagq_create(evd, evd, NULL, &tagq), PZ);
	assert_error_type(datx_tagq_create(pz, side->connect_evd, NULL, &tagq), DAT_INVALID_HANDLE);
	assert_bad_argument(datx_tagq_create(pz, evd, NULL, NULL), 4);
	assert_untouched(tagq);

	assert_ok(datx_tagq_create(pz, evd, &largest, &tagq));
	assert_ok(dat_get_handle_type(tagq, &type));
	assert_int_equal(type, DATX_HANDLE_TYPE_TAGQ);
	assert_error_type(dat_pz_free(pz), DAT_INVALID_STATE);
	assert_error_type(dat_evd_free(evd), DAT_INVALID_STATE);
	assert_ok(datx_tagq_free(tagq));
	assert_error_type(datx_tagq_free(tagq), DAT_INVALID_HANDLE);
	assert_error_type(datx_tag_cancel(tagq, cookie_of(0)), DAT_INVALID_HANDLE);
	assert_ok(dat_pz_free(pz));
	assert_ok(dat_evd_free(evd));
}

TEST(an_endpoint_needs_its_arguments_and_holds_its_queue)
{
	const struct side *side = open_tagged_side(NULL);
	DAT_EP_HANDLE ep;

	prefill(ep);
	assert_bad_argument(datx_tag_ep_create(side->tagq, side->connect_evd, 0, &ep), 3);
	assert_bad_argument(datx_tag_ep_create(side->tagq, side->connect_evd, 65536, &ep), 3);
	assert_bad_argument(datx_tag_ep_create(side->tagq, side->connect_evd, 1, NULL), 4);
	assert_bad_handle(datx_tag_ep_create(side->tagq, DAT_HANDLE_NULL, 1, &ep), EVD_CONN);
	assert_bad_handle(datx_tag_ep_create(side->tagq, side->recv_evd, 1, &ep), EVD_CONN);
	assert_error_type(datx_tag_ep_create(side->pz, side->connect_evd, 1, &ep), DAT_INVALID_HANDLE);
	assert_untouched(ep);

	receive_tagged(side, 0, any);
	assert_error_type(datx_tagq_free(side->tagq), DAT_INVALID_STATE);
	assert_ok(dat_ep_free(side->ep));
	assert_empty(side->recv_evd);
	assert_ok(datx_tagq_free(side->tagq));
	expect_tag_event(side, false, 0, DAT_DTO_ERR_FLUSHED);
}

TEST(an_endpoint_with_more_slots_than_the_adapter_has_receives_is_refused)
{
	set_environment("DAPL_WR_MAX", "64");

	const struct side *side = open_side();
	DATX_TAGQ_HANDLE tagq;
	DAT_EP_HANDLE ep;

	need_segments(side, 2);
	assert_ok(datx_tagq_create(side->pz, side->recv_evd, &(DATX_TAGQ_ATTR){ .slots = 61 }, &tagq));
	assert_error_type(datx_tag_ep_create(tagq, side->connect_evd, 1, &ep), DAT_INSUFFICIENT_RESOURCES);
}

TAGGED_TEST(tagged_and_ordinary_calls_do_not_mix)
{
	const DATX_BUFFER from = tag_buffer(client, 0, 8);
	const struct side *plain = sibling_of(client), *unconnected = tagged_sibling_of(client);
	DAT_EP_PARAM param = query_ep(unconnected);

	assert_error_type(post_send(client, 0, NO_FLAGS), DAT_INVALID_STATE);
	assert_error_type(post_write(client, server, 0, NO_FLAGS), DAT_INVALID_STATE);
	assert_error_type(post_receive(client, 0), DAT_INVALID_STATE);
	assert_error_type(post_receive(unconnected, 0), DAT_INVALID_STATE);
	assert_error_type(dat_ep_modify(unconnected->ep, DAT_EP_FIELD_EP_ATTR_QOS, &param), DAT_INVALID_STATE);
	assert_error_type(datx_tag_send(plain->ep, &from, 0, DAT_FALSE, cookie_of(0), NO_FLAGS), DAT_INVALID_STATE);
	assert_bad_state(datx_tag_send(unconnected->ep, &from, 0, DAT_FALSE, cookie_of(0), NO_FLAGS), EP_UNCONNECTED);
	assert_bad_handle(datx_tag_send(client->tagq, &from, 0, DAT_FALSE, cookie_of(0), NO_FLAGS), EP);
	assert_bad_argument(
		datx_tag_send(client->ep, &from, 0, DAT_FALSE, cookie_of(0), DAT_COMPLETION_BARRIER_FENCE_FLAG), 6);
	assert_error_type(datx_tag_recv(client->ep, &from, &any, cookie_of(0)), DAT_INVALID_HANDLE);
	assert_bad_argument(datx_tag_recv(client->tagq, &from, NULL, cookie_of(0)), 3);
	assert_bad_argument(datx_tag_probe(client->tagq, &any, DAT_FALSE, NULL), 4);

	static const DAT_PROVIDER other_provider;
	const DAT_PROVIDER *foreign_object = &other_provider;
	DAT_HANDLE strangers[] = { plain->ep, server->ep, client->tagq, &foreign_object };

	for (size_t i = 0; i < COUNT_OF(strangers); i++)
		assert_bad_handle(
			datx_tag_recv(client->tagq, &from, &(DATX_MATCH){ .source = strangers[i] }, cookie_of(0)), EP);
	assert_empty(client->recv_evd);
}

static void assert_both_refuse(const struct side *side, const DATX_BUFFER *buffer, DAT_RETURN_TYPE type)
{
	assert_error_type(datx_tag_send(side->ep, buffer, 0, DAT_FALSE, cookie_of(0), NO_FLAGS), type);
	assert_error_type(datx_tag_recv(side->tagq, buffer, &any, cookie_of(0)), type);
}

TAGGED_TEST(a_buffer_must_lie_in_a_region_of_the_zone_that_has_the_right)
{
	struct side *foreign = scratch(sizeof(*foreign));

	*foreign = *client;
	foreign->pz = create_pz(client);

	const struct buffer other_zone = create_buffer(foreign, 8, ALL_RIGHTS),
			    freed = create_buffer(client, 8, ALL_RIGHTS),
			    closed = create_buffer(client, 8, DAT_MEM_PRIV_LOCAL_READ_FLAG),
			    open = create_buffer(client, 8, ALL_RIGHTS),
			    local = create_buffer(client, 8, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	const DAT_SEG_LENGTH most = client->attributes->ia.max_rdma_size;

	assert_ok(dat_lmr_free(freed.lmr));
	assert_both_refuse(client, NULL, DAT_INVALID_PARAMETER);
	assert_both_refuse(client, &(DATX_BUFFER){ open.lmr, open.bytes, 9 }, DAT_INVALID_PARAMETER);
	assert_both_refuse(client, &(DATX_BUFFER){ open.lmr, open.bytes - 1, 1 }, DAT_INVALID_PARAMETER);
	assert_both_refuse(client, &(DATX_BUFFER){ other_zone.lmr, other_zone.bytes, 8 }, DAT_PROTECTION_VIOLATION);
	assert_both_refuse(client, &(DATX_BUFFER){ closed.lmr, closed.bytes, 8 }, DAT_PRIVILEGES_VIOLATION);
	assert_both_refuse(client, &(DATX_BUFFER){ freed.lmr, freed.bytes, 8 }, DAT_INVALID_HANDLE);
	assert_both_refuse(client, &(DATX_BUFFER){ DAT_HANDLE_NULL, open.bytes, 8 }, DAT_INVALID_HANDLE);
	assert_both_refuse(client, &(DATX_BUFFER){ client->recv_evd, open.bytes, 8 }, DAT_INVALID_HANDLE);
	if (most < UINT32_MAX)
		assert_both_refuse(client, &(DATX_BUFFER){ open.lmr, open.bytes, most + 1 }, DAT_LENGTH_ERROR);
	assert_int_equal(DAT_GET_TYPE(datx_tag_recv(client->tagq, &(DATX_BUFFER){ local.lmr, local.bytes, 8 }, &any,
						    cookie_of(0))),
			 client->attributes->provider.rdma_write_for_rdma_read_req ? DAT_PRIVILEGES_VIOLATION
										   : DAT_SUCCESS);
	assert_empty(client->recv_evd);
}

TAGGED_TEST(freeing_a_region_ends_its_receives_and_loses_no_message)
{
	const struct buffer brief = create_buffer(server, 8, ALL_RIGHTS);
	const DATX_BUFFER to = { brief.lmr, brief.bytes, 8 };

	assert_ok(datx_tag_recv(server->tagq, &to, &any, cookie_of(0)));
	receive_tagged(server, 1, any);
	assert_ok(dat_lmr_free(brief.lmr));
	assert_bad_handle(datx_tag_recv(server->tagq, &to, &any, cookie_of(0)), LMR);
	send_tagged(client, 0, 0, 8);
	expect_tag_event(server, false, 0, DAT_DTO_ERR_LOCAL_PROTECTION);
	expect_received(server, 1, 0, 8);
	assert_true(bytes_are(brief.bytes, 8, 0));
}

TEST(no_more_sends_and_receives_are_taken_than_were_asked_for)
{
	struct side *client = open_tagged_side(NULL),
		    *server = open_tagged_side(&(DATX_TAGQ_ATTR){ .max_receives = 2 });
	const DATX_BUFFER empty = { 0 };

	add_tagged_ep(client, 2);
	connect_pair(client, server);
	for (uint64_t n = 0; n < 2; n++) {
		send_until_matched(client, n, n, 0);
		receive_tagged(server, n, (DATX_MATCH){ .tag = 9 });
	}
	assert_error_type(datx_tag_send(client->ep, &empty, 0, DAT_FALSE, cookie_of(2), NO_FLAGS),
			  DAT_INSUFFICIENT_RESOURCES);
	assert_error_type(datx_tag_recv(server->tagq, &empty, &any, cookie_of(2)), DAT_INSUFFICIENT_RESOURCES);
	assert_ok(datx_tag_cancel(server->tagq, cookie_of(0)));
	receive_tagged(server, 2, any);
	expect_sent(client, 0);
	send_tagged(client, 2, 9, 0);
}
