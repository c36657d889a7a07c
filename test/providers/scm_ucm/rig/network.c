#include "test/providers/scm_ucm/rig/network.h"

#include <stdatomic.h>

#include "test/providers/scm_ucm/rig/fake_port.h"
#include "test/support/cleanup.h"
#include "test/support/clock.h"

enum {
	PREFIX_SIZE = 14
};

static union ibv_gid prefix;
static atomic_bool has_prefix, is_stalled;
static atomic_int outcome;
static atomic_uint waiting;

static bool restore_network(void *unused)
{
	(void)unused;
	has_prefix = false;
	end_stall(0);
	return true;
}

void stall_lookups(const char *gid)
{
	prefix = gid_from(gid);
	is_stalled = true;
	has_prefix = true;
	defer(STOP_ACTIVITY, restore_network, NULL);
}

unsigned stalled_lookups(void)
{
	return waiting;
}

void end_stall(int error)
{
	outcome = error;
	is_stalled = false;
}

int look_up(const struct ibv_ah_attr *path)
{
	if (!has_prefix || memcmp(path->grh.dgid.raw, prefix.raw, PREFIX_SIZE) != 0)
		return 0;
	waiting++;
	while (is_stalled)
		pause_for(10 * (uint64_t)MILLISECOND);
	waiting--;
	return outcome;
}
