/* The completion queue that the device gets for a shared transmit context. */
#include "test/support/guest/fake_verbs.h"
#include "test/support/stx.h"
#include "test/support/stx_crowd.h"

enum {
	ENDPOINTS = 1000,
	LONGEST_CQ = 4095,
};

SIDE_TEST(a_thousand_endpoints_of_a_context_share_one_short_cq)
{
	const struct fake_verbs *fake = fake_verbs();
	DATX_STX_HANDLE stx = create_stx(side, CROWD_BUDGET);

	stx_sibling_of(side, stx, CROWD_DEPTH);
	for (int i = 1; i < ENDPOINTS; i++) {
		const struct ibv_cq *first = fake->last_qp->send_cq;

		stx_sibling_of(side, stx, CROWD_DEPTH);
		assert_ptr_equal(fake->last_qp->send_cq, first);
	}
	assert_in_range(fake->last_qp->send_cq->cqe, CROWD_BUDGET, LONGEST_CQ);
}
