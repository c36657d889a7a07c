#include "dapl/util/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/log.h"

bool fd_move_above_stdio(int *fd)
{
	if (*fd < 0 || *fd > STDERR_FILENO)
		return true;

	const int moved = fcntl(*fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (moved < 0) {
		errno = EMFILE; /* also where the limit is so low that the call says EINVAL */
		return false;
	}
	close(*fd);
	*fd = moved;
	return true;
}

int fd_above_stdio(int fd)
{
	if (fd_move_above_stdio(&fd))
		return fd;
	close(fd);
	return -1;
}

int fd_required(int fd, const char *action)
{
	fd = fd_above_stdio(fd);
	if (fd < 0)
		explain_failure(action);
	return fd;
}

int fd_new_epoll(void)
{
	return fd_required(epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor");
}

int fd_new_eventfd(void)
{
	return fd_required(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd");
}

int fd_new_timer(void)
{
	return fd_required(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "make a timer");
}

bool fd_adopt(int *fd)
{
	const int flags = fd_move_above_stdio(fd) ? fcntl(*fd, F_GETFL) : -1;

	return flags >= 0 && fcntl(*fd, F_SETFL, flags | O_NONBLOCK) == 0;
}

bool epoll_is_lost(void)
{
	if (errno == EINTR)
		return false;
	log_once(LOG_ERRORS,
		 "the program has closed descriptors of an open adapter, which now makes no progress (close "
		 "the adapter first)");
	return true;
}
