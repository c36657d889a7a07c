/* Closing a socket that has unread input resets it, which discards what it has not yet delivered. */
#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "dapl/util/nocancel.h"
#include "soft/cm/connection.h"

/*
 * How long the close of an adapter waits for its peers to take the last frames. No send that has succeeded is among
 * them.
 */
#define CLOSING_TIME (500 * MILLISECOND)

struct lingering_socket {
	struct list link;
	struct event_loop *loop;
	struct watch socket;
	struct timer timeout;
	struct buffer output;
	bool is_shut;
};

static void discard(struct lingering_socket *lingering_socket)
{
	list_remove(&lingering_socket->link);
	event_loop_cancel_timer(lingering_socket->loop, &lingering_socket->timeout);
	socket_close(lingering_socket->loop, &lingering_socket->socket);
	buffer_clear(&lingering_socket->output);
	free(lingering_socket);
}

/* False once the peer has closed too. */
static bool progress(struct lingering_socket *lingering_socket)
{
	const int fd = lingering_socket->socket.fd;

	if (!lingering_socket->is_shut) {
		if (!stream_write_buffer(fd, &lingering_socket->output))
			return false;
		if (!buffer_size(&lingering_socket->output)) {
			shutdown(fd, SHUT_WR);
			lingering_socket->is_shut = true;
			buffer_clear(&lingering_socket->output);
			event_loop_change_watch(lingering_socket->loop, &lingering_socket->socket, EPOLLIN);
		}
	}

	/* With MSG_TRUNC, TCP drops the bytes and copies none. Valgrind wants a buffer all the same. */
	static uint8_t untouched[64 * 1024];
	const long count = nocancel_recv(fd, untouched, sizeof(untouched), MSG_TRUNC);

	return count > 0 || (count < 0 && errno == EAGAIN);
}

static void on_socket(struct watch *socket)
{
	struct lingering_socket *lingering_socket = container_of(socket, struct lingering_socket, socket);

	if (!progress(lingering_socket))
		discard(lingering_socket);
}

static void on_timeout(struct timer *timeout)
{
	discard(container_of(timeout, struct lingering_socket, timeout));
}

void linger(struct cm *cm, int fd, struct buffer *output)
{
	struct lingering_socket *lingering_socket = malloc(sizeof(*lingering_socket));

	if (!lingering_socket) {
		socket_close(cm->loop, &(struct watch){ .fd = fd });
		buffer_clear(output);
		return;
	}
	*lingering_socket = (struct lingering_socket){
		.loop = cm->loop, .socket.ready = on_socket, .timeout.expired = on_timeout, .output = *output
	};
	*output = (struct buffer){ 0 };
	list_append(&cm->lingering, &lingering_socket->link);
	if (socket_watch(cm->loop, &lingering_socket->socket, fd, EPOLLIN | EPOLLOUT) && progress(lingering_socket))
		event_loop_start_timer(cm->loop, &lingering_socket->timeout, cm->device->timeout);
	else
		discard(lingering_socket);
}

/* The FIN counts as a byte, and is not waited for. */
static bool has_more_to_deliver(struct lingering_socket *lingering_socket)
{
	int queued = 0;

	return progress(lingering_socket) && ioctl(lingering_socket->socket.fd, SIOCOUTQ, &queued) == 0 &&
	       (queued > 1 || buffer_size(&lingering_socket->output));
}

void linger_finish_all(struct cm *cm)
{
	const uint64_t deadline = clock_now() + CLOSING_TIME;

	for (uint32_t round = 0; !list_is_empty(&cm->lingering); round++) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that list_remove changes the head */
		list_for_each_safe(struct lingering_socket, lingering_socket, &cm->lingering, link)
			if (!has_more_to_deliver(lingering_socket) || clock_now() > deadline)
				discard(lingering_socket);
		back_off(round);
	}
}
