/* A snapshot for a person to read: stalls first, and no list longer than a screen. */
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/show.h"
#include "tools/datinfo/process/stalls.h"
#include "tools/datinfo/process/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
	MOST_ROWS = 20,
	MOST_STALLS_OF_A_CAUSE = 3,
};

static void print_condition(const struct process *process)
{
	const char *explanation = status_words[process->status].explanation;

	if (!process->name)
		printf("Process %d %s\n", process->pid, explanation);
	else if (explanation)
		printf("Process %d (%s) %s\n", process->pid, process->name, explanation);
	if (process->is_stopped && process->adapter_count)
		printf("Process %d (%s) is stopped. Its samples are old, so it may have stalls that are not shown.\n",
		       process->pid, process->name);
}

static size_t print_stalls(const struct process *process, const struct adapter *adapter)
{
	const struct findings findings = find_stalls(adapter);
	size_t first = 0;

	if (findings.count)
		printf("Stalls in process %d (%s), adapter %s (descriptor %d):\n", process->pid, process->name,
		       adapter->entry, adapter->descriptor);
	for (enum cause cause = 0; cause < CAUSES; first += findings.counts[cause++]) {
		const size_t count = findings.counts[cause], shown = MIN(count, MOST_STALLS_OF_A_CAUSE);

		for (size_t i = 0; i < shown; i++)
			printf("  %s\n", describe_stall(&findings.all[first + i]).text);
		if (count > shown)
			printf("  The same holds for %zu more.\n", count - shown);
		if (count)
			printf("    %s\n", cause_words[cause].remedy);
	}
	free(findings.all);
	return findings.count;
}

static void print_omitted(size_t count)
{
	if (count > MOST_ROWS)
		printf("  and %zu more, which --json lists\n", count - MOST_ROWS);
}

/* A copy in another order, for the caller to free. */
static void *sorted_copy(const void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	void *copy = allocated(reallocarray(NULL, count, size));

	memcpy(copy, items, count * size);
	qsort(copy, count, size, compare);
	return copy;
}

static int waiting_or_busy_first(const void *left, const void *right)
{
	const struct endpoint *one = left, *other = right;
	const uint64_t ones = one->requested.count + one->received.count;
	const uint64_t others = other->requested.count + other->received.count;
	const bool one_waits = one->requests.stall || one->receives.stall;
	const bool other_waits = other->requests.stall || other->receives.stall;

	if (one_waits != other_waits)
		return ascending(other_waits, one_waits);
	return ones != others ? ascending(others, ones) : ascending(one->number, other->number);
}

static struct words outstanding_words(const struct queue *queue)
{
	struct words words;

	if (queue->outstanding && queue->age)
		snprintf(words.text, sizeof(words.text), "%u/%u %.16s+", queue->outstanding, queue->depth,
			 age_words(queue->age).text);
	else
		snprintf(words.text, sizeof(words.text), "%u/%u", queue->outstanding, queue->depth);
	return words;
}

static struct words receives_words(const struct endpoint *endpoint)
{
	struct words words = { "shared" };

	if (endpoint->tagq)
		snprintf(words.text, sizeof(words.text), "tag queue %u", endpoint->tagq);
	else if (!endpoint->has_srq)
		words = outstanding_words(&endpoint->receives);
	return words;
}

static void print_endpoints(const struct adapter *adapter)
{
#define ROW "%-13s %-4s %6s %10s %6s %10s  %-13s %-13s "
	struct endpoint *sorted =
		sorted_copy(adapter->endpoints, adapter->endpoint_count, sizeof(*sorted), waiting_or_busy_first);

	printf("\n  %8s " ROW "PEER\n", "ENDPOINT", "STATE", "PATH", "POSTED", "BYTES", "RECVD", "BYTES", "REQUESTS",
	       "RECEIVES");
	for (size_t i = 0; i < MIN(adapter->endpoint_count, MOST_ROWS); i++) {
		const struct endpoint *endpoint = &sorted[i];
		const char *path = endpoint->path ? endpoint->path : "-";

		printf("  %8u " ROW, endpoint->number, state_names[endpoint->state],
		       endpoint->has_datagrams ? "ud" : path, count_words(endpoint->requested.count).text,
		       size_words(endpoint->requested.bytes).text, count_words(endpoint->received.count).text,
		       size_words(endpoint->received.bytes).text, outstanding_words(&endpoint->requests).text,
		       receives_words(endpoint).text);
		if (endpoint->peer)
			printf("%s %" PRIu64, endpoint->peer, endpoint->qualifier);
		else
			putchar('-');
		if (endpoint->sep)
			printf(", lane %u of scalable endpoint %u", endpoint->lane, endpoint->sep);
		if (endpoint->stx)
			printf(", in context %u", endpoint->stx);
		putchar('\n');
	}
	print_omitted(adapter->endpoint_count);
	free(sorted);
#undef ROW
}

static int unexpected_or_posted_first(const void *left, const void *right)
{
	const struct tagq *one = left, *other = right;

	if (one->unexpected.count != other->unexpected.count)
		return ascending(other->unexpected.count, one->unexpected.count);
	return one->posted != other->posted ? ascending(other->posted, one->posted)
					    : ascending(one->number, other->number);
}

/* The two tags stand one above the other, so that a digit that differs shows. */
static void print_oldest(const struct tagq *tagq)
{
	const struct unmatched *receive = &tagq->receive, *message = &tagq->message;

	if (receive->is_known)
		printf("%12soldest receive: tag 0x%016" PRIx64 " from %s, ignore %s, unmatched for %s+\n", "",
		       receive->tag, source_words(receive->source).text, tag_words(receive->ignore).text,
		       age_words(receive->age).text);
	if (message->is_known)
		printf("%12soldest message: tag 0x%016" PRIx64 " from %s, %s, unmatched for %s+\n", "", message->tag,
		       source_words(message->source).text, size_words(message->length).text,
		       age_words(message->age).text);
}

static void print_tagqs(const struct adapter *adapter)
{
	struct tagq *sorted =
		sorted_copy(adapter->tagqs, adapter->tagq_count, sizeof(*sorted), unexpected_or_posted_first);

	printf("\n  %9s %-15s %10s %10s %7s %5s\n", "TAG QUEUE", "RECEIVES", "UNEXPECTED", "BYTES", "MATCHED", "EVD");
	for_each(struct tagq, tagq, sorted, MIN(adapter->tagq_count, MOST_ROWS)) {
		const struct queue receives = { .outstanding = tagq->posted, .depth = tagq->max_receives };

		printf("  %9u %-15s %10" PRIu64 " %10s %7s %5u\n", tagq->number, outstanding_words(&receives).text,
		       tagq->unexpected.count, size_words(tagq->unexpected.bytes).text, count_words(tagq->matched).text,
		       tagq->evd);
		print_oldest(tagq);
	}
	print_omitted(adapter->tagq_count);
	free(sorted);
}

static void print_seps(const struct adapter *adapter)
{
	printf("\n  %8s %-13s %5s %6s %9s\n", "SCALABLE", "STATE", "LANES", "AGREED", "CONNECTED");
	for_each(struct sep, sep, adapter->seps, MIN(adapter->sep_count, MOST_ROWS))
		printf("  %8u %-13s %5u %6u %9u\n", sep->number, state_names[sep->state], sep->lanes, sep->agreed,
		       sep->connected);
	print_omitted(adapter->sep_count);
}

static void print_stxs(const struct adapter *adapter)
{
	printf("\n  %8s %-17s %9s %5s\n", "CONTEXT", "REQUESTS", "ENDPOINTS", "EVD");
	for_each(struct stx, stx, adapter->stxs, MIN(adapter->stx_count, MOST_ROWS))
		printf("  %8u %-17s %9u %5u\n", stx->number, outstanding_words(&stx->requests).text,
		       stx->endpoint_count, stx->evd);
	print_omitted(adapter->stx_count);
}

static void print_keys(const struct adapter *adapter)
{
	printf("\n  %10s %10s %5s %10s\n", "FOLDED KEY", "BYTES", "RUNS", "REPEAT");
	for_each(struct folded_key, key, adapter->keys, MIN(adapter->key_count, MOST_ROWS))
		printf("  %10u %10s %5u %10u\n", key->number, size_words(key->length).text, key->run_count,
		       key->repeat);
	print_omitted(adapter->key_count);
}

/* The name comes last, since it may hold blanks. */
static void print_names(const struct adapter *adapter)
{
	printf("\n  %9s %7s %8s %-15s %s\n", "QUALIFIER", "ANSWERS", "UDP PORT", "ADDRESS", "NAME");
	for_each(struct published_name, name, adapter->names, MIN(adapter->name_count, MOST_ROWS))
		printf("  %9" PRIu64 " %7s %8u %-15s %s\n", name->qualifier, count_words(name->answers).text,
		       name->port, name->address, name->text);
	print_omitted(adapter->name_count);
}

static int fullest_first(const void *left, const void *right)
{
	const struct evd *one = left, *other = right;

	if (one->queued != other->queued)
		return ascending(other->queued, one->queued);
	if (one->has_waiter != other->has_waiter)
		return ascending(other->has_waiter, one->has_waiter);
	return ascending(one->number, other->number);
}

static void print_evds(const struct adapter *adapter)
{
	struct evd *sorted = sorted_copy(adapter->evds, adapter->evd_count, sizeof(*sorted), fullest_first);

	printf("\n  %8s %7s %7s %-6s %s\n", "EVD", "QUEUED", "LENGTH", "WAITER", "EVENTS");
	for (size_t i = 0; i < MIN(adapter->evd_count, MOST_ROWS); i++)
		printf("  %8u %7u %7u %-6s %s\n", sorted[i].number, sorted[i].queued, sorted[i].length,
		       sorted[i].has_waiter ? "yes" : "no", evd_kind_words(sorted[i].flags).text);
	print_omitted(adapter->evd_count);
	free(sorted);
}

static void print_notes(const char *title, const struct notes *notes)
{
	if (notes->count)
		printf("\n  %s (the last %zu of %" PRIu64 "):\n", title, notes->count, notes->total);
	for (size_t i = 0; i < notes->count; i++)
		printf("  %8s ago: %s\n", age_words(notes->kept[i].age).text, notes->kept[i].text);
}

static void print_adapter(const struct process *process, const struct adapter *adapter)
{
	printf("\nAdapter %s (descriptor %d): provider %s, device %s, port %u, address %s, open for %s\n",
	       adapter->entry, adapter->descriptor, adapter->provider, adapter->device, adapter->port, adapter->address,
	       age_words(adapter->age).text);
	printf("  Registered memory: %s", size_words(adapter->registered_bytes).text);
	if (!adapter->pins_memory)
		puts(", which is not locked, so no limit applies.");
	else if (process->locked_memory_limit == NO_LIMIT)
		puts(". The process may lock any amount.");
	else
		printf(". The process's limit on locked memory is %s.\n",
		       size_words(process->locked_memory_limit).text);
	if (adapter->is_incomplete)
		puts("  Some objects are not shown, because the statistics could not grow. See `ulimit -f`.");
	if (adapter->request_count)
		printf("  Connection requests that await an answer: %zu\n", adapter->request_count);
	if (adapter->endpoint_count)
		print_endpoints(adapter);
	if (adapter->tagq_count)
		print_tagqs(adapter);
	if (adapter->sep_count)
		print_seps(adapter);
	if (adapter->stx_count)
		print_stxs(adapter);
	if (adapter->key_count)
		print_keys(adapter);
	if (adapter->name_count)
		print_names(adapter);
	if (adapter->evd_count)
		print_evds(adapter);
	print_notes("Errors", &adapter->errors);
	print_notes("Connections that ended", &adapter->endings);
}

static void print_summary(const struct process *process, const struct adapter *adapter)
{
	struct tally all = { 0 };

	for_each_endpoint(endpoint, adapter) {
		all.count += endpoint->requested.count + endpoint->received.count;
		all.bytes += endpoint->requested.bytes + endpoint->received.bytes;
	}
	printf("%8d %-15s %9zu %10s %10s %10s %6" PRIu64 " %s\n", process->pid, process->name, adapter->endpoint_count,
	       count_words(all.count).text, size_words(all.bytes).text, size_words(adapter->registered_bytes).text,
	       adapter->errors.total, adapter->entry);
}

void show_text(const struct snapshot *snapshot)
{
	size_t stalls = 0, adapters = 0;

	for_each_process(process, snapshot) {
		print_condition(process);
		adapters += process->adapter_count;
		for_each_adapter(adapter, process)
			stalls += print_stalls(process, adapter);
	}
	if (adapters && !stalls && snapshot->has_all)
		puts("No process shows a stall.");
	else if (adapters && !stalls)
		printf("Process %d (%s) shows no stall.\n", snapshot->processes->pid, snapshot->processes->name);
	if (snapshot->has_all && adapters)
		printf("\n%8s %-15s %9s %10s %10s %10s %6s %s\n", "PID", "PROGRAM", "ENDPOINTS", "OPERATIONS", "BYTES",
		       "REGISTERED", "ERRORS", "ADAPTER");
	else if (snapshot->has_all)
		puts("No process shows an open DAT adapter.");
	for_each_process(process, snapshot)
		for_each_adapter(adapter, process)
			(snapshot->has_all ? print_summary : print_adapter)(process, adapter);
	if (snapshot->refused_count)
		printf("\nProcesses that this user may not look at: %zu\n", snapshot->refused_count);
}
