/* Making endpoints, and what they report. */
#include "test/support/suite.h"

static void assert_ep_fields_written(const DAT_EP_PARAM *param)
{
	assert_written(param->comm.domain);
	assert_written(param->comm.type);
	assert_written(param->comm.protocol);
	assert_written(param->local_ia_address_ptr);
	assert_written(param->local_port_qual);
	assert_written(param->remote_ia_address_ptr);
	assert_written(param->remote_port_qual);
	assert_written(param->ep_attr.srq_soft_hw);
	assert_written(param->ep_attr.max_rdma_read_iov);
	assert_written(param->ep_attr.max_rdma_write_iov);
	assert_written(param->ep_attr.ep_transport_specific_count);
	assert_written(param->ep_attr.ep_transport_specific);
	assert_written(param->ep_attr.ep_provider_specific_count);
	assert_written(param->ep_attr.ep_provider_specific);
}

SIDE_TEST(a_new_endpoint_reports_its_objects_and_the_default_attributes)
{
	const DAT_EP_PARAM param = query_ep(side);

	assert_ep_fields_written(&param);
	assert_ptr_equal(param.ia_handle, side->ia);
	assert_int_equal(param.ep_state, DAT_EP_STATE_UNCONNECTED);
	assert_ptr_equal(param.pz_handle, side->pz);
	assert_ptr_equal(param.recv_evd_handle, side->recv_evd);
	assert_ptr_equal(param.request_evd_handle, side->request_evd);
	assert_ptr_equal(param.connect_evd_handle, side->connect_evd);
	assert_null(param.srq_handle);
	assert_int_equal(param.ep_attr.service_type, DAT_SERVICE_TYPE_RC);
	assert_int_equal(param.ep_attr.qos, DAT_QOS_BEST_EFFORT);
	assert_in_range(param.ep_attr.max_message_size, 1, side->attributes->ia.max_message_size);
	assert_in_range(param.ep_attr.max_rdma_size, 1, side->attributes->ia.max_rdma_size);
	assert_int_equal(param.ep_attr.recv_completion_flags, DAT_COMPLETION_EVD_THRESHOLD_FLAG);
	assert_int_equal(param.ep_attr.request_completion_flags, DAT_COMPLETION_EVD_THRESHOLD_FLAG);
	assert_int_equal(param.ep_attr.max_recv_dtos, DEFAULT_DEPTH);
	assert_int_equal(param.ep_attr.max_request_dtos, DEFAULT_DEPTH);
	assert_int_equal(param.ep_attr.max_recv_iov, default_segments(side));
	assert_int_equal(param.ep_attr.max_request_iov, default_segments(side));
	assert_int_equal(param.ep_attr.max_rdma_read_in, DEFAULT_READS);
	assert_int_equal(param.ep_attr.max_rdma_read_out, DEFAULT_READS);
}

CONNECTED_TEST(connected_endpoints_report_both_addresses)
{
	const DAT_EP_PARAM active = query_ep(client), passive = query_ep(server);

	assert_ep_fields_written(&active);
	assert_ep_fields_written(&passive);
	assert_int_equal(active.ep_state, DAT_EP_STATE_CONNECTED);
	assert_int_equal(passive.ep_state, DAT_EP_STATE_CONNECTED);
	assert_true(same_host(active.local_ia_address_ptr, address_of(client)));
	assert_true(same_host(active.remote_ia_address_ptr, address_of(server)));
	assert_true(same_host(passive.local_ia_address_ptr, address_of(server)));
	assert_true(same_host(passive.remote_ia_address_ptr, address_of(client)));
	assert_int_equal(active.remote_port_qual, server->qualifier);
}

/* Each count of the attributes, with the adapter's limit for it. */
static const struct {
	size_t attribute, limit;
} counts[] = {
	{ offsetof(DAT_EP_ATTR, max_recv_dtos), offsetof(DAT_IA_ATTR, max_dto_per_ep) },
	{ offsetof(DAT_EP_ATTR, max_request_dtos), offsetof(DAT_IA_ATTR, max_dto_per_ep) },
	{ offsetof(DAT_EP_ATTR, max_recv_iov), offsetof(DAT_IA_ATTR, max_iov_segments_per_dto) },
	{ offsetof(DAT_EP_ATTR, max_request_iov), offsetof(DAT_IA_ATTR, max_iov_segments_per_dto) },
	{ offsetof(DAT_EP_ATTR, max_rdma_read_in), offsetof(DAT_IA_ATTR, max_rdma_read_per_ep_in) },
	{ offsetof(DAT_EP_ATTR, max_rdma_read_out), offsetof(DAT_IA_ATTR, max_rdma_read_per_ep_out) },
};

static DAT_COUNT count_at(const void *structure, size_t offset)
{
	return *(const DAT_COUNT *)((const char *)structure + offset);
}

SIDE_TEST(each_count_may_reach_the_adapters_limit_and_no_more)
{
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		const DAT_COUNT limit = count_at(&side->attributes->ia, counts[i].limit);
		DAT_EP_ATTR attributes = attributes_for(side, 4);
		DAT_COUNT *count = (DAT_COUNT *)((char *)&attributes + counts[i].attribute);
		DAT_EP_HANDLE ep;

		prefill(ep);
		*count = -1;
		assert_bad_argument(try_create_ep(side, &attributes, &ep), 6);
		*count = limit + 1;
		assert_bad_argument(try_create_ep(side, &attributes, &ep), 6);
		assert_untouched(ep);
		*count = limit;
		if (count == &attributes.max_request_dtos && quirks_of(side)->limits_queue_size &&
		    DAT_GET_TYPE(try_create_ep(side, &attributes, &ep)) == DAT_INSUFFICIENT_RESOURCES)
			continue;
		renew_ep(side, &attributes);
		attributes = query_ep(side).ep_attr;
		assert_int_equal(*count, limit);
	}
}

/* DAPL 2.1.10 never read these two, so its programs may leave anything there. */
SIDE_TEST(rdma_segment_limits_beyond_the_adapters_are_lowered)
{
	const DAT_COUNT limit = side->attributes->ia.max_iov_segments_per_dto;
	const DAT_COUNT asked[] = { limit, limit + 1, INT32_MAX };
	DAT_EP_ATTR attributes = attributes_for(side, 4);

	for (size_t i = 0; i < COUNT_OF(asked); i++) {
		attributes.max_rdma_read_iov = attributes.max_rdma_write_iov = asked[i];
		renew_ep(side, &attributes);
		assert_int_equal(query_ep(side).ep_attr.max_rdma_read_iov, limit);
		assert_int_equal(query_ep(side).ep_attr.max_rdma_write_iov, limit);
	}
	attributes.max_rdma_read_iov = attributes.max_rdma_write_iov = -1;
	renew_ep(side, &attributes);
	assert_in_range(query_ep(side).ep_attr.max_rdma_read_iov, 0, limit);
	assert_in_range(query_ep(side).ep_attr.max_rdma_write_iov, 0, limit);
}

SIDE_TEST(attributes_must_fit_the_evds_and_a_refusal_holds_nothing)
{
	DAT_EP_ATTR attributes[4] = { attributes_for(side, 4), attributes_for(side, 4), attributes_for(side, 4),
				      attributes_for(side, 4) };
	const DAT_EP_ATTR good = attributes_for(side, 4);
	DAT_EP_HANDLE ep;

	assert_ok(dat_ep_free(side->ep));
	assert_ok(dat_lmr_free(side->buffer.lmr));
	prefill(ep);
	attributes[0].max_recv_dtos = 0;
	attributes[1].max_request_dtos = 0;
	attributes[2].max_recv_iov = -1;
	attributes[3].recv_completion_flags = SUPPRESS;
	for (size_t i = 0; i < COUNT_OF(attributes); i++)
		assert_bad_argument(try_create_ep(side, &attributes[i], &ep), 6);
	assert_bad_argument(dat_ep_create(side->ia, side->pz, NULL, side->request_evd, NULL, &good, &ep), 6);
	assert_bad_argument(dat_ep_create(side->ia, side->pz, side->recv_evd, NULL, NULL, &good, &ep), 6);
	assert_bad_argument(try_create_ep(side, &good, NULL), 7);
	assert_untouched(ep);
	assert_ok(dat_evd_free(side->recv_evd));
	assert_ok(dat_evd_free(side->request_evd));
	assert_ok(dat_evd_free(side->connect_evd));
	assert_ok(dat_pz_free(side->pz));
}

SIDE_TEST(an_evd_must_carry_the_stream_that_it_is_given_for)
{
	DAT_HANDLE made;

	assert_bad_handle(dat_ep_create(side->ia, side->pz, side->cr_evd, NULL, NULL, NULL, &made), EVD_RECV);
	assert_bad_handle(dat_ep_create(side->ia, side->pz, NULL, side->cr_evd, NULL, NULL, &made), EVD_REQUEST);
	assert_bad_handle(dat_ep_create(side->ia, side->pz, NULL, NULL, side->recv_evd, NULL, &made), EVD_CONN);
	assert_bad_handle(dat_psp_create(side->ia, 45248, side->connect_evd, DAT_PSP_CONSUMER_FLAG, &made), EVD_CR);
}

PAIR_TEST(endpoints_with_one_queue_each_carry_data_one_way)
{
	client->recv_evd = server->request_evd = DAT_HANDLE_NULL;
	renew_ep(client, NULL);
	renew_ep(server, NULL);
	assert_int_equal(query_ep(client).ep_attr.max_recv_dtos, 0);
	assert_int_equal(query_ep(server).ep_attr.max_request_dtos, 0);
	connect_pair(client, server);
	assert_true(post_receive(client, 0) & DAT_CLASS_ERROR);
	assert_true(post_send(server, 0, NO_FLAGS) & DAT_CLASS_ERROR);
	post_receives(server, 0, 1);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	disconnect_pair(server, client, DAT_CLOSE_GRACEFUL_FLAG);
}

static void assert_idle(const struct side *side, DAT_BOOLEAN receives, DAT_BOOLEAN requests)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE state;

	prefill(recv_idle);
	prefill(request_idle);
	assert_ok(dat_ep_get_status(side->ep, &state, &recv_idle, &request_idle));
	assert_int_equal(recv_idle, receives);
	assert_int_equal(request_idle, requests);
}

CONNECTED_TEST(a_queue_is_idle_when_nothing_is_outstanding)
{
	assert_idle(client, DAT_TRUE, DAT_TRUE);
	post_receives(client, 0, 2);
	assert_idle(client, DAT_FALSE, DAT_TRUE);
	post_sends(server, 0, 2);
	expect_completions(client->recv_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_idle(client, DAT_TRUE, DAT_TRUE);
	if (provider_of(client)->needs_receive_first)
		return;
	stall_requests(client);
	post_writes(client, server, 1, 2, NO_FLAGS);
	assert_idle(client, DAT_TRUE, DAT_FALSE);
	post_receives(server, 0, 1);
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_idle(client, DAT_TRUE, DAT_TRUE);
}
