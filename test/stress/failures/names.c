/* Each call for a resource fails in turn while names are published and resolved. */
#include "test/stress/failures/trials.h"
#include "test/support/name.h"

static void publishing_and_resolving(void)
{
	struct side *side = open_listening_side();
	struct resolution *found = prepare_resolution(side, host_of(side), unique_name(), TEST_TIMEOUT);

	begin_trial(0);
	while (needs_repeating(HERE, "datx_name_publish", datx_name_publish(side->psp, found->name, NULL)))
		assert_error_type(datx_name_withdraw(side->psp), DAT_INVALID_STATE);
	make(found->address, try_resolve(found));
	assert_leads_to(found, side);
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

TEST(while_publishing_and_resolving_a_name)
{
	fail_each_call_of(publishing_and_resolving);
	require(was_ever_failed("malloc") && was_ever_failed("socket") && was_ever_failed("bind") &&
		was_ever_failed("epoll_ctl"));
}

/* Only the trial's failure may keep the request from arriving. */
static void connecting_to_an_ip_address(void)
{
	set_environment("DAPL_UCM_NAMES", "1");

	struct side *client = open_side(), *server = open_side();
	DAT_SOCK_ADDR *host = &host_of(server)->any;
	DAT_EVENT event;

	begin_trial(0);
	make(server->psp,
	     dat_psp_create_any(server->ia, &server->qualifier, server->cr_evd, DAT_PSP_CONSUMER_FLAG, &server->psp));
	while (needs_repeating(HERE, "dat_ep_connect", try_connect_to(client->ep, host, server->qualifier, 2 * SECOND)))
		assert_int_equal(ep_state(client), DAT_EP_STATE_UNCONNECTED);
	assert_eventually(dat_evd_dequeue(server->cr_evd, &event) == DAT_SUCCESS ||
			  dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS);
	require(event.event_number == DAT_CONNECTION_REQUEST_EVENT || call_has_failed());
}

SIDE_TEST(while_ucm_connects_to_an_ip_address)
{
	if (!provider_of(side)->has_address_per_adapter)
		skip_on_this_provider("its addresses are IP addresses already");
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	fail_each_call_of(connecting_to_an_ip_address);
	require(was_ever_failed("socket"));
}
