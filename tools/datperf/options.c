#include "tools/datperf/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	EXIT_USAGE = 2,
	DEFAULT_PORT = 7472,
	DEFAULT_WINDOW = 256,
	MAX_SECONDS = 3600,
};

const char *const operation_names[OPERATION_COUNT] = { "send", "write",		 "read",	 "add",
						       "tag",  "tag-unexpected", "tag-wildcard", "tag-sync" };
static const char *const measure_names[MEASURE_COUNT] = { "latency", "bandwidth" };

static const char help[] =
	"usage: datperf [OPTION]... [PROVIDER]                  both ends on this host\n"
	"       datperf --listen ADDRESS [PROVIDER]             the server, for one client\n"
	"       datperf --connect HOST [OPTION]... [PROVIDER]   the client\n"
	"\n"
	"Measures latency, bandwidth and message rate. PROVIDER is a name in dat.conf (soft).\n"
	"\n"
	"  -o, --operations LIST  any of send,write,read (these three); add, an atomic of 8 bytes;\n"
	"                         and tag,tag-unexpected,tag-wildcard,tag-sync for tagged messages\n"
	"  -m, --measure LIST     any of latency,bandwidth (both)\n"
	"  -s, --sizes LIST       bytes, with k, m or g; 8..4k doubles from 8 to 4k (8,64,512,4k,32k,256k,1m)\n"
	"  -t, --time SECONDS     for each figure (0.1)\n"
	"  -n, --iterations N     for each figure, in place of a time\n"
	"  -w, --window N         operations in flight for bandwidth (256)\n"
	"      --wait             sleep in dat_evd_wait, rather than poll\n"
	"      --passive          the target of a write, read or add does not call the library while it waits\n"
	"      --signal-all       every request asks for a completion, which is dequeued\n"
	"      --mapped           both ends take their buffers from datx_memory_alloc\n"
	"      --check            vary the data and compare every byte; the figures include that work\n"
	"      --json             print one JSON object\n"
	"  -c, --cpus A[,B]       pin this end to CPU A; with both ends here, the server to B\n"
	"  -p, --port N           the TCP port on which client and server meet (7472; 0 lets a server choose)\n"
	"  -h, --help\n"
	"\n"
	"Latency is a whole round trip for read and add, and half of one for the others.\n";

static const struct option long_options[] = {
	{ "operations", required_argument, NULL, 'o' },
	{ "measure", required_argument, NULL, 'm' },
	{ "sizes", required_argument, NULL, 's' },
	{ "time", required_argument, NULL, 't' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "window", required_argument, NULL, 'w' },
	{ "wait", no_argument, NULL, 'W' },
	{ "passive", no_argument, NULL, 'P' },
	{ "signal-all", no_argument, NULL, 'S' },
	{ "mapped", no_argument, NULL, 'M' },
	{ "check", no_argument, NULL, 'K' },
	{ "json", no_argument, NULL, 'J' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "port", required_argument, NULL, 'p' },
	{ "listen", required_argument, NULL, 'L' },
	{ "connect", required_argument, NULL, 'C' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static _Noreturn void exit_with_hint(void)
{
	fputs("Try 'datperf --help'.\n", stderr);
	exit(EXIT_USAGE);
}

__attribute__((format(printf, 1, 2))) static _Noreturn void refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("datperf: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	exit_with_hint();
}

/* Decimal, and perhaps followed by k, m or g for a power of 1,024. */
static uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	static const char units[] = "kmg";
	char *end;
	/* An overflow gives the largest value, which no option allows. */
	const uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
	const long shift = unit ? 10 * (unit - units + 1) : 0;

	if (!isdigit((unsigned char)*text) || end[unit ? 1 : 0] || number > most >> shift || number << shift < least)
		refuse("%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option, least, most, text);
	return number << shift;
}

static double parse_seconds(const char *text)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (*end || !(seconds > 0 && seconds <= MAX_SECONDS))
		refuse("--time takes seconds, above 0 and up to %d, not \"%s\"", MAX_SECONDS, text);
	return seconds;
}

static void parse_names(const char *what, char *list, const char *const *names, bool *chosen, size_t count)
{
	memset(chosen, 0, count * sizeof(*chosen));
	for (const char *word; (word = strsep(&list, ","));) {
		size_t i = 0;

		while (i < count && strcmp(word, names[i]) != 0)
			i++;
		if (i == count)
			refuse("no %s is called \"%s\"", what, word);
		chosen[i] = true;
	}
}

static void parse_sizes(struct options *options, char *list)
{
	options->size_count = 0;
	options->settings.largest_size = 0;
	for (char *word; (word = strsep(&list, ","));) {
		char *dots = strstr(word, "..");

		if (dots)
			*dots = '\0';

		const uint64_t first = parse_number("--sizes", word, 1, MAX_SIZE);
		const uint64_t last = dots ? parse_number("the end of that range", dots + 2, first, MAX_SIZE) : first;

		for (uint64_t size = first; size <= last; size *= 2) {
			if (options->size_count == MAX_SIZES)
				refuse("--sizes takes at most %d sizes", MAX_SIZES);
			options->sizes[options->size_count++] = (uint32_t)size;
			if (size > options->settings.largest_size)
				options->settings.largest_size = (uint32_t)size;
		}
	}
}

static void parse_cpus(int cpus[2], char *list)
{
	cpus[0] = (int)parse_number("--cpus", strsep(&list, ","), 0, CPU_SETSIZE - 1);
	cpus[1] = list ? (int)parse_number("--cpus", list, 0, CPU_SETSIZE - 1) : ANY_CPU;
}

static void parse_option(struct options *options, int letter, char *value)
{
	switch (letter) {
	case 'o':
		parse_names("operation", value, operation_names, options->operations, OPERATION_COUNT);
		break;
	case 'm':
		parse_names("measure", value, measure_names, options->measures, MEASURE_COUNT);
		break;
	case 's':
		parse_sizes(options, value);
		break;
	case 't':
		options->seconds = parse_seconds(value);
		break;
	case 'n':
		options->iterations = parse_number("--iterations", value, 1, UINT32_MAX);
		break;
	case 'w':
		options->settings.window = (uint32_t)parse_number("--window", value, 1, MAX_WINDOW);
		break;
	case 'W':
		options->settings.wait = true;
		break;
	case 'P':
		options->settings.passive = true;
		break;
	case 'S':
		options->settings.signal_all = true;
		break;
	case 'M':
		options->settings.mapped = true;
		break;
	case 'K':
		options->settings.check = true;
		break;
	case 'J':
		options->json = true;
		break;
	case 'c':
		parse_cpus(options->cpus, value);
		break;
	case 'p':
		options->port = (uint16_t)parse_number("--port", value, 0, UINT16_MAX);
		break;
	case 'L':
		options->listen_address = value;
		break;
	case 'C':
		options->server_host = value;
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	default: /* getopt has said what is wrong. */
		exit_with_hint();
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	static char default_provider[] = "soft";
	char default_sizes[] = "8,64,512,4k,32k,256k,1m";
	bool has_client_option = false;

	*options = (struct options){
		.port = DEFAULT_PORT,
		.cpus = { ANY_CPU, ANY_CPU },
		.settings.window = DEFAULT_WINDOW,
		.operations = { true, true, true },
		.measures = { true, true },
		.seconds = 0.1,
	};
	parse_sizes(options, default_sizes);
	argv[0] = program_invocation_short_name; /* For getopt's messages. */
	for (int letter; (letter = getopt_long(argc, argv, "o:m:s:t:n:w:c:p:h", long_options, NULL)) != -1;) {
		parse_option(options, letter, optarg);
		has_client_option |= !strchr("Lcp", letter);
	}
	if (argc - optind > 1)
		refuse("\"%s\" is one argument too many", argv[optind + 1]);
	options->provider = optind < argc ? argv[optind] : default_provider;

	if (options->listen_address && has_client_option)
		refuse("a server takes only --port and --cpus; its client chooses the rest");
	if ((options->listen_address || options->server_host) && options->cpus[1] != ANY_CPU)
		refuse("a client or a server takes one CPU");
	for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
		options->settings.has_tags |= options->operations[operation] && is_tagged(operation);
	if (options->operations[OPERATION_ADD] && options->settings.largest_size < ATOMIC_SIZE)
		options->settings.largest_size = ATOMIC_SIZE;
	if (options->settings.check && options->settings.window > MAX_CHECKED_WINDOW)
		options->settings.window = MAX_CHECKED_WINDOW;
}
