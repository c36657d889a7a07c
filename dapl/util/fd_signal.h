/* An eventfd that is readable while it is set. Its owner's lock guards it. */
#pragma once

#include <stdbool.h>

struct fd_signal {
	int fd; /* -1 until it is opened */
	bool is_set;
};

/* Succeeds at once if the signal is open already. */
bool fd_signal_open(struct fd_signal *signal);
void fd_signal_close(struct fd_signal *signal);
/* Makes a system call only if this changes something. */
void fd_signal_set(struct fd_signal *signal, bool is_set);
