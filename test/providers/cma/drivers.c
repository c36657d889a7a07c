/* What the drivers of real adapters do and Soft-RoCE does not, as far as a fake can show it. */
#include <errno.h>

#include "test/support/guest/device.h"
#include "test/support/guest/fake_verbs.h"
#include "test/support/process.h"
#include "test/support/suite.h"

TEST(an_inline_size_that_is_refused_with_no_errno_is_halved)
{
	fake_verbs()->profile = profile_named("bnxt_re");
	set_environment("DAPL_MAX_INLINE", "200");

	struct side *client = open_side();
	const struct side *server = open_listening_side();

	errno = ENOMEM;
	renew_ep(client, NULL);
	connect_pair(client, server);
	assert_true(goes_inline(client, server, 50));
	assert_false(goes_inline(client, server, 97));
}

TEST(a_depth_that_the_device_offers_and_refuses_is_named)
{
	fake_verbs()->profile = profile_named("mlx5");

	const struct side *side = open_side();
	const DAT_EP_ATTR attributes = ep_attributes(10000);
	DAT_EP_HANDLE ep;

	struct capture *capture = begin_capture();
	const DAT_RETURN status = try_create_ep(side, &attributes, &ep);

	assert_non_null(strstr(end_capture(capture), "ask for a lower max_request_dtos"));
	assert_error_type(status, DAT_INSUFFICIENT_RESOURCES);
}

TEST(windows_that_the_attributes_promise_and_the_driver_lacks_are_not_offered)
{
	struct fake_verbs *fake = fake_verbs();
	DAT_RMR_HANDLE rmr;

	fake->profile = profile_named("bnxt_re");
	fake->has_guid_of_its_own = true;

	const struct side *side = open_side();

	assert_int_equal(side->attributes->ia.max_rmrs, 0);
	assert_error_type(dat_rmr_create(side->pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
}

TEST(a_short_evd_keeps_all_completions_of_its_queues_where_no_cq_can_grow)
{
	enum {
		ENDPOINTS = 6,
		DEPTH = 12
	};
	const DAT_EP_ATTR attributes = ep_attributes(DEPTH);
	struct side *receivers[ENDPOINTS];

	fake_verbs()->profile = profile_named("qedr-roce");

	const struct side *client = open_side();
	const struct side *server = open_listening_side();
	DAT_EVD_HANDLE evd = create_evd(server, 2, DAT_EVD_DTO_FLAG);

	for (size_t i = 0; i < ENDPOINTS; i++) {
		const struct side *sender = sibling_of(client);

		receivers[i] = sibling_of(server);
		receivers[i]->recv_evd = evd;
		renew_ep(receivers[i], &attributes);
		post_receives(receivers[i], 0, DEPTH);
		connect_pair(sender, receivers[i]);
		post_sends(sender, 0, DEPTH);
		expect_completions(sender->request_evd, 0, DEPTH, DAT_DTO_SUCCESS);
	}
	assert_ok(dat_evd_resize(evd, 1000));
	for (int i = 0; i < ENDPOINTS * DEPTH; i++)
		assert_int_equal(next_completion(evd).status, DAT_DTO_SUCCESS);
	assert_empty(server->async_evd);
}

/* mlx4 would read such a length as 2 GiB, so the layer refuses it. */
TEST(no_empty_segment_of_a_receive_reaches_the_device)
{
	fake_verbs()->profile = profile_named("mlx4");

	const struct side *side = open_side();
	DAT_LMR_TRIPLET segments[] = { local_segment(&side->buffer, 0, 0), local_segment(&side->buffer, 8, 8) };

	assert_ok(dat_ep_post_recv(side->ep, 1, segments, cookie_of(0), NO_FLAGS));
	assert_ok(dat_ep_post_recv(side->ep, 2, segments, cookie_of(1), NO_FLAGS));
}

TEST(a_port_in_init_is_up_only_on_iwarp)
{
	struct fake_verbs *fake = fake_verbs();
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	fake->profile = profile_named("cxgb4");
	assert_error_type(dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia), DAT_INVALID_ADDRESS);
	fake->link = IWARP_LINK;
	assert_non_null(open_adapter(provider_name, &async_evd));
}

TEST(a_fatal_device_error_breaks_each_connection)
{
	fake_verbs()->injects_events = true;

	const struct side *client = open_side();
	const struct side *server = connect_to_itself(client);

	post_receives(client, 0, 2);
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_DEVICE_FATAL });
	expect_connection_event(client, BROKEN);
	expect_connection_event(server, BROKEN);
	assert_flushed(client->recv_evd, 0, 2);
}

/* The requester readies its queue pair last. */
TEST(the_path_has_the_traffic_class_and_the_timer_that_scm_and_ucm_would_give_it)
{
	const struct fake_verbs *fake = fake_verbs();
	DAT_NAMED_ATTR own_class = { DAT_IB_ATTR_TRAFFIC_CLASS, "40" };
	DAT_EP_ATTR attributes = ep_attributes(4);

	set_environment("DAPL_TCLASS", "104");
	set_environment("DAPL_ACK_TIMER", "17");

	const struct side *server = open_listening_side();
	struct side *client = open_side();

	connect_pair(client, server);
	assert_int_equal(fake->last_rtr.ah_attr.grh.traffic_class, 104);
	assert_int_equal(fake->last_rts.timeout, 17);

	attributes.ep_transport_specific = &own_class;
	attributes.ep_transport_specific_count = 1;
	client = sibling_of(client);
	renew_ep(client, &attributes);
	connect_pair(client, sibling_of(server));
	assert_int_equal(fake->last_rtr.ah_attr.grh.traffic_class, 40);
}

SIDE_TEST(a_bad_path_option_is_refused_and_a_list_that_was_never_set_is_ignored)
{
	DAT_NAMED_ATTR options[] = { { NULL, NULL }, { DAT_IB_ATTR_TRAFFIC_CLASS, "256" } };
	DAT_EP_ATTR attributes = ep_attributes(4);
	DAT_EP_HANDLE ep;

	attributes.ep_transport_specific = options;
	attributes.ep_transport_specific_count = 2;
	assert_bad_argument(try_create_ep(side, &attributes, &ep), 6);
	attributes.ep_transport_specific = (DAT_NAMED_ATTR *)16;
	assert_ok(try_create_ep(side, &attributes, &ep));
}
