/* A thousand endpoints on one shared transmit context. */
#include "test/stress/scale/size.h"
#include "test/support/stx_crowd.h"
#include "test/support/suite.h"

#include <sys/param.h>
#include <sys/resource.h>

SIDE_TEST(a_thousand_endpoints_share_a_context_of_256)
{
	const size_t count = MIN(scale_of(side), 1000);
	struct rlimit limit;

	require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = limit.rlim_max;
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	crowd_one_context(count);
}
