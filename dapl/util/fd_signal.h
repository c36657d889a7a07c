/* A descriptor that is readable while it is rung. Its owner's lock guards it. */
#pragma once

#include <stdbool.h>

struct bell {
	int fd; /* -1 until it is opened */
	bool rung;
};

/* Succeeds at once if the bell is already open. */
bool bell_open(struct bell *bell);
void bell_close(struct bell *bell);
/* Makes a system call only if this changes something. */
void bell_set(struct bell *bell, bool rung);
