#include "dapl/util/bell.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/util/fd.h"

bool bell_open(struct bell *bell)
{
	if (bell->fd < 0)
		*bell = (struct bell){ .fd = fd_new_eventfd() };
	return bell->fd >= 0;
}

void bell_close(struct bell *bell)
{
	if (bell->fd >= 0)
		close(bell->fd);
	*bell = (struct bell){ .fd = -1 };
}

void bell_set(struct bell *bell, bool rung)
{
	uint64_t count = 1;

	if (bell->rung == rung)
		return;
	bell->rung = rung;
	/* Not libc's calls: they are cancellation points, and the caller holds a lock. */
	syscall(rung ? SYS_write : SYS_read, bell->fd, &count, sizeof(count));
}
