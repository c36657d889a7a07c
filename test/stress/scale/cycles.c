/* A long life leaves the process as it was. */
#include "test/stress/scale/size.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <stdio.h>

enum {
	/* Libraries keep what they open at their first use. */
	WARM_UP_CYCLES = 10,
	ALLOWANCE_KIB = 512,
};

/* From the page tables: the count in statm is approximate. Code that is paged in late is no leak. */
static size_t anonymous_kib(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char text[4096] = "";

	require(file != NULL && fread(text, 1, sizeof(text) - 1, file) > 0);
	fclose(file);

	const char *line = strstr(text, "Anonymous:");

	require(line != NULL);
	return strtoul(line + strlen("Anonymous:"), NULL, 10);
}

static void assert_cycles_leave_nothing(size_t count, void (*cycle)(struct side *client, struct side *server),
					struct side *client, struct side *server)
{
	for (size_t i = 0; i < WARM_UP_CYCLES; i++)
		cycle(client, server);

	const size_t descriptors = count_descriptors(), threads = count_threads(), before = anonymous_kib();

	for (size_t i = 0; i < count; i++)
		cycle(client, server);
	assert_eventually(count_descriptors() <= descriptors);
	assert_eventually(count_threads() <= threads);
	printf("%zu KiB before %zu cycles, and %zu KiB after\n", before, count, anonymous_kib());
	assert_in_range(anonymous_kib(), 0, before + ALLOWANCE_KIB);
}

static void open_and_close(struct side *client, struct side *server)
{
	(void)client;
	(void)server;
	open_listening_side();
	require(run_deferred());
}

SIDE_TEST(opening_and_closing)
{
	const size_t count = scale_of(side);

	require(run_deferred());
	assert_cycles_leave_nothing(count, open_and_close, NULL, NULL);
}

static void connect_and_close(struct side *client, struct side *server)
{
	static bool is_abrupt;

	is_abrupt = !is_abrupt;
	connect_pair(client, server);
	assert_connection_works(client, server);
	disconnect_pair(client, server, is_abrupt ? DAT_CLOSE_ABRUPT_FLAG : DAT_CLOSE_GRACEFUL_FLAG);
	renew_ep(client, NULL);
	renew_ep(server, NULL);
}

/* An EVD gets a descriptor at its first sleep, which the warm-up may not have. */
static void sleep_once_on_each_evd(const struct side *side)
{
	const DAT_EVD_HANDLE evds[] = { side->cr_evd, side->connect_evd, side->recv_evd, side->request_evd };
	DAT_EVENT event;
	DAT_COUNT more;

	for (size_t i = 0; i < COUNT_OF(evds); i++)
		assert_error_type(dat_evd_wait(evds[i], QUIET_TIME, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
}

TEST(connecting_and_closing)
{
	struct side *client = open_side(), *server = open_listening_side();

	sleep_once_on_each_evd(client);
	sleep_once_on_each_evd(server);
	assert_cycles_leave_nothing(scale_of(client), connect_and_close, client, server);
}
