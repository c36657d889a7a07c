/* Finding out whether an adapter can do the job, which its attributes do not tell. */
#pragma once

#include <dat2/udat.h>

struct trial {
	DAT_RETURN status;
	const char *last_call;
};

/* Opens the adapter, makes an endpoint, and with it a queue pair, and closes it again. */
struct trial trial_run(const char *name);
