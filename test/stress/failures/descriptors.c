/* A listener whose process really has no descriptor left. */
#include "test/support/child.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <errno.h>
#include <sys/resource.h>

enum {
	LIMIT = 128,
	SPELL = 200 * MILLISECOND,
};

/* A busy machine is charged in part to whoever runs, so one quiet spell is enough. A spin has none. */
static bool rests(void)
{
	const uint64_t before = processor_time();

	pause_for(SPELL);
	return processor_time() - before < SPELL / 10;
}

CHILD_ROLE(exhausted_listener)
{
	const struct side *side = open_listening_side();
	struct rlimit limit;
	int hoard[LIMIT], hoarded = 0;

	require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = LIMIT;
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	while ((hoard[hoarded] = dup(PARENT_CHANNEL)) >= 0)
		hoarded++;
	assert_int_equal(errno, EMFILE);

	introduce(side);
	await_partner();
	assert_eventually(rests());
	while (hoarded > 0)
		close(hoard[--hoarded]);

	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);
	tell_partner();
}

CHILD_ROLE(patient_client)
{
	const struct side *side = open_side();
	struct introduction listener;

	channel_receive(PARENT_CHANNEL, &listener, sizeof(listener));
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&listener.address, listener.qualifier, TEST_TIMEOUT));
	tell_partner();
	expect_connection_event(side, ESTABLISHED);
	await_partner();
}

TEST(a_listener_without_descriptors_rests_and_serves_when_it_has_some)
{
	run_partners("exhausted_listener", "patient_client");
}
