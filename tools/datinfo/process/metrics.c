/* A snapshot in Prometheus's text format, which wants all the samples of one metric together. */
#include "dapl/util/clock.h"
#include "dapl/util/compiler.h"
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/show.h"
#include "tools/datinfo/process/stalls.h"
#include "tools/datinfo/process/words.h"

#include <inttypes.h>
#include <stdio.h>

/* The start of a sample's line: the metric's name and the labels of a process or an adapter. */
struct series {
	char *start;
	const struct process *process;
	const struct adapter *adapter;
};

static void write_label(FILE *out, const char *name, const char *value)
{
	fprintf(out, ",%s=\"", name);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\') /* a snapshot holds no newline */
			fputc('\\', out);
		fputc(*value, out);
	}
	fputc('"', out);
}

static void put(const struct series *series, uint64_t value)
{
	printf("%s} %" PRIu64 "\n", series->start, value);
}

/* The labels need no escapes, and begin with a comma. */
static void put_of(const struct series *series, const char *object, uint32_t number, const char *labels, uint64_t value)
{
	printf("%s,%s=\"%u\"%s} %" PRIu64 "\n", series->start, object, number, labels, value);
}

static void process_info(const struct series *series)
{
	printf("%s,status=\"%s\"} 1\n", series->start, status_words[series->process->status].name);
}

static void stopped(const struct series *series)
{
	put(series, series->process->is_stopped);
}

static void locked_memory_limit(const struct series *series)
{
	if (series->process->locked_memory_limit != NO_LIMIT)
		put(series, series->process->locked_memory_limit);
}

static void adapter_info(const struct series *series)
{
	fputs(series->start, stdout);
	write_label(stdout, "provider", series->adapter->provider);
	write_label(stdout, "device", series->adapter->device);
	write_label(stdout, "address", series->adapter->address);
	printf(",port=\"%u\",pins_memory=\"%s\"} 1\n", series->adapter->port,
	       series->adapter->pins_memory ? "true" : "false");
}

static void registered(const struct series *series)
{
	put(series, series->adapter->registered_bytes);
}

static void errors(const struct series *series)
{
	put(series, series->adapter->errors.total);
}

static void endings(const struct series *series)
{
	put(series, series->adapter->endings.total);
}

static void connection_requests(const struct series *series)
{
	put(series, series->adapter->request_count);
}

static void stalls(const struct series *series)
{
	const struct findings findings = find_stalls(series->adapter);

	for (enum cause cause = 0; cause < CAUSES; cause++)
		printf("%s,cause=\"%s\"} %zu\n", series->start, cause_words[cause].name, findings.counts[cause]);
	free(findings.all);
}

static void endpoint_info(const struct series *series)
{
	for_each_endpoint(endpoint, series->adapter) {
		printf("%s,endpoint=\"%u\",state=\"%s\"", series->start, endpoint->number,
		       state_names[endpoint->state]);
		if (endpoint->peer)
			write_label(stdout, "peer", endpoint->peer);
		if (endpoint->path)
			write_label(stdout, "path", endpoint->path);
		if (endpoint->stx)
			printf(",transmit_context=\"%u\"", endpoint->stx);
		if (endpoint->sep)
			printf(",scalable_endpoint=\"%u\",lane=\"%u\"", endpoint->sep, endpoint->lane);
		puts("} 1");
	}
}

static void put_posted(const struct series *series, bool in_bytes)
{
	for_each_endpoint(endpoint, series->adapter)
		for (size_t kind = 0; kind < POST_KINDS; kind++)
			if (endpoint->posted[kind].count)
				printf("%s,endpoint=\"%u\",operation=\"%s\"} %" PRIu64 "\n", series->start,
				       endpoint->number, post_names[kind],
				       in_bytes ? endpoint->posted[kind].bytes : endpoint->posted[kind].count);
}

static void posted_operations(const struct series *series)
{
	put_posted(series, false);
}

static void posted_bytes(const struct series *series)
{
	put_posted(series, true);
}

static void received_messages(const struct series *series)
{
	for_each_endpoint(endpoint, series->adapter)
		put_of(series, "endpoint", endpoint->number, "", endpoint->received.count);
}

static void received_bytes(const struct series *series)
{
	for_each_endpoint(endpoint, series->adapter)
		put_of(series, "endpoint", endpoint->number, "", endpoint->received.bytes);
}

static void outstanding(const struct series *series)
{
	for_each_endpoint(endpoint, series->adapter) {
		put_of(series, "endpoint", endpoint->number, ",queue=\"requests\"", endpoint->requests.outstanding);
		put_of(series, "endpoint", endpoint->number, ",queue=\"receives\"", endpoint->receives.outstanding);
	}
}

static void request_wait(const struct series *series)
{
	for_each_endpoint(endpoint, series->adapter)
		put_of(series, "endpoint", endpoint->number, "", endpoint->requests.age / SECOND);
}

static void tagq_posted(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->posted);
}

static void tagq_unexpected_messages(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->unexpected.count);
}

static void tagq_unexpected_bytes(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->unexpected.bytes);
}

static void tagq_matched(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->matched);
}

static void tagq_receive_wait(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->receive.age / SECOND);
}

static void tagq_message_wait(const struct series *series)
{
	for_each_tagq(tagq, series->adapter)
		put_of(series, "tag_queue", tagq->number, "", tagq->message.age / SECOND);
}

static void sep_lanes(const struct series *series)
{
	for_each_sep(sep, series->adapter)
		put_of(series, "scalable_endpoint", sep->number, "", sep->lanes);
}

static void sep_connected(const struct series *series)
{
	for_each_sep(sep, series->adapter)
		put_of(series, "scalable_endpoint", sep->number, "", sep->connected);
}

static void stx_outstanding(const struct series *series)
{
	for_each_stx(stx, series->adapter)
		put_of(series, "transmit_context", stx->number, "", stx->requests.outstanding);
}

static void stx_depth(const struct series *series)
{
	for_each_stx(stx, series->adapter)
		put_of(series, "transmit_context", stx->number, "", stx->requests.depth);
}

static void folded_keys(const struct series *series)
{
	put(series, series->adapter->key_count);
}

/* The number keeps apart two names that differ only in bytes that cannot be shown. */
static void name_answers(const struct series *series)
{
	for_each_published_name(name, series->adapter) {
		printf("%s,number=\"%u\"", series->start, name->number);
		write_label(stdout, "name", name->text);
		write_label(stdout, "address", name->address);
		printf("} %" PRIu64 "\n", name->answers);
	}
}

static void evd_queued(const struct series *series)
{
	for_each_evd(evd, series->adapter)
		put_of(series, "evd", evd->number, "", evd->queued);
}

static void evd_length(const struct series *series)
{
	for_each_evd(evd, series->adapter)
		put_of(series, "evd", evd->number, "", evd->length);
}

static void evd_waiters(const struct series *series)
{
	for_each_evd(evd, series->adapter)
		put_of(series, "evd", evd->number, "", evd->has_waiter);
}

struct metric {
	const char *name, *type;
	void (*write)(const struct series *series);
	const char *help;
};

static const struct metric of_processes[] = {
	{ "process_info", "gauge", process_info, "A process, and whether its statistics could be read." },
	{ "process_stopped", "gauge", stopped, "1 if the process is stopped." },
	{ "process_locked_memory_limit_bytes", "gauge", locked_memory_limit, "What it may lock, if that is limited." },
};

static const struct metric of_adapters[] = {
	{ "adapter_info", "gauge", adapter_info, "An open adapter." },
	{ "stalls", "gauge", stalls, "Objects that are stalled, by cause." },
	{ "registered_bytes", "gauge", registered, "Memory that is registered." },
	{ "errors_total", "counter", errors, "Errors and warnings." },
	{ "connections_ended_total", "counter", endings, "Connections, and attempts at one, that have ended." },
	{ "connection_requests", "gauge", connection_requests, "Requests that await an accept or a reject." },
	{ "endpoint_info", "gauge", endpoint_info, "An endpoint, with its state, peer and path." },
	{ "endpoint_posted_operations_total", "counter", posted_operations, "Requests that were posted." },
	{ "endpoint_posted_bytes_total", "counter", posted_bytes, "The bytes of the requests that were posted." },
	{ "endpoint_received_messages_total", "counter", received_messages, "Receives that succeeded." },
	{ "endpoint_received_bytes_total", "counter", received_bytes, "The bytes of the receives that succeeded." },
	{ "endpoint_outstanding_operations", "gauge", outstanding, "Work that is posted and not known to be done." },
	{ "endpoint_request_wait_seconds", "gauge", request_wait, "The least that its oldest request has waited." },
	{ "tag_queue_posted_receives", "gauge", tagq_posted, "Receives that no message has matched." },
	{ "tag_queue_unexpected_messages", "gauge", tagq_unexpected_messages, "Messages that no receive has matched." },
	{ "tag_queue_unexpected_bytes", "gauge", tagq_unexpected_bytes, "The bytes that are held for those messages." },
	{ "tag_queue_matched_messages_total", "counter", tagq_matched, "Messages that a receive has matched." },
	{ "tag_queue_receive_wait_seconds", "gauge", tagq_receive_wait,
	  "The least that its oldest receive has waited." },
	{ "tag_queue_message_wait_seconds", "gauge", tagq_message_wait,
	  "The least that its oldest message has waited." },
	{ "scalable_endpoint_lanes", "gauge", sep_lanes, "The lanes that it holds." },
	{ "scalable_endpoint_connected_lanes", "gauge", sep_connected, "Those of them that are connected." },
	{ "transmit_context_outstanding_requests", "gauge", stx_outstanding, "The requests of all its endpoints." },
	{ "transmit_context_capacity_requests", "gauge", stx_depth, "The depth of the context." },
	{ "folded_keys", "gauge", folded_keys, "Keys that fold a layout." },
	{ "name_answers_total", "counter", name_answers, "Queries for a published name that were answered." },
	{ "evd_queued_events", "gauge", evd_queued, "Events that have not been dequeued." },
	{ "evd_capacity_events", "gauge", evd_length, "The length of the EVD." },
	{ "evd_waiters", "gauge", evd_waiters, "1 if a thread waits on the EVD." },
};

static void write_series(const struct metric *metric, const struct process *process, const struct adapter *adapter)
{
	struct series series = { .process = process, .adapter = adapter };
	size_t size;
	FILE *start = allocated(open_memstream(&series.start, &size));

	fprintf(start, "dapl_%s{pid=\"%d\"", metric->name, process->pid);
	if (process->name)
		write_label(start, "program", process->name);
	if (adapter) {
		write_label(start, "adapter", adapter->entry);
		fprintf(start, ",descriptor=\"%d\"", adapter->descriptor);
	}
	fclose(start);
	allocated(series.start);
	metric->write(&series);
	free(series.start);
}

static void write_heading(const struct metric *metric)
{
	printf("# HELP dapl_%s %s\n# TYPE dapl_%s %s\n", metric->name, metric->help, metric->name, metric->type);
}

void show_metrics(const struct snapshot *snapshot)
{
	for_each(struct metric, metric, of_processes, ARRAY_SIZE(of_processes)) {
		write_heading(metric);
		for_each_process(process, snapshot)
			write_series(metric, process, NULL);
	}
	for_each(struct metric, metric, of_adapters, ARRAY_SIZE(of_adapters)) {
		write_heading(metric);
		for_each_process(process, snapshot)
			for_each_adapter(adapter, process)
				write_series(metric, process, adapter);
	}
}
