/*
 * Reporting a peer's disconnects in their turn. Programs that accept many connections count on every ESTABLISHED coming
 * before the first DISCONNECTED that the requester caused afterwards. The kernel handles the two messages on any
 * processors, so a disconnect waits a moment while an accept of that host's is unconfirmed.
 */
#include "dapl/util/clock.h"
#include "openib_cma/cma.h"

/* Less than the core gives a flushed QP to be explained. */
#define CONFIRMATION_TIME (50 * MILLISECOND)

static bool has_unconfirmed_accept(const struct cm *cm, const union address *host)
{
	list_for_each(link, &cm->unconfirmed) {
		const union address *other = &container_of(link, struct cma_connection, link)->core.ends.remote_address;

		if (host->any.sa_family == AF_INET ? host->v4.sin_addr.s_addr == other->v4.sin_addr.s_addr
						   : IN6_ARE_ADDR_EQUAL(&host->v6.sin6_addr, &other->v6.sin6_addr))
			return true;
	}
	return false;
}

static void report_due(struct timer *unreported_timer)
{
	struct cm *cm = container_of(unreported_timer, struct cm, unreported_timer);

	while (!list_is_empty(&cm->unreported)) {
		struct cma_connection *oldest = container_of(cm->unreported.next, struct cma_connection, link);
		const uint64_t age = clock_now() - oldest->disconnected_at;

		if (age < CONFIRMATION_TIME && has_unconfirmed_accept(cm, &oldest->core.ends.remote_address)) {
			unreported_timer->expired = report_due;
			progress_start_timer(cm->progress, unreported_timer, CONFIRMATION_TIME - age);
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
		progress_start_timer(cm->progress, &cm->unreported_timer, 0);
}
