/*
 * Prints the processor time, in microseconds, of the verbs calls behind a query. It is a program of its own, so that
 * the control benchmark does not start with libibverbs already loaded.
 */
#include "bench/measure.h"

#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct ibv_device **list_devices(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	require(devices && devices[0], "finding a device");
	return devices;
}

static void query_round(__attribute__((unused)) void *argument)
{
	struct ibv_device **devices = list_devices();
	struct ibv_context *context = ibv_open_device(devices[0]);
	struct ibv_device_attr device;
	struct ibv_port_attr port;

	require(context, "opening the device");
	require(ibv_query_device(context, &device) == 0, "querying the device");
	require(ibv_query_port(context, 1, &port) == 0, "querying the port");
	require(ibv_close_device(context) == 0, "closing the device");
	ibv_free_device_list(devices);
}

int main(int argc, char **argv)
{
	double time;

	if (argc == 3 && strcmp(argv[1], "query") == 0) {
		time = time_rounds(parse_rounds(argv[2]), query_round, NULL);
	} else if (argc == 2 && strcmp(argv[1], "search") == 0) {
		ibv_free_device_list(list_devices());
		time = processor_time();
	} else {
		fprintf(stderr, "usage: %s query ROUNDS\n       %s search\n", argv[0], argv[0]);
		return 2;
	}
	printf("time %.1f\n", time);
	return EXIT_SUCCESS;
}
