/* Changing an endpoint before it connects. */
#include "test/support/suite.h"

#define DEPTHS (DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS | DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS)
#define SEGMENTS (DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV | DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV)
#define OBJECTS                                                                                                        \
	(DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE | DAT_EP_FIELD_REQUEST_EVD_HANDLE |                     \
	 DAT_EP_FIELD_CONNECT_EVD_HANDLE)

/* Gives the side, but not yet its endpoint, another zone, buffer and EVDs. */
static DAT_EP_PARAM make_new_objects(struct side *side)
{
	side->pz = create_pz(side);
	side->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	side->recv_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->request_evd = create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	side->connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	return (DAT_EP_PARAM){
		.pz_handle = side->pz,
		.recv_evd_handle = side->recv_evd,
		.request_evd_handle = side->request_evd,
		.connect_evd_handle = side->connect_evd,
		.ep_attr = attributes_for(side, DEFAULT_DEPTH + 1),
	};
}

static void assert_unchanged(const struct side *side, const DAT_EP_PARAM *before)
{
	const DAT_EP_PARAM after = query_ep(side);

	assert_ptr_equal(after.pz_handle, before->pz_handle);
	assert_ptr_equal(after.recv_evd_handle, before->recv_evd_handle);
	assert_ptr_equal(after.request_evd_handle, before->request_evd_handle);
	assert_ptr_equal(after.connect_evd_handle, before->connect_evd_handle);
	assert_memory_equal(&after.ep_attr, &before->ep_attr, offsetof(DAT_EP_ATTR, ep_transport_specific_count));
}

PAIR_TEST(new_depths_and_segment_limits_take_effect)
{
	DAT_LMR_TRIPLET two[] = { local_slot(client, 0), local_slot(client, 1) };
	DAT_EP_PARAM param;

	/* Fields outside the mask must not be read. */
	prefill(param);
	param.ep_attr.max_recv_dtos = param.ep_attr.max_request_dtos = 40;
	param.ep_attr.max_recv_iov = param.ep_attr.max_request_iov = 1;
	assert_ok(dat_ep_modify(client->ep, DEPTHS | SEGMENTS, &param));
	assert_int_equal(query_ep(client).ep_attr.max_recv_dtos, 40);
	assert_int_equal(query_ep(client).ep_attr.max_rdma_read_in, DEFAULT_READS);
	connect_pair(client, server);
	assert_connection_works(client, server);

	assert_bad_argument(dat_ep_post_recv(client->ep, 2, two, cookie_of(0), NO_FLAGS), 2);
	post_receives(client, 0, 40);
	assert_error_type(post_receive(client, 40), DAT_INSUFFICIENT_RESOURCES);
	post_writes(client, server, 0, 40, NO_FLAGS);
	expect_completions(client->request_evd, 0, 40, DAT_DTO_SUCCESS);
}

PAIR_TEST(a_new_zone_and_evds_take_effect_and_release_the_old)
{
	const struct side old = *client;
	const DAT_EP_PARAM param = make_new_objects(client);

	assert_ok(dat_ep_modify(client->ep, OBJECTS, &param));
	assert_ok(dat_evd_free(old.recv_evd));
	assert_ok(dat_evd_free(old.request_evd));
	assert_ok(dat_evd_free(old.connect_evd));
	assert_ok(dat_lmr_free(old.buffer.lmr));
	assert_ok(dat_pz_free(old.pz));
	assert_bad_state(dat_evd_free(client->recv_evd), EVD_IN_USE);
	connect_pair(client, server);
	assert_connection_works(client, server);
}

PAIR_TEST(an_endpoint_made_with_nothing_connects_once_it_is_complete)
{
	const DAT_EP_PARAM param = make_new_objects(client);

	assert_ok(dat_ep_create(client->ia, NULL, NULL, NULL, NULL, NULL, &client->ep));
	assert_ok(dat_ep_modify(client->ep, DAT_EP_FIELD_CONNECT_EVD_HANDLE, &param));
	assert_bad_state(try_connect(client, server), EP_NOTREADY);
	assert_ok(dat_ep_modify(client->ep, OBJECTS | DEPTHS | SEGMENTS, &param));
	connect_pair(client, server);
	assert_connection_works(client, server);
}

PAIR_TEST(posted_receives_allow_only_changes_that_keep_the_queues)
{
	const DAT_EP_PARAM_MASK masks[] = { DAT_EP_FIELD_PZ_HANDLE, DAT_EP_FIELD_RECV_EVD_HANDLE,
					    DAT_EP_FIELD_REQUEST_EVD_HANDLE, DEPTHS, SEGMENTS };
	const DAT_EP_PARAM before = query_ep(server);
	struct side other = *server;
	DAT_EP_PARAM param = make_new_objects(&other);

	/* With one segment, the last mask would change nothing. */
	const size_t changes = COUNT_OF(masks) - (default_segments(server) == 1);

	param.ep_attr.max_recv_iov = 1;
	post_receives(server, 0, 1);
	for (size_t i = 0; i < changes; i++)
		assert_error_type(dat_ep_modify(server->ep, masks[i] | DAT_EP_FIELD_CONNECT_EVD_HANDLE, &param),
				  DAT_INVALID_STATE);
	assert_unchanged(server, &before);

	assert_ok(dat_ep_modify(server->ep, DAT_EP_FIELD_CONNECT_EVD_HANDLE, &param));
	server->connect_evd = other.connect_evd;
	connect_pair(client, server);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
}

PAIR_TEST(a_refused_change_is_not_made_in_part)
{
	const DAT_EP_PARAM before = query_ep(client);
	struct side other = *client;
	DAT_EP_PARAM param = make_new_objects(&other);

	assert_bad_argument(dat_ep_modify(client->ep, DEPTHS | UINT64_C(1) << 40, &param), 2);
	assert_bad_argument(dat_ep_modify(client->ep, DEPTHS | DAT_EP_FIELD_EP_STATE, &param), 2);
	assert_bad_argument(dat_ep_modify(client->ep, DEPTHS, NULL), 3);
	param.ep_attr.max_request_dtos = client->attributes->ia.max_dto_per_ep + 1;
	assert_error_type(dat_ep_modify(client->ep, OBJECTS | DEPTHS, &param), DAT_INVALID_PARAMETER);
	param.connect_evd_handle = server->connect_evd;
	assert_true(dat_ep_modify(client->ep, OBJECTS, &param) & DAT_CLASS_ERROR);
	assert_unchanged(client, &before);
	assert_ok(dat_evd_free(other.recv_evd));
	connect_pair(client, server);
	assert_connection_works(client, server);
}
