#include "dapl/net/tcp_listener.h"

#include <errno.h>
#include <netinet/in.h>

#include "dapl/net/socket.h"
#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/status.h"

/* Beyond this many, the oldest is dropped. */
enum {
	MOST_STRANGERS = 4096
};
/* With no descriptor to spare, the socket stays readable. Clients wait in its backlog meanwhile. */
#define SHORTAGE_PAUSE (100 * MILLISECOND)

/* By then a real client has sent its request, and a silent one may make room for it. */
#define TIME_TO_SPEAK SECOND

static struct stranger *oldest_stranger(const struct doorway *doorway)
{
	return list_first(&doorway->strangers, struct stranger, link);
}

static bool has_silent_stranger(const struct doorway *doorway)
{
	return doorway->stranger_count &&
	       clock_now() + doorway->patience - oldest_stranger(doorway)->patience.deadline > TIME_TO_SPEAK;
}

static void on_patience_over(struct timer *patience)
{
	struct stranger *stranger = container_of(patience, struct stranger, patience);

	stranger->doorway->drop(stranger);
}

void doorway_admit(struct doorway *doorway, struct stranger *stranger)
{
	if (doorway->stranger_count == MOST_STRANGERS)
		doorway->drop(oldest_stranger(doorway));
	stranger->doorway = doorway;
	stranger->patience.expired = on_patience_over;
	list_append(&doorway->strangers, &stranger->link);
	doorway->stranger_count++;
	progress_start_timer(doorway->progress, &stranger->patience, doorway->patience);
}

void doorway_forget(struct stranger *stranger)
{
	if (!stranger->doorway)
		return;
	progress_cancel_timer(stranger->doorway->progress, &stranger->patience);
	list_remove(&stranger->link);
	stranger->doorway->stranger_count--;
	stranger->doorway = NULL;
}

static void on_client(struct watch *socket)
{
	struct doorway *doorway = container_of(socket, struct doorway, socket);
	const int fd = parent_only_accept(socket->fd);

	if (fd >= 0) {
		doorway->greet(doorway, fd);
	} else if ((errno == EMFILE || errno == ENFILE) && has_silent_stranger(doorway)) {
		doorway->drop(oldest_stranger(doorway));
	} else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
		explain_failure("accept a connection");
		progress_change_watch(doorway->progress, socket, 0);
		progress_start_timer(doorway->progress, &doorway->pause, SHORTAGE_PAUSE);
	}
}

static void on_pause_over(struct timer *pause)
{
	struct doorway *doorway = container_of(pause, struct doorway, pause);

	progress_change_watch(doorway->progress, &doorway->socket, EPOLLIN);
}

static bool start_listening(struct doorway *doorway, int fd, const struct sockaddr *address, socklen_t address_size)
{
	if (bind(fd, address, address_size) == 0 && listen(fd, SOMAXCONN) == 0)
		return socket_watch(doorway->progress, &doorway->socket, fd, EPOLLIN);

	const int error = errno;

	parent_only_close_socket(fd);
	errno = error;
	return false;
}

bool doorway_open(struct doorway *doorway, int fd, const struct sockaddr *address, socklen_t address_size)
{
	doorway->socket = (struct watch){ .fd = -1, .ready = on_client };
	doorway->pause.expired = on_pause_over;
	list_init(&doorway->strangers);
	return fd >= 0 && start_listening(doorway, fd, address, address_size);
}

DAT_RETURN listen_failure(uint16_t port)
{
	/* A privileged port counts as taken, so that a program goes on to the next. */
	const bool is_privileged = errno == EACCES && port < IPPORT_RESERVED;

	if (errno == EADDRINUSE || is_privileged) {
		if (is_privileged)
			explain_privileged_port(port);
		return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	}
	explain_failure("listen");
	return errno == EADDRNOTAVAIL ? failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE)
				      : out_of(DAT_RESOURCE_MEMORY);
}

void doorway_close(struct doorway *doorway)
{
	if (!doorway->socket.ready)
		return;
	while (doorway->stranger_count)
		doorway->drop(oldest_stranger(doorway));
	progress_cancel_timer(doorway->progress, &doorway->pause);
	socket_close(doorway->progress, &doorway->socket);
}
