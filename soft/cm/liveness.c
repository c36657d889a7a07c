/*
 * TCP's own time-out cannot serve an established connection. It also counts the time for which the peer's window is
 * full, so it would break the connection of a process that a debugger or a batch system has suspended.
 */
#include <linux/tcp.h>
#include <sys/param.h>

#include "soft/cm/connection.h"

/* With nothing to answer, a host still sends a keep-alive every minute, or answers ours. */
#define LONGEST_SILENCE (75 * SECOND)
#define LONGEST_PERIOD (15 * SECOND)

static bool host_is_gone(struct soft_connection *connection, uint64_t now)
{
	const uint64_t timeout = connection->cm->device->timeout;
	struct liveness *liveness = &connection->liveness;
	struct tcp_info info = { 0 };

	getsockopt(connection->socket.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) });
	if (info.tcpi_segs_in != liveness->segments || !info.tcpi_segs_in) { /* a sandbox's kernel may not count */
		liveness->segments = info.tcpi_segs_in;
		liveness->answered_at = now;
		liveness->unanswered_at = NEVER;
	}
	/*
	 * Both times are ages. A host that has answered our last try, as one with a full window does, is alive. Bytes
	 * that cannot leave at all, as when our own link is down, show only as TCP probes that nobody answers.
	 */
	if ((info.tcpi_unacked && info.tcpi_last_data_sent < info.tcpi_last_ack_recv) || info.tcpi_probes > 1)
		liveness->unanswered_at = MIN(liveness->unanswered_at, now);
	return (liveness->unanswered_at != NEVER && now - liveness->unanswered_at >= timeout) ||
	       now - liveness->answered_at >= MAX(LONGEST_SILENCE, timeout);
}

static void schedule_check(struct cm *cm)
{
	event_loop_start_timer(cm->loop, &cm->liveness_check, MIN(cm->device->timeout / 2, LONGEST_PERIOD));
}

static void check_all(struct timer *liveness_check)
{
	struct cm *cm = container_of(liveness_check, struct cm, liveness_check);
	const uint64_t now = clock_now();

	list_for_each(struct soft_connection, connection, &cm->streams, liveness.link) {
		if (!host_is_gone(connection, now))
			continue;
		lock_acquire(&connection->qp->lock);
		stream_time_out(&connection->qp->channel);
		lock_release(&connection->qp->lock);
	}
	if (!list_is_empty(&cm->streams))
		schedule_check(cm);
}

void liveness_watch(struct soft_connection *connection)
{
	struct cm *cm = connection->cm;

	tcp_limit_silence(connection->socket.fd, 0);
	cm->liveness_check.expired = check_all;
	if (list_is_empty(&cm->streams))
		schedule_check(cm);
	list_append(&cm->streams, &connection->liveness.link);
}
