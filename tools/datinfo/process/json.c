/* A whole snapshot as one JSON object. */
#include "dapl/util/clock.h"
#include "tools/datinfo/process/show.h"
#include "tools/datinfo/process/stalls.h"
#include "tools/datinfo/process/words.h"
#include "tools/datinfo/report.h"

#include <stdlib.h>

static void report_age(struct report *report, const char *name, uint64_t age)
{
	report_number(report, name, age / MILLISECOND);
}

static void report_tally(struct report *report, const char *name, struct tally tally)
{
	report_begin_group(report, name);
	report_number(report, "operations", tally.count);
	report_number(report, "bytes", tally.bytes);
	report_end_group(report);
}

static void report_queue(struct report *report, const char *name, const struct queue *queue, uint32_t evd)
{
	report_begin_group(report, name);
	report_number(report, "outstanding", queue->outstanding);
	report_number(report, "depth", queue->depth);
	report_age(report, "waited_ms", queue->age);
	report_number(report, "evd", evd);
	report_end_group(report);
}

static void report_endpoint(struct report *report, const struct endpoint *endpoint)
{
	report_begin_group(report, NULL);
	report_number(report, "number", endpoint->number);
	report_string(report, "state", state_names[endpoint->state]);
	report_age(report, "state_ms", endpoint->state_age);
	report_string(report, "peer", endpoint->peer);
	report_number(report, "qualifier", endpoint->qualifier);
	report_string(report, "path", endpoint->path);
	report_string(report, "fallback", endpoint->fallback);
	report_flag(report, "datagrams", endpoint->has_datagrams);
	report_flag(report, "srq", endpoint->has_srq);
	report_number(report, "tag_queue", endpoint->tagq);
	report_number(report, "transmit_context", endpoint->stx);
	report_number(report, "scalable_endpoint", endpoint->sep);
	report_number(report, "lane", endpoint->lane);
	report_begin_group(report, "posted");
	for (size_t kind = 0; kind < POST_KINDS; kind++)
		if (endpoint->posted[kind].count)
			report_tally(report, post_names[kind], endpoint->posted[kind]);
	report_end_group(report);
	report_tally(report, "received", endpoint->received);
	report_queue(report, "requests", &endpoint->requests, endpoint->request_evd);
	report_queue(report, "receives", &endpoint->receives, endpoint->receive_evd);
	report_end_group(report);
}

static void report_evd(struct report *report, const struct evd *evd)
{
	report_begin_group(report, NULL);
	report_number(report, "number", evd->number);
	report_string(report, "events", evd_kind_words(evd->flags).text);
	report_number(report, "length", evd->length);
	report_number(report, "queued", evd->queued);
	report_age(report, "waited_ms", evd->age);
	report_flag(report, "waiter", evd->has_waiter);
	report_end_group(report);
}

static void report_request(struct report *report, const struct connection_request *request)
{
	report_begin_group(report, NULL);
	report_number(report, "number", request->number);
	report_string(report, "peer", request->peer);
	report_number(report, "qualifier", request->qualifier);
	report_age(report, "waited_ms", request->age);
	report_end_group(report);
}

/* Tags are strings, since many readers of JSON keep only 53 bits of a number. */
static void report_unmatched(struct report *report, const char *name, const struct unmatched *oldest, bool has_mask)
{
	if (!oldest->is_known) {
		report_string(report, name, NULL);
		return;
	}
	report_begin_group(report, name);
	report_string(report, "tag", tag_words(oldest->tag).text);
	if (has_mask)
		report_string(report, "ignore", tag_words(oldest->ignore).text);
	report_number(report, "endpoint", oldest->source);
	report_number(report, "length", oldest->length);
	report_age(report, "waited_ms", oldest->age);
	report_end_group(report);
}

static void report_tagq(struct report *report, const struct tagq *tagq)
{
	report_begin_group(report, NULL);
	report_number(report, "number", tagq->number);
	report_number(report, "evd", tagq->evd);
	report_number(report, "posted_receives", tagq->posted);
	report_number(report, "max_receives", tagq->max_receives);
	report_number(report, "unexpected_messages", tagq->unexpected.count);
	report_number(report, "unexpected_bytes", tagq->unexpected.bytes);
	report_number(report, "matched_messages", tagq->matched);
	report_unmatched(report, "oldest_receive", &tagq->receive, true);
	report_unmatched(report, "oldest_message", &tagq->message, false);
	report_end_group(report);
}

static void report_sep(struct report *report, const struct sep *sep)
{
	report_begin_group(report, NULL);
	report_number(report, "number", sep->number);
	report_string(report, "state", state_names[sep->state]);
	report_age(report, "state_ms", sep->state_age);
	report_number(report, "lanes", sep->lanes);
	report_number(report, "agreed_lanes", sep->agreed);
	report_number(report, "connected_lanes", sep->connected);
	report_end_group(report);
}

static void report_stx(struct report *report, const struct stx *stx)
{
	report_begin_group(report, NULL);
	report_number(report, "number", stx->number);
	report_number(report, "endpoints", stx->endpoint_count);
	report_queue(report, "requests", &stx->requests, stx->evd);
	report_end_group(report);
}

static void report_key(struct report *report, const struct folded_key *key)
{
	report_begin_group(report, NULL);
	report_number(report, "number", key->number);
	report_number(report, "length", key->length);
	report_number(report, "runs", key->run_count);
	report_number(report, "repeat", key->repeat);
	report_end_group(report);
}

static void report_name(struct report *report, const struct published_name *name)
{
	report_begin_group(report, NULL);
	report_number(report, "number", name->number);
	report_string(report, "name", name->text);
	report_string(report, "address", name->address);
	report_number(report, "port", name->port);
	report_number(report, "qualifier", name->qualifier);
	report_number(report, "answers", name->answers);
	report_end_group(report);
}

static void report_stalls(struct report *report, const struct adapter *adapter)
{
	const struct findings findings = find_stalls(adapter);

	report_begin_list(report, "stalls");
	for_each(struct finding, finding, findings.all, findings.count) {
		const struct cause_words *words = &cause_words[finding->cause];

		report_begin_group(report, NULL);
		report_string(report, "cause", words->name);
		report_number(report, words->object, finding->number);
		report_age(report, "waited_ms", finding->age);
		report_string(report, "message", describe_stall(finding).text);
		report_string(report, "remedy", words->remedy);
		report_end_group(report);
	}
	report_end_list(report);
	free(findings.all);
}

static void report_notes(struct report *report, const char *name, const struct notes *notes)
{
	report_begin_group(report, name);
	report_number(report, "total", notes->total);
	report_begin_list(report, "last");
	for (size_t i = 0; i < notes->count; i++) {
		report_begin_group(report, NULL);
		report_age(report, "ago_ms", notes->kept[i].age);
		report_string(report, "message", notes->kept[i].text);
		report_end_group(report);
	}
	report_end_list(report);
	report_end_group(report);
}

static void report_adapter(struct report *report, const struct adapter *adapter)
{
	report_begin_group(report, NULL);
	report_string(report, "name", adapter->entry);
	report_number(report, "descriptor", (uint64_t)adapter->descriptor);
	report_string(report, "provider", adapter->provider);
	report_string(report, "device", adapter->device);
	report_number(report, "port", adapter->port);
	report_string(report, "address", adapter->address);
	report_age(report, "open_ms", adapter->age);
	report_number(report, "registered_bytes", adapter->registered_bytes);
	report_flag(report, "pins_memory", adapter->pins_memory);
	report_flag(report, "incomplete", adapter->is_incomplete);
	report_stalls(report, adapter);
	report_begin_list(report, "endpoints");
	for_each_endpoint(endpoint, adapter)
		report_endpoint(report, endpoint);
	report_end_list(report);
	report_begin_list(report, "tag_queues");
	for_each_tagq(tagq, adapter)
		report_tagq(report, tagq);
	report_end_list(report);
	report_begin_list(report, "scalable_endpoints");
	for_each_sep(sep, adapter)
		report_sep(report, sep);
	report_end_list(report);
	report_begin_list(report, "transmit_contexts");
	for_each_stx(stx, adapter)
		report_stx(report, stx);
	report_end_list(report);
	report_begin_list(report, "folded_keys");
	for_each_key(key, adapter)
		report_key(report, key);
	report_end_list(report);
	report_begin_list(report, "names");
	for_each_published_name(name, adapter)
		report_name(report, name);
	report_end_list(report);
	report_begin_list(report, "evds");
	for_each_evd(evd, adapter)
		report_evd(report, evd);
	report_end_list(report);
	report_begin_list(report, "connection_requests");
	for_each_request(request, adapter)
		report_request(report, request);
	report_end_list(report);
	report_notes(report, "errors", &adapter->errors);
	report_notes(report, "endings", &adapter->endings);
	report_end_group(report);
}

static void report_process(struct report *report, const struct process *process)
{
	report_begin_group(report, NULL);
	report_number(report, "pid", (uint64_t)process->pid);
	report_string(report, "program", process->name);
	report_string(report, "status", status_words[process->status].name);
	report_string(report, "explanation", status_words[process->status].explanation);
	report_flag(report, "stopped", process->is_stopped);
	if (process->locked_memory_limit == NO_LIMIT)
		report_string(report, "locked_memory_limit", NULL);
	else
		report_number(report, "locked_memory_limit", process->locked_memory_limit);
	report_begin_list(report, "adapters");
	for_each_adapter(adapter, process)
		report_adapter(report, adapter);
	report_end_list(report);
	report_end_group(report);
}

void show_json(const struct snapshot *snapshot)
{
	struct report report = { .is_json = true };

	report_begin_group(&report, NULL);
	report_begin_list(&report, "processes");
	for_each_process(process, snapshot)
		report_process(&report, process);
	report_end_list(&report);
	report_number(&report, "refused", snapshot->refused_count);
	report_end_group(&report);
}
