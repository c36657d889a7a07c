/*
 * Reporting a peer's disconnects in their turn. Programs that accept many connections count on every ESTABLISHED coming
 * before the first DISCONNECTED that the requester caused afterwards. The kernel handles the two messages on any
 * processors, so a disconnect waits a moment while an accept of that host's is unconfirmed.
 */
#include "dapl/net/address.h"
#include "dapl/util/clock.h"
#include "openib_cma/cma.h"

/* This is shorter than the time for which the core lets a flushed QP wait for the cause. */
#define CONFIRMATION_TIME (50 * MILLISECOND)

static bool has_unconfirmed_accept(const struct cm *cm, const union address *host)
{
	list_for_each(const struct cma_connection, accepted, &cm->unconfirmed, link)
		if (address_is_same_host(host, &accepted->core.ends.remote_address))
			return true;
	return false;
}

static void report_due(struct timer *unreported_timer)
{
	struct cm *cm = container_of(unreported_timer, struct cm, unreported_timer);

	list_while_first(struct cma_connection, oldest, &cm->unreported, link) {
		const uint64_t age = clock_now() - oldest->disconnected_at;

		if (age < CONFIRMATION_TIME && has_unconfirmed_accept(cm, &oldest->core.ends.remote_address)) {
			unreported_timer->expired = report_due;
			event_loop_start_timer(cm->loop, unreported_timer, CONFIRMATION_TIME - age);
			return;
		}
		list_remove(&oldest->link);
		cma_report_end(oldest, END_DISCONNECTED);
	}
}

void cma_report_disconnect(struct cma_connection *connection)
{
	struct cm *cm = connection->owner.cm;

	connection->disconnected_at = clock_now();
	list_append(&cm->unreported, &connection->link);
	report_due(&cm->unreported_timer);
}

void cma_stop_awaiting_confirmation(struct cma_connection *connection)
{
	struct cm *cm = connection->owner.cm;

	list_remove(&connection->link);
	if (!list_is_empty(&cm->unreported))
		event_loop_start_timer(cm->loop, &cm->unreported_timer, 0);
}
