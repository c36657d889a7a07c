#include "tools/datperf/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void fail(const char *format, ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(stderr, "datperf: %s\n", message);
	/* Not exit(): another thread may be inside a library whose destructors would run. */
	_exit(EXIT_FAILURE);
}

void fail_status(DAT_RETURN status, const char *what)
{
	const char *type;
	const char *subtype;

	if (dat_strerror(status, &type, &subtype) != DAT_SUCCESS)
		fail("%s: error %#x", what, status);
	fail("%s: %s%s%s", what, type, *subtype ? ", " : "", subtype);
}
