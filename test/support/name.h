/* Publishing and resolving names. */
#pragma once

#include "test/support/suite.h"

union host {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	DAT_SOCK_ADDR any;
};

/* The arguments and the prefilled results of one resolve. */
struct resolution {
	DAT_IA_HANDLE ia;
	const union host *host;
	const char *name;
	DAT_TIMEOUT timeout;
	DAT_SOCK_ADDR6 address;
	DAT_CONN_QUAL qualifier;
};

/* A name that no other test or process has. It has room for one byte more than the longest. */
char *unique_name(void);
union host *host_from_text(const char *text);
/* Where the side's names are published by default. The test is skipped if there is no such address. */
union host *host_of(const struct side *side);

struct resolution *prepare_resolution(const struct side *asker, const union host *host, const char *name,
				      DAT_TIMEOUT timeout);
/* Takes a resolution. It asserts nothing, so it may be a task's body. */
DAT_RETURN try_resolve(void *resolution);
void assert_leads_to(const struct resolution *resolution, const struct side *server);
/* These ask the server's default host. */
struct resolution *assert_resolves(const struct side *asker, const char *name, const struct side *server);
void assert_unknown(const struct side *asker, const char *name, const struct side *server);
