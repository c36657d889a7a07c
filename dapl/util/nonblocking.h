/* For descriptors that a library opens on our behalf. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>

static inline bool make_nonblocking(int fd)
{
	const int flags = fcntl(fd, F_GETFL);

	return flags >= 0 && fcntl(fd, F_SETFL, flags | O_NONBLOCK) == 0;
}
