#include "dapl/util/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/log.h"

int fd_above_stdio(int fd)
{
	const int moved = fd >= 0 && fd <= STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

int fd_required(int fd, const char *action)
{
	if (fd < 0)
		explain_failure(action);
	return fd_above_stdio(fd);
}

int fd_new_epoll(void)
{
	return fd_required(epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor");
}

int fd_new_eventfd(void)
{
	return fd_required(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd");
}

bool fd_adopt(int *fd)
{
	*fd = fd_above_stdio(*fd);

	const int flags = fcntl(*fd, F_GETFL);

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
