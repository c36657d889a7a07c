/*
 * Cancelling a request that has only just left. Destroying its id sends a REJ, but the acceptor's kernel drops a REJ
 * that comes while it is still handling the REQ, and our kernel ignores a REP for an id that is gone. The acceptor
 * would then repeat its REP for a minute. So the id stays until it has an answer, or the REQ has had time to be
 * handled.
 */
#include "dapl/util/clock.h"
#include "openib_cma/cma.h"

#define HANDLING_TIME (250 * MILLISECOND)

static void on_timer(struct timer *timer)
{
	cma_connection_free(container_of(timer, struct cma_connection, timer));
}

void cma_cancel(struct cma_connection *connection)
{
	struct cm *cm = connection->owner.cm;
	const uint64_t age = clock_now() - connection->requested_at;

	/* On iWARP TCP keeps the order, and an id that stayed would connect the QP. */
	if (!connection->requested_at || age >= HANDLING_TIME || device_is_iwarp(cm->device)) {
		cma_connection_free(connection);
		return;
	}
	connection->stage = CMA_CANCELLING;
	list_append(&cm->cancelling, &connection->link);
	connection->timer.expired = on_timer;
	event_loop_start_timer(cm->loop, &connection->timer, HANDLING_TIME - age);
}

void cma_reclaim_qp_number(struct cm *cm, uint32_t qp_number)
{
	list_for_each(struct cma_connection, connection, &cm->cancelling, link) {
		if (connection->param.qp_num == qp_number) {
			cma_connection_free(connection);
			return;
		}
	}
}

void cma_finish_cancelling(struct cm *cm)
{
	list_while_first(struct cma_connection, oldest, &cm->cancelling, link) {
		const uint64_t age = clock_now() - oldest->requested_at;

		if (age >= HANDLING_TIME)
			cma_connection_free(oldest);
		else
			cma_await_event(cm, HANDLING_TIME - age);
	}
}
