#include "tools/datperf/report.h"

#include "tools/common/json.h"
#include "tools/datperf/fail.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void flush(void)
{
	if (fflush(stdout) != 0)
		fail("cannot print: %s", strerror(errno));
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void begin_json(const struct options *options, const char *path)
{
	const struct settings *settings = &options->settings;

	fputs("{\"provider\": ", stdout);
	json_print_string(options->provider);
	fputs(", \"path\": ", stdout);
	json_print_string(path);
	printf(", \"window\": %u, \"wait\": %s, \"passive\": %s, \"signal_all\": %s, \"mapped\": %s, \"check\": %s, "
	       "\"rows\": [",
	       settings->window, json_bool(settings->wait), json_bool(settings->passive),
	       json_bool(settings->signal_all), json_bool(settings->mapped), json_bool(settings->check));
}

static int name_width(const struct options *options)
{
	return (int)strlen(options->settings.has_tags ? operation_names[OPERATION_TAG_UNEXPECTED] : "operation");
}

static void begin_table(const struct options *options, const char *path)
{
	const struct settings *settings = &options->settings;

	printf("%s%s%s, %s%s%s%s, window %u\n", options->provider, path ? " over " : "", path ? path : "",
	       settings->wait ? "waiting" : "polling", settings->passive ? ", passive target" : "",
	       settings->signal_all ? ", all signalled" : "", settings->mapped ? ", mapped memory" : "",
	       settings->window);
	printf("%-*s %10s", name_width(options), "operation", "bytes");
	if (options->measures[MEASURE_LATENCY])
		printf(" %12s %12s", "median us", "p99 us");
	if (options->measures[MEASURE_BANDWIDTH])
		printf(" %12s %12s", "MB/s", "messages/s");
	putchar('\n');
}

void report_begin(const struct options *options, const char *path)
{
	(options->json ? begin_json : begin_table)(options, path);
	flush();
}

static void print_json_row(const struct row *row, bool is_first)
{
	const struct latency *latency = &row->latency;
	const double rate = row->bandwidth.messages_per_second;

	printf("%s\n  {\"operation\": \"%s\", \"bytes\": %u", is_first ? "" : ",", operation_names[row->operation],
	       row->size);
	if (latency->iterations)
		printf(", \"latency\": {\"iterations\": %" PRIu64
		       ", \"median_ns\": %.1f, \"p99_ns\": %.1f, \"mean_ns\": %.1f}",
		       latency->iterations, latency->median, latency->p99, latency->mean);
	if (row->bandwidth.iterations)
		printf(", \"bandwidth\": {\"iterations\": %" PRIu64
		       ", \"bytes_per_second\": %.9g, \"messages_per_second\": %.9g}",
		       row->bandwidth.iterations, rate * row->size, rate);
	putchar('}');
}

static void print_table_row(const struct options *options, const struct row *row)
{
	const double rate = row->bandwidth.messages_per_second;

	printf("%-*s %10u", name_width(options), operation_names[row->operation], row->size);
	if (row->latency.iterations)
		printf(" %12.3f %12.3f", row->latency.median / 1e3, row->latency.p99 / 1e3);
	if (row->bandwidth.iterations)
		printf(" %12.2f %12.0f", rate * row->size / 1e6, rate);
	putchar('\n');
}

void report_row(const struct options *options, const struct row *row, bool is_first)
{
	if (options->json)
		print_json_row(row, is_first);
	else
		print_table_row(options, row);
	flush();
}

void report_end(const struct options *options)
{
	if (options->json)
		puts("\n]}");
	else if (options->settings.check)
		puts("The data check passed.");
	flush();
}
