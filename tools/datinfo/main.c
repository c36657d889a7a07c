/* datinfo: which adapters a DAT program can open, and why not the others. See man/datinfo.1. */
#include "tools/datinfo/commands.h"

#include "dat/conf/machine.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>

enum {
	EXIT_USAGE = 2
};

static const char usage[] = "usage: datinfo [--json]                 each entry of dat.conf: ok, or why not\n"
			    "       datinfo [--json] NAME            one entry's attributes and settings\n"
			    "       datinfo [--json] --check [FILE]  mistakes in dat.conf, by line\n"
			    "       datinfo --generate               a dat.conf for this machine\n";

struct arguments {
	int json;
	int check;
	int generate;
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
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option == 'h')
			exit(fputs(usage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
		if (option != 0)
			refuse();
	}
	arguments.operand = optind < argc ? argv[optind] : NULL;
	if (argc - optind > 1 || (arguments.generate && (arguments.json || arguments.check || arguments.operand)))
		refuse();
	return arguments;
}

int main(int argc, char **argv)
{
	const struct arguments arguments = parse(argc, argv);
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
	if (fflush(stdout) != 0 || ferror(stdout))
		errx(EXIT_FAILURE, "cannot write the answer");
	return is_usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
