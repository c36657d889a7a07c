/* A job that uses DAT as MVAPICH2 does, through the public API alone. It prints nothing unless it fails. */
#include "test/stress/mpi/launcher.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	EXIT_USAGE = 2,
	MAX_TIMEOUT = 3600,
};

static _Noreturn void usage(void)
{
	fputs("usage: mpi [OPTION]... PROVIDER\n"
	      "  --ranks N             2 to 64 processes (4)\n"
	      "  --on-demand           connect at a pair's first message, and not at the start\n"
	      "  --write-ring          small messages are RDMA writes into a ring, and not sends\n"
	      "  --tags                all messages are tagged, which excludes the two options above\n"
	      "  --mapped              all buffers come from datx_memory_alloc\n"
	      "  --evd-per-peer        and not one EVD for all completions\n"
	      "  --separate-last-byte  write it by itself, for a device that may store it early\n"
	      "  --requester-first     an acceptor sends nothing until it has had a message, as iWARP demands\n"
	      "  --seed N              chooses the sizes and the data (1)\n"
	      "  --timeout SECONDS     fail when no rank has advanced for so long (30)\n"
	      "  --even ADDRESS        start only the even ranks, and await the other half's launcher at that address\n"
	      "  --odd ADDRESS         start only the odd ranks, and call the other half's launcher there\n"
	      "  --libraries FOLDER    fail if a DAT library is loaded from elsewhere\n",
	      stderr);
	exit(EXIT_USAGE);
}

static uint32_t parse_number(const char *text, uint32_t least, uint32_t most)
{
	char *end;
	const unsigned long long number = strtoull(text, &end, 10);

	if (end == text || *end || number < least || number > most)
		usage();
	return (uint32_t)number;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "ranks", required_argument, NULL, 'n' },
		{ "on-demand", no_argument, NULL, 'd' },
		{ "write-ring", no_argument, NULL, 'w' },
		{ "separate-last-byte", no_argument, NULL, 'b' },
		{ "requester-first", no_argument, NULL, 'r' },
		{ "seed", required_argument, NULL, 's' },
		{ "timeout", required_argument, NULL, 'p' },
		{ "libraries", required_argument, NULL, 'l' },
		{ "evd-per-peer", no_argument, NULL, 'e' },
		{ "even", required_argument, NULL, '0' },
		{ "odd", required_argument, NULL, '1' },
		{ "mapped", no_argument, NULL, 'm' },
		{ "tags", no_argument, NULL, 't' },
		{ 0 },
	};
	struct job job = { .ranks = 4, .seed = 1, .timeout = 30 };

	for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		switch (letter) {
		case 'n':
			job.ranks = parse_number(optarg, 2, MAX_RANKS);
			break;
		case 'd':
			job.on_demand = true;
			break;
		case 'w':
			job.write_ring = true;
			break;
		case 'm':
			job.mapped = true;
			break;
		case 't':
			job.tags = true;
			break;
		case 'e':
			job.evd_per_peer = true;
			break;
		case 'b':
			job.separate_last_byte = true;
			break;
		case 'r':
			job.requester_first = true;
			break;
		case 's':
			job.seed = parse_number(optarg, 0, UINT32_MAX);
			break;
		case 'p':
			job.timeout = parse_number(optarg, 1, MAX_TIMEOUT);
			break;
		case 'l':
			job.libraries = optarg;
			break;
		case '0':
		case '1':
			job.half = letter == '0' ? EVEN_RANKS : ODD_RANKS;
			job.meeting_address = optarg;
			break;
		default:
			usage();
		}
	}
	if (optind != argc - 1 || (job.tags && (job.on_demand || job.write_ring)))
		usage();
	job.provider = argv[optind];
	return launch(&job) ? EXIT_SUCCESS : EXIT_FAILURE;
}
