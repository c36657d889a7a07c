/* Prints the processor time, in microseconds, of one kind of control-path work. */
#include "bench/loopback.h"

#include <dat2/dat_ib_extensions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DEPTH = 128,
	SEGMENTS = 4,
	READS = 4,
	MESSAGE_SIZE = 1 << 20
};

struct connecting {
	struct loopback loopback;
	struct end requester;
	struct end acceptor;
};

static DAT_RETURN try_query(char *provider)
{
	DAT_IA_HANDLE query;
	DAT_IA_ATTR ia_attr;
	DAT_PROVIDER_ATTR provider_attr;
	const DAT_RETURN ret =
		dat_ib_open_query(provider, &query, DAT_IA_FIELD_ALL, &ia_attr, DAT_PROVIDER_FIELD_ALL, &provider_attr);

	if (ret == DAT_SUCCESS)
		MUST(dat_ib_close_query(query));
	return ret;
}

static void query_round(void *provider)
{
	MUST(try_query(provider));
}

/* Most of the names have no device, as on any one machine. The time includes the start of the process. */
static double time_search(char **providers)
{
	for (; *providers; providers++)
		try_query(*providers);
	return processor_time();
}

/* Earlier rounds' endpoints stay connected, as in a job that is starting. */
static void connect_round(void *argument)
{
	struct connecting *connecting = argument;
	DAT_EP_ATTR attr = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = MESSAGE_SIZE,
		.max_rdma_size = MESSAGE_SIZE,
		.max_recv_dtos = DEPTH,
		.max_request_dtos = DEPTH,
		.max_recv_iov = SEGMENTS,
		.max_request_iov = SEGMENTS,
		.max_rdma_read_in = READS,
		.max_rdma_read_out = READS,
	};

	make_endpoint(&connecting->loopback, &connecting->requester, &attr);
	make_endpoint(&connecting->loopback, &connecting->acceptor, &attr);
	connect_ends(&connecting->loopback, &connecting->requester, &connecting->acceptor);
}

/* Dapple grows the CQ of an EVD that is too short for its endpoints. DAPL 2.1.10 leaves it to overflow. */
static double time_connect(int rounds, char *provider, bool evds_suffice)
{
	const DAT_COUNT length = 2 * DEPTH * (evds_suffice ? rounds + 1 : 1);
	struct connecting connecting;

	open_loopback(&connecting.loopback, provider);
	make_evds(&connecting.loopback, &connecting.requester, length);
	make_evds(&connecting.loopback, &connecting.acceptor, length);

	const double time = time_rounds(rounds, connect_round, &connecting);

	MUST(dat_ia_close(connecting.loopback.ia, DAT_CLOSE_ABRUPT_FLAG));
	return time;
}

int main(int argc, char **argv)
{
	double time;

	if (argc == 4 && strcmp(argv[1], "query") == 0) {
		time = time_rounds(parse_rounds(argv[2]), query_round, argv[3]);
	} else if (argc == 4 && strcmp(argv[1], "connect") == 0) {
		time = time_connect(parse_rounds(argv[2]), argv[3], true);
	} else if (argc == 4 && strcmp(argv[1], "overcommit") == 0) {
		time = time_connect(parse_rounds(argv[2]), argv[3], false);
	} else if (argc >= 3 && strcmp(argv[1], "search") == 0) {
		time = time_search(&argv[2]);
	} else {
		fprintf(stderr, "usage: %s query|connect|overcommit ROUNDS PROVIDER\n       %s search PROVIDER...\n",
			argv[0], argv[0]);
		return 2;
	}
	printf("time %.1f\n", time);
	return EXIT_SUCCESS;
}
