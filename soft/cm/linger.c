/* Closing a socket that has unread input resets it, which discards what it has not yet delivered. */
#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "dapl/util/nocancel.h"
#include "soft/cm/connection.h"

/* How long the close of an adapter waits for all peers to take its last words. No send that has succeeded is there. */
#define CLOSING_TIME (500 * MILLISECOND)

struct remnant {
	struct list link;
	struct progress *progress;
	struct watch socket;
	struct timer patience;
	struct buffer output;
	bool is_shut;
};

static void discard(struct remnant *remnant)
{
	list_remove(&remnant->link);
	progress_cancel_timer(remnant->progress, &remnant->patience);
	socket_close(remnant->progress, &remnant->socket);
	buffer_clear(&remnant->output);
	free(remnant);
}

/* False once the peer has closed too. */
static bool advance(struct remnant *remnant)
{
	const int fd = remnant->socket.fd;

	if (!remnant->is_shut) {
		if (!stream_write_buffer(fd, &remnant->output))
			return false;
		if (!buffer_size(&remnant->output)) {
			shutdown(fd, SHUT_WR);
			remnant->is_shut = true;
			buffer_clear(&remnant->output);
			progress_change_watch(remnant->progress, &remnant->socket, EPOLLIN);
		}
	}

	/* With MSG_TRUNC, TCP drops the bytes and copies none. Valgrind wants a buffer all the same. */
	static uint8_t untouched[64 * 1024];
	const long count = nocancel_recv(fd, untouched, sizeof(untouched), MSG_TRUNC);

	return count > 0 || (count < 0 && errno == EAGAIN);
}

static void on_socket(struct watch *socket)
{
	struct remnant *remnant = container_of(socket, struct remnant, socket);

	if (!advance(remnant))
		discard(remnant);
}

static void on_patience_over(struct timer *patience)
{
	discard(container_of(patience, struct remnant, patience));
}

void linger(struct cm *cm, int fd, struct buffer *output)
{
	struct remnant *remnant = malloc(sizeof(*remnant));

	if (!remnant) {
		socket_close(cm->progress, &(struct watch){ .fd = fd });
		buffer_clear(output);
		return;
	}
	*remnant = (struct remnant){ .progress = cm->progress,
				     .socket.ready = on_socket,
				     .patience.expired = on_patience_over,
				     .output = *output };
	*output = (struct buffer){ 0 };
	list_append(&cm->lingering, &remnant->link);
	if (socket_watch(cm->progress, &remnant->socket, fd, EPOLLIN | EPOLLOUT) && advance(remnant))
		progress_start_timer(cm->progress, &remnant->patience, cm->device->patience);
	else
		discard(remnant);
}

/* The FIN counts as a byte, and is not waited for. */
static bool has_more_to_deliver(struct remnant *remnant)
{
	int queued = 0;

	return advance(remnant) && ioctl(remnant->socket.fd, SIOCOUTQ, &queued) == 0 &&
	       (queued > 1 || buffer_size(&remnant->output));
}

void linger_finish_all(struct cm *cm)
{
	const uint64_t deadline = clock_now() + CLOSING_TIME;

	for (uint32_t round = 0; !list_is_empty(&cm->lingering); round++) {
		list_for_each_safe(struct remnant, remnant, &cm->lingering, link)
			if (!has_more_to_deliver(remnant) || clock_now() > deadline)
				discard(remnant);
		back_off(round);
	}
}
