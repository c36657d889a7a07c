/*
 * The kernel limits how many descriptors all of a user's processes have on their way. So each end passes its own only
 * when the other has shown that it is running, and those that meet the limit wait in line.
 */
#include <errno.h>

#include "dapl/util/close_on_fork.h"
#include "dapl/util/memfd.h"
#include "soft/cm/connection.h"
#include "soft/shm/peer.h"

#define RETRY_PAUSE (5 * MILLISECOND)

enum {
	/* After this many tries with no success, the descriptors that fill the limit are taken to be stuck. */
	MOST_FAILURES = 200
};

static bool is_requester(const struct soft_connection *connection)
{
	return connection->stage == STAGE_AWAITING_ANSWER;
}

static bool send_invitation(const struct soft_connection *connection)
{
	const struct cm_msg invitation = connection_cm_msg(connection, CM_MSG_INVITE, NO_PRIVATE_DATA);
	uint8_t bytes[CM_MSG_SIZE];

	cm_msg_encode(&invitation, bytes);
	return fd_message_send(connection->socket.fd, bytes, CM_MSG_SIZE, &connection->cm->device->doorbell_fd, 1);
}

/* The ring is made anew for each try, so that a connection in line holds no second descriptor. */
static bool send_request(struct soft_connection *connection)
{
	int fds[MAX_PASSED_FDS] = { [PASSED_DOORBELL] = connection->cm->device->doorbell_fd };

	if (connection->core.datagrams)
		return fd_message_send(connection->socket.fd, connection->request, CM_MSG_SIZE, NULL, 0);
	if (!ring_create(&connection->ring, &fds[PASSED_RING]))
		return false;
	ring_put_qp_info(&connection->ring, connection->qp->number, connection->qp->scope);

	const bool is_sent =
		fd_message_send(connection->socket.fd, connection->request, CM_MSG_SIZE, fds, MAX_PASSED_FDS);
	const int error = errno;

	close_on_fork_close(&fds[PASSED_RING]);
	if (!is_sent)
		ring_unmap(&connection->ring);
	errno = error;
	return is_sent;
}

static void give_up(struct soft_connection *connection, int error)
{
	const bool has_peer_left = error == EPIPE || error == ECONNRESET;

	if (!has_peer_left)
		connection->core.ends.fallback = explain_no_shared_memory(connection->cm->device->uses_tcp,
									  "none can be passed to the peer", error);
	if (is_requester(connection))
		connect_on_no_passing(connection, has_peer_left);
	else
		listen_on_no_passing(connection);
}

/* False if the connection must wait. */
static bool try_to_send(struct soft_connection *connection)
{
	struct cm *cm = connection->cm;
	const bool is_sent = is_requester(connection) ? send_request(connection) : send_invitation(connection);
	const int error = errno;

	if (is_sent)
		cm->passing_failures = 0;
	else if (error == ETOOMANYREFS && ++cm->passing_failures < MOST_FAILURES)
		return false;
	list_remove(&connection->passing_link);
	if (!is_sent)
		give_up(connection, error);
	return true;
}

static void serve_line(struct timer *passing_retry)
{
	struct cm *cm = container_of(passing_retry, struct cm, passing_retry);

	list_while_first(struct soft_connection, connection, &cm->passing, passing_link) {
		if (!try_to_send(connection)) {
			event_loop_start_timer(cm->loop, passing_retry, RETRY_PAUSE);
			return;
		}
	}
}

void passing_send(struct soft_connection *connection)
{
	struct cm *cm = connection->cm;
	const bool is_first = list_is_empty(&cm->passing);

	cm->passing_retry.expired = serve_line;
	list_append(&cm->passing, &connection->passing_link);
	if (is_first)
		serve_line(&cm->passing_retry);
}

static void close_passed_fds(struct soft_connection *connection)
{
	for (size_t i = 0; i < MAX_PASSED_FDS; i++)
		close_on_fork_close(&connection->passed_fds[i]);
}

bool passing_take(struct soft_connection *connection)
{
	struct device *device = connection->cm->device;
	const bool has_ring = connection->stage != STAGE_AWAITING_INVITATION;
	const int *fds = connection->passed_fds;
	struct ring *ring = &connection->ring;

	/* The kernel drops the descriptors that we have no room for. */
	errno = EMFILE;
	if (!connection->core.datagrams && !connection->has_lost_fds &&
	    (!has_ring || ring_join(ring, fds[PASSED_RING])))
		ring->shm_peer = shm_peer_acquire(&device->shm_peers, connection->socket.fd, fds[PASSED_DOORBELL]);

	const bool is_taken = ring->shm_peer || connection->core.datagrams;

	if (!is_taken)
		connection->core.ends.fallback =
			explain_no_shared_memory(device->uses_tcp, "the peer's cannot be mapped", errno);
	close_passed_fds(connection);
	return is_taken;
}

void passing_cancel(struct soft_connection *connection)
{
	list_remove(&connection->passing_link);
	close_passed_fds(connection);
	connection->has_lost_fds = false;
}
