/* Every error ends the process. The system frees what it held, and the other end sees its socket close. */
#pragma once

#include <dat2/udat.h>

_Noreturn void fail(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
/* Adds the names of the status to the message. */
_Noreturn void fail_status(DAT_RETURN status, const char *what) __attribute__((cold));

static inline void must(DAT_RETURN status, const char *what)
{
	if (status != DAT_SUCCESS)
		fail_status(status, what);
}
