#include "dapl/util/fd_signal.h"

#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/nocancel.h"

bool fd_signal_open(struct fd_signal *signal)
{
	if (signal->fd < 0)
		*signal = (struct fd_signal){ .fd = fd_new_eventfd() };
	return signal->fd >= 0;
}

void fd_signal_close(struct fd_signal *signal)
{
	if (signal->fd >= 0)
		close(signal->fd);
	*signal = (struct fd_signal){ .fd = -1 };
}

void fd_signal_set(struct fd_signal *signal, bool is_set)
{
	if (signal->is_set == is_set)
		return;
	signal->is_set = is_set;
	if (is_set)
		nocancel_signal_eventfd(signal->fd);
	else
		nocancel_clear_eventfd(signal->fd);
}
