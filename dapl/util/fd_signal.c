#include "dapl/util/fd_signal.h"

#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/nocancel.h"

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
	if (bell->rung == rung)
		return;
	bell->rung = rung;
	if (rung)
		nocancel_signal_eventfd(bell->fd);
	else
		nocancel_clear_eventfd(bell->fd);
}
