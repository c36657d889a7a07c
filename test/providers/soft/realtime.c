/* A real-time thread that spins on one processor would starve the machine, so this runs only in a guest. */
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <sched.h>

static void pin_to(size_t processor)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(processor, &one);
	require(sched_setaffinity(0, sizeof(one), &one) == 0);
}

static void serve_at(int priority)
{
	pin_to(1);
	require(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }) == 0);

	const struct remote_end target = open_target();

	serve_round(&target, 65536, SPINNING_ON_MEMORY);
	see_initiator_leave(&target);
}

CHILD_ROLE(realtime_target)
{
	serve_at(10);
}

CHILD_ROLE(target_that_nothing_outranks)
{
	serve_at(sched_get_priority_max(SCHED_FIFO));
}

CHILD_ROLE(ordinary_initiator)
{
	pin_to(0);

	const struct remote_end initiator = open_initiator();

	drive_round(&initiator, 65536);
	leave_target(&initiator);
}

TEST(data_lands_at_a_pinned_realtime_target_that_spins)
{
	run_partners("realtime_target", "ordinary_initiator");
	run_partners("target_that_nothing_outranks", "ordinary_initiator");
}
