#include "test/stress/failures/attempt.h"

#include "test/stress/failures/trials.h"

/* A request may be left from an earlier attempt. Returns whether this attempt's has been accepted. */
static bool accepts(const struct side *server, uint8_t attempt)
{
	DAT_EVENT event;

	if (dat_evd_dequeue(server->cr_evd, &event) != DAT_SUCCESS)
		return false;

	const DAT_CR_HANDLE cr = event.event_data.cr_arrival_event_data.cr_handle;

	if (*(const uint8_t *)query_request(cr).private_data != attempt) {
		assert_ok(dat_cr_reject(cr, 0, NULL));
		return false;
	}
	while (needs_repeating(HERE, "dat_cr_accept", dat_cr_accept(cr, server->ep, 0, NULL)))
		continue;
	return true;
}

bool connects(const struct side *client, const struct side *server, DAT_TIMEOUT timeout)
{
	static uint8_t attempt;
	bool is_accepted = false;
	DAT_EVENT event;

	for (attempt++; needs_repeating(HERE, "dat_ep_connect",
					dat_ep_connect(client->ep, address_of(server), server->qualifier, timeout, 1,
						       &attempt, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	     attempt++)
		assert_int_equal(ep_state(client), DAT_EP_STATE_UNCONNECTED);
	assert_eventually((is_accepted = is_accepted || accepts(server, attempt),
			   dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS));
	return is_accepted && next_event(server->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED &&
	       event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED;
}
