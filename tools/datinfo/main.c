/*
 * datinfo: which adapters a DAT program can open, why not the others, and what a running one does. See man/datinfo.1.
 */
#include "tools/datinfo/commands.h"

#include "dat/conf/machine.h"
#include "tools/datinfo/process/show.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
	EXIT_USAGE = 2
};

static const char usage[] =
	"usage: datinfo [--json]                 each entry of dat.conf: ok, or why not\n"
	"       datinfo [--json] NAME            one entry's attributes and settings\n"
	"       datinfo [--json] --check [FILE]  mistakes in dat.conf, by line\n"
	"       datinfo --generate               a dat.conf for this machine\n"
	"       datinfo [--json | --metrics | --watch] --pid PID|all\n"
	"                                        inside running programs: stalls, endpoints, errors\n";

struct arguments {
	int json;
	int check;
	int generate;
	int metrics;
	int watch;
	const char *pid;
	const char *operand;
};

static _Noreturn void refuse(void)
{
	fputs(usage, stderr);
	exit(EXIT_USAGE);
}

static struct arguments parse(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	const struct option options[] = {
		{ "json", no_argument, &arguments.json, true },
		{ "check", no_argument, &arguments.check, true },
		{ "generate", no_argument, &arguments.generate, true },
		{ "metrics", no_argument, &arguments.metrics, true },
		{ "watch", no_argument, &arguments.watch, true },
		{ "pid", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option == 'h')
			exit(fputs(usage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
		if (option == 'p' && !arguments.pid)
			arguments.pid = optarg;
		else if (option != 0)
			refuse();
	}
	arguments.operand = optind < argc ? argv[optind] : NULL;
	if (argc - optind > 1 || (arguments.generate && (arguments.json || arguments.check || arguments.operand)))
		refuse();
	if (arguments.pid ? arguments.check || arguments.generate || arguments.operand
			  : arguments.metrics || arguments.watch)
		refuse();
	if (arguments.json + arguments.metrics + arguments.watch > 1)
		refuse();
	return arguments;
}

static pid_t parse_pid(const char *text)
{
	char *end;
	const long pid = strtol(text, &end, 10);

	if (strcmp(text, "all") == 0)
		return ALL_PROCESSES;
	if (*end || pid <= 0 || pid > INT_MAX)
		errx(EXIT_USAGE, "--pid takes the number of one process, or \"all\"");
	return (pid_t)pid;
}

static bool show_processes(const struct arguments *arguments)
{
	static char buffer[1 << 16];
	const pid_t pid = parse_pid(arguments->pid);

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (arguments->watch) {
		watch(pid);
		return true;
	}
	struct snapshot snapshot = snapshot_take(pid);
	const bool is_read = snapshot.has_all || snapshot.processes->status == PROCESS_OK;

	(arguments->json ? show_json : arguments->metrics ? show_metrics : show_text)(&snapshot);
	snapshot_free(&snapshot);
	return is_read;
}

static bool show_entries(const struct arguments arguments)
{
	const bool names_file = arguments.check && arguments.operand;
	const char *path = names_file ? arguments.operand : conf_file_choose(conf_usual_paths);
	struct request request = {
		.ports = rdma_ports_read(RDMA_DEVICES_FOLDER),
		.is_override = conf_file_override(),
		.discovers = !arguments.check && (!path || conf_machine_is_wanted()),
		.report = { .is_json = arguments.json },
	};
	request.catalogue = arguments.generate ? catalogue_propose(&request.ports)
					       : catalogue_read(path, request.discovers ? &request.ports : NULL);

	bool is_usable;
	if (arguments.generate)
		is_usable = generate(&request);
	else if (arguments.check)
		is_usable = check(&request);
	else
		is_usable = arguments.operand ? show_one(&request, arguments.operand) : show_all(&request);
	catalogue_free(&request.catalogue);
	free(request.ports.all);
	return is_usable;
}

int main(int argc, char **argv)
{
	const struct arguments arguments = parse(argc, argv);
	const bool has_succeeded = arguments.pid ? show_processes(&arguments) : show_entries(arguments);

	if (fflush(stdout) != 0 || ferror(stdout))
		errx(EXIT_FAILURE, "cannot write the answer");
	return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
