/*
 * Resolves the names that another process has published, each in turn. Prints the mean in microseconds.
 *
 *   names PROVIDER COUNT CPU CPU
 *
 * A name whose first port was taken is found only by the second round of queries, and the mean includes that wait.
 */
#include "bench/pair.h"

#include <dat2/datx.h>
#include <stdio.h>

enum {
	LEAST_RESOLVES = 200,
	TIMEOUT = 10 * 1000 * 1000,
};

struct name {
	char text[DATX_MAX_NAME_LENGTH + 1];
};

static struct name name_of(int number)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "bench-%d", number);
	return name;
}

static void publish(const struct loopback *adapter, int number)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;

	MUST(dat_psp_create_any(adapter->ia, &qualifier, adapter->requests, DAT_PSP_CONSUMER_FLAG, &psp));
	MUST(datx_name_publish(psp, name_of(number).text, NULL));
}

static double time_resolves(const struct pair *pair, int count)
{
	const int resolves = (LEAST_RESOLVES + count - 1) / count * count;
	const double began = wall_time();
	DAT_SOCK_ADDR6 address;
	DAT_CONN_QUAL qualifier;

	for (int i = 0; i < resolves; i++)
		MUST(datx_name_resolve(pair->adapter.ia, (const DAT_SOCK_ADDR *)&pair->peer_address,
				       name_of(i % count).text, TIMEOUT, &address, &qualifier));
	return (wall_time() - began) / resolves;
}

int main(int argc, char **argv)
{
	require(argc == 5, "reading \"PROVIDER COUNT CPU CPU\"");

	const int count = parse_rounds(argv[2]);
	static struct pair pair;

	open_pair(&pair, argv[1], argv + 3);
	for (int i = 0; i < count && !pair.partner.is_parent; i++)
		publish(&pair.adapter, i);
	meet(&pair.partner);

	const double figure = pair.partner.is_parent ? time_resolves(&pair, count) : 0;

	close_pair(&pair);
	printf("%.2f\n", figure);
	return 0;
}
