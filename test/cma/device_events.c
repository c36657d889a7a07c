/* What the device reports by itself. */
#include "test/cma/fake_verbs.h"
#include "test/cma/guest.h"
#include "test/support/suite.h"

static void expect_async(const struct side *side, DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason)
{
	const DAT_EVENT event = expect_event(side->async_evd, number);

	assert_ptr_equal(event.event_data.asynch_error_event_data.dat_handle, subject);
	assert_int_equal(event.event_data.asynch_error_event_data.reason, reason);
}

TEST(a_port_that_goes_down_tells_every_adapter_and_opens_again_once_it_is_up)
{
	struct side *first = open_entry("flapping");
	struct side *second = open_entry("flapping");

	set_link("eth3", false);
	expect_async(first, DAT_ASYNC_ERROR_IA_CATASTROPHIC, first->ia, DAT_IA_OTHER_ERROR);
	expect_async(second, DAT_ASYNC_ERROR_IA_CATASTROPHIC, second->ia, DAT_IA_OTHER_ERROR);
	assert_entry_fails("flapping", DAT_INVALID_ADDRESS);

	set_link("eth3", true);
	open_entry("flapping");
	pause_for(QUIET_TIME);
	/* Soft-RoCE may say twice that the port is down. That it is up gives no event of any number. */
	for (DAT_EVENT event; dat_evd_dequeue(first->async_evd, &event) == DAT_SUCCESS;)
		assert_int_equal(event.event_number, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
}

TEST(a_write_on_a_link_that_has_dropped_fails_and_breaks_the_connection)
{
	/* A port of its own: Soft-RoCE makes no more connections on one that has been down, not even rping's. */
	struct side *client = open_entry("dropping");
	struct side *server = open_entry("dropping");

	start_listening(server);
	connect_pair(client, server);
	set_link("eth5", false);
	post_writes(client, server, 0, 1, NO_FLAGS);
	assert_int_not_equal(next_completion(client->request_evd).status, DAT_DTO_SUCCESS);
	expect_connection_event(client, BROKEN);
}

TEST(a_fatal_device_error_is_reported_and_another_ports_trouble_is_not)
{
	fake_verbs()->injects_events = true;

	const struct side *side = open_side();

	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ERR, .element.port_num = 2 });
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_PORT_ACTIVE, .element.port_num = 1 });
	inject_event((struct ibv_async_event){ .event_type = IBV_EVENT_SRQ_LIMIT_REACHED });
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
	struct side *server = sibling_of(client);

	server->connect_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(server, NULL);
	start_listening(server);
	connect_pair(client, server);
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
