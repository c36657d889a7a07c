/* Each call for a resource fails in turn while scalable endpoints are made and connected. */
#include "test/support/scalable.h"
#include "test/stress/failures/attempt.h"
#include "test/stress/failures/trials.h"

/* Makes the scalable endpoint anew, now that calls may fail. */
static void recreate(const struct scalable *scalable)
{
	DAT_EP_HANDLE lanes[LANES];

	for (size_t i = 0; i < LANES; i++)
		lanes[i] = scalable->lanes[i]->ep;
	assert_ok(datx_sep_free(scalable->whole->ep));
	make(scalable->whole->ep, datx_sep_create(scalable->whole->connect_evd, LANES, lanes, &scalable->whole->ep));
}

static bool accepts(const struct scalable *server)
{
	DAT_EVENT event;

	if (dat_evd_dequeue(server->whole->cr_evd, &event) != DAT_SUCCESS)
		return false;
	assert_int_equal(event.event_extension_data[0], LANES);
	assert_ok(datx_sep_accept(server->whole->ep, event.event_data.cr_arrival_event_data.cr_handle, 0, NULL));
	return true;
}

/* A failure may end the attempt, but each end that has begun gets an event, and everything can be freed. */
static void connecting(void)
{
	give_up_on_silence_soon();

	struct side *near = open_listening_side(), *far = open_lane_listener();
	const struct scalable *client = create_scalable(near, LANES), *server = create_scalable(far, LANES);
	bool is_accepted = false;
	DAT_EVENT event;

	assert_ok(dat_psp_free(far->psp));
	begin_trial(0);
	make(far->psp, datx_sep_listen(far->ia, far->qualifier, far->cr_evd, &far->psp));
	recreate(client);
	recreate(server);
	while (needs_repeating(HERE, "datx_sep_connect", try_connect_lanes(client, far, CONNECT_TIMEOUT)))
		assert_int_equal(ep_state(client->lanes[0]), DAT_EP_STATE_UNCONNECTED);
	assert_eventually((is_accepted = is_accepted || accepts(server),
			   dat_evd_dequeue(near->connect_evd, &event) == DAT_SUCCESS));

	const bool is_established = is_accepted &&
				    next_event(far->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED &&
				    event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED;

	stop_failing();
	require(is_established || call_has_failed());
	/* On TCP a lane takes its buffer at its first read, so the failure may have broken it since. */
	if (!call_has_failed())
		assert_lanes_work(client, server);
	if (is_established) {
		assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_ABRUPT_FLAG));
		expect_connection_end(client->whole);
		expect_connection_end(server->whole);
	}
	free_scalable(client);
	free_scalable(server);
	assert_ok(dat_ep_free(near->ep));
	assert_ok(dat_ep_free(far->ep));
	close_side_gracefully(near);
	close_side_gracefully(far);
}

TEST(while_connecting_scalable_endpoints)
{
	fail_each_call_of(connecting);
	require(was_ever_failed("calloc") || was_ever_failed("aligned_alloc"));
}
