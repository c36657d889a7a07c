/* What the device reports by itself. */
#include "test/support/guest/device.h"
#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

TEST(a_port_that_goes_down_and_comes_up_tells_every_adapter)
{
	assert_flap_is_reported("flapping", "eth3");
}

TEST(a_write_on_a_link_that_has_dropped_fails_and_breaks_the_connection)
{
	assert_drop_breaks_a_write("dropping", "eth5");
}

TEST(a_fatal_device_error_is_reported_and_another_ports_trouble_is_not)
{
	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ERR, .element.port_num = 2 });
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ACTIVE, .element.port_num = 1 });
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_SRQ_ERR });
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_DEVICE_FATAL });
	expect_async(side, DAT_ASYNC_ERROR_IA_CATASTROPHIC, side->ia, DAT_IA_CATASTROPHIC_ERROR);
	assert_empty(side->async_evd);
}

TEST(a_qp_error_breaks_its_connection_once)
{
	struct fake_verbs *fake = fake_verbs();

	fake->injects_events = true;

	const struct side *client = open_side();
	const struct ibv_async_event error = { .event_type = IBV_EVENT_QP_FATAL, .element.qp = fake->last_qp };
	const struct side *server = connect_to_itself(client);

	post_receives(client, 0, 3);
	inject_event(error);
	inject_event(error);
	expect_connection_event(client, BROKEN);
	assert_flushed(client->recv_evd, 0, 3);
	expect_connection_event(server, DISCONNECTED);
	expect_async(client, DAT_ASYNC_ERROR_EP_BROKEN, client->ep, DAT_EP_TRANSFER_TO_ERROR);
	expect_silence(client->connect_evd);
}

TEST(a_cq_error_names_its_evd)
{
	struct fake_verbs *fake = fake_verbs();

	fake->injects_events = true;

	const struct side *side = open_side();

	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_CQ_ERR, .element.cq = fake->last_qp->recv_cq });
	expect_async(side, DAT_ASYNC_ERROR_EVD_OVERFLOW, side->recv_evd, DAT_EVD_OVERFLOW_ERROR);
}

TEST(a_qp_error_before_any_connection_flushes_and_can_be_reset)
{
	struct fake_verbs *fake = fake_verbs();

	fake->injects_events = true;

	const struct side *side = open_side();

	post_receives(side, 0, 2);
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_QP_FATAL, .element.qp = fake->last_qp });
	expect_completions(side->recv_evd, 0, 2, DAT_DTO_ERR_FLUSHED);
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECTED);
	assert_empty(side->connect_evd);
	assert_ok(dat_ep_reset(side->ep));
}
