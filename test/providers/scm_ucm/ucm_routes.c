/* What ucm spends on its peers, and on messages that cannot leave yet. */
#include "test/providers/scm_ucm/rig/network.h"
#include "test/providers/scm_ucm/rig/ud_peer.h"
#include "test/support/process.h"

#define FAR_GIDS "::ffff:10.9.0.0"

enum {
	MOST_THREADS = 16,
	MOST_ROUTES = 1024,
	SMALLEST_QUEUE = 8,
};

/* A DREQ for no connection, which is answered to the GID that it names. */
static void tell_from_host(const struct ud_peer *peer, uint32_t host)
{
	struct ud_peer far = *peer;

	far.self.endpoint.gid = gid_from(FAR_GIDS);
	put16(far.self.endpoint.gid.raw, sizeof(far.self.endpoint.gid) - sizeof(uint16_t), host);
	tell(peer, from_peer(&far, DREQ));
}

static struct ud_peer *peer_of_many_hosts(void)
{
	return requester_for(open_side_with((struct fake_port){ 0 }));
}

UCM_TEST(slow_peers_share_a_few_threads_which_end_afterwards)
{
	struct ud_peer *peer = peer_of_many_hosts();
	const size_t threads = count_threads();

	stall_lookups(FAR_GIDS);
	for (uint32_t host = 0; host < 3 * MOST_THREADS; host++)
		tell_from_host(peer, host);
	ask(peer); /* so those have been handled */
	assert_eventually(stalled_lookups() >= MOST_THREADS);
	assert_in_range(count_threads(), 0, threads + MOST_THREADS);
	end_stall(0);
	for (int host = 0; host < 3 * MOST_THREADS; host++)
		hear(peer, DREP);
	assert_eventually(count_threads() <= threads);
}

UCM_TEST(the_least_recently_used_routes_are_dropped)
{
	struct ud_peer *peer = peer_of_many_hosts();
	const size_t handles = address_handles_alive();

	for (uint32_t host = 0; host < MOST_ROUTES + 50; host++) {
		tell_from_host(peer, host);
		hear(peer, DREP);
	}
	assert_int_equal(address_handles_alive(), handles + MOST_ROUTES);
	tell_from_host(peer, 0);
	hear(peer, DREP);
}

UCM_TEST(messages_that_find_the_queue_full_leave_later_and_in_order)
{
	set_environment("DAPL_UCM_QP_SIZE", "8");

	struct ud_peer *peer = acceptor_for(open_patient_side());
	uint32_t id = get32(be_asked(peer, "").bytes, AT_SOURCE_ID);

	hide_datagram_completions(true);
	for (int i = 0; i < 3 * SMALLEST_QUEUE; i++)
		connect_saying(sibling_of(peer->side), peer_address(peer), SERVICE, "");
	hide_datagram_completions(false);
	for (int i = 0; i < 3 * SMALLEST_QUEUE; i++)
		assert_int_equal(get32(hear(peer, REQ).bytes, AT_SOURCE_ID), ++id);
}
