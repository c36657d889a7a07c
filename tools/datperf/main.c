/* datperf: latency, bandwidth and message rate of any DAT provider, through the public API alone. */
#include "tools/datperf/fail.h"
#include "tools/datperf/report.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Call this before the adapter opens, so that its threads are pinned too. */
static void pin(int cpu)
{
	cpu_set_t set;

	if (cpu == ANY_CPU)
		return;
	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) != 0)
		fail("cannot run on CPU %d: %s", cpu, strerror(errno));
}

static void be_client(struct link *link, int control, const struct options *options)
{
	bool is_first = true;

	control_send_settings(control, &options->settings);
	control_watch(control);
	link_connect(link, control, &options->settings, true);
	report_begin(options, link_path(link));
	for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
		const bool is_atomic = operation == OPERATION_ADD;

		for (size_t i = 0; options->operations[operation] && i < (is_atomic ? 1 : options->size_count); i++) {
			const struct row row = measure_row(link, control, options, operation,
							   is_atomic ? ATOMIC_SIZE : options->sizes[i]);

			report_row(options, &row, is_first);
			is_first = false;
		}
	}
	control_send_run(control, &(struct run){ .count = 0 });
	control_finish(control);
	link_close(link);
	report_end(options);
}

static void be_server(struct link *link, int control)
{
	const struct settings settings = control_receive_settings(control);

	control_watch(control);
	link_connect(link, control, &settings, false);
	serve_runs(link, control);
	control_finish(control);
	link_close(link);
}

static int be_forked_server(int control, const struct options *options)
{
	struct link link;
	char first;

	/* If the client cannot open the adapter, it has said so, and once is enough. */
	if (recv(control, &first, sizeof(first), MSG_PEEK) <= 0)
		return EXIT_FAILURE;
	pin(options->cpus[1]);
	link_open(&link, options->provider);
	be_server(&link, control);
	return EXIT_SUCCESS;
}

/* It forks first, since a child cannot use its parent's adapter. */
static int be_both(const struct options *options)
{
	struct link link;
	int sockets[2];
	int status;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		fail("socketpair: %s", strerror(errno));

	const pid_t server = fork();

	if (server < 0)
		fail("fork: %s", strerror(errno));
	close(sockets[server ? 1 : 0]);
	if (server == 0)
		return be_forked_server(sockets[1], options);

	pin(options->cpus[0]);
	link_open(&link, options->provider);
	be_client(&link, sockets[0], options);
	if (waitpid(server, &status, 0) == server && status != 0)
		fail("the server did not end cleanly");
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct options options;
	struct link link;

	options_parse(&options, argc, argv);
	if (!options.listen_address && !options.server_host)
		return be_both(&options);

	pin(options.cpus[0]);
	link_open(&link, options.provider);
	if (options.listen_address)
		be_server(&link, control_accept(options.listen_address, options.port));
	else
		be_client(&link, control_connect(options.server_host, options.port), &options);
	return EXIT_SUCCESS;
}
