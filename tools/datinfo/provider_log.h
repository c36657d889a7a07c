/* Taking a provider's account of a call from its log. */
#pragma once

#include <stdbool.h>

struct provider_log {
	char cause[1024]; /* The first error or, failing that, the last line about the device. It may be empty. */
	bool is_error;
	int saved_stdout;
};

/* These go around calls of a provider. Meanwhile standard output is closed to it: DAPL 2.1.10's print there. */
void provider_log_begin(struct provider_log *log);
void provider_log_end(const struct provider_log *log);
