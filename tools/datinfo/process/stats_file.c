#include "tools/datinfo/process/stats_file.h"

#include "dapl/util/clock.h"
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/printable.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define TEXT_OF(field) printable_copy(field, sizeof(field))
#define TEXT_OR_NULL(field) ((field)[0] ? TEXT_OF(field) : NULL)

union chunk {
	struct stats_header header;
	struct stats_record records[STATS_RECORDS_PER_CHUNK];
	char bytes[STATS_CHUNK_SIZE];
};

static uint64_t age_of(uint64_t time, uint64_t now)
{
	return time && time < now ? now - time : 0;
}

static struct tally sum_of(const struct tally *tallies, size_t count)
{
	struct tally sum = { 0 };

	for (size_t i = 0; i < count; i++) {
		sum.count += tallies[i].count;
		sum.bytes += tallies[i].bytes;
	}
	return sum;
}

/* The two counts are read at different moments, so the second can be ahead. */
static uint32_t lead_of(uint64_t first, uint64_t second)
{
	const uint32_t lead = (uint32_t)(first - second);

	return lead <= INT32_MAX ? lead : 0;
}

static struct queue read_queue(const struct queue_stats *stats, uint64_t now)
{
	const bool has_sample = stats->done == stats->sampled_done && stats->outstanding_since;

	return (struct queue){
		.outstanding = MIN(lead_of(sum_of(stats->posted, POST_KINDS).count, stats->done), stats->depth),
		.depth = stats->depth,
		.age = has_sample ? age_of(stats->outstanding_since, now) : 0,
		.stall = has_sample && stats->stall < STALL_COUNT ? (enum stall)stats->stall : STALL_NONE,
	};
}

static void add_endpoint(struct adapter *adapter, uint32_t number, const struct ep_stats *stats, uint64_t now)
{
	struct endpoint *endpoint = append(adapter->endpoints, adapter->endpoint_count);

	*endpoint = (struct endpoint){
		.number = number,
		.state = (DAT_EP_STATE)stats->state,
		.state_age = age_of(stats->state_since, now),
		.peer = TEXT_OR_NULL(stats->peer),
		.path = TEXT_OR_NULL(stats->path),
		.fallback = TEXT_OR_NULL(stats->fallback),
		.qualifier = stats->peer_qualifier,
		.has_datagrams = stats->has_datagrams,
		.has_srq = stats->has_srq,
		.request_evd = stats->request_evd,
		.receive_evd = stats->receive_evd,
		.tagq = stats->tagq,
		.stx = stats->stx,
		.sep = stats->sep,
		.lane = stats->sep ? stats->lane : 0,
		.requested = sum_of(stats->requests.posted, POST_KINDS),
		.received = sum_of(stats->receives.completed, COMPLETED_KINDS),
		.requests = read_queue(&stats->requests, now),
		/* A tagged endpoint's receives are the library's own. The program's are in the tag queue. */
		.receives = stats->tagq ? (struct queue){ 0 } : read_queue(&stats->receives, now),
	};
	memcpy(endpoint->posted, stats->requests.posted, sizeof(endpoint->posted));
}

static void add_evd(struct adapter *adapter, uint32_t number, const struct evd_stats *stats, uint64_t now)
{
	const uint32_t queued = lead_of(stats->listed, stats->taken);

	*append(adapter->evds, adapter->evd_count) = (struct evd){
		.number = number,
		.flags = stats->flags,
		.length = stats->length,
		.queued = queued,
		.age = queued && stats->taken == stats->sampled_taken ? age_of(stats->undequeued_since, now) : 0,
		.has_waiter = stats->has_waiter,
	};
}

/* The count is exact, so it overrules the sample. */
static struct unmatched read_unmatched(const struct oldest_tag *oldest, uint32_t count, uint64_t now)
{
	if (!count || !oldest->since)
		return (struct unmatched){ 0 };
	return (struct unmatched){
		.is_known = true,
		.tag = oldest->tag,
		.ignore = oldest->ignore,
		.source = oldest->source,
		.length = oldest->length,
		.age = age_of(oldest->since, now),
	};
}

static void add_tagq(struct adapter *adapter, uint32_t number, const struct tagq_stats *stats, uint64_t now)
{
	const uint32_t posted = MIN(stats->posted, stats->max_receives);

	*append(adapter->tagqs, adapter->tagq_count) = (struct tagq){
		.number = number,
		.evd = stats->evd,
		.posted = posted,
		.max_receives = stats->max_receives,
		.unexpected = { stats->unexpected, stats->unexpected_bytes },
		.matched = stats->matched,
		.receive = read_unmatched(&stats->receive, posted, now),
		.message = read_unmatched(&stats->message, stats->unexpected, now),
	};
}

static void add_name(struct adapter *adapter, uint32_t number, const struct name_stats *stats)
{
	*append(adapter->names, adapter->name_count) = (struct published_name){
		.number = number,
		.text = TEXT_OF(stats->name),
		.address = TEXT_OF(stats->address),
		.port = stats->port,
		.qualifier = stats->qualifier,
		.answers = stats->answers,
	};
}

static void add_sep(struct adapter *adapter, uint32_t number, const struct sep_stats *stats, uint64_t now)
{
	*append(adapter->seps, adapter->sep_count) = (struct sep){
		.number = number,
		.state = (DAT_EP_STATE)stats->state,
		.state_age = age_of(stats->state_since, now),
		.lanes = stats->lanes,
		.agreed = MIN(stats->agreed, stats->lanes),
		.connected = MIN(stats->connected, stats->lanes),
	};
}

/* False if the record cannot be the library's. */
static bool add_record(struct adapter *adapter, const struct stats_record *record, uint64_t now)
{
	switch (record->kind) {
	case RECORD_EP:
		if (record->ep.state > DAT_EP_STATE_CONNECTED_MULTI_PATH)
			return false;
		add_endpoint(adapter, record->number, &record->ep, now);
		return true;
	case RECORD_EVD:
		add_evd(adapter, record->number, &record->evd, now);
		return true;
	case RECORD_CR:
		*append(adapter->requests, adapter->request_count) = (struct connection_request){
			.number = record->number,
			.peer = TEXT_OF(record->cr.peer),
			.qualifier = record->cr.qualifier,
			.age = age_of(record->cr.arrived_at, now),
		};
		return true;
	case RECORD_TAGQ:
		add_tagq(adapter, record->number, &record->tagq, now);
		return true;
	case RECORD_NAME:
		add_name(adapter, record->number, &record->name);
		return true;
	case RECORD_KEY:
		*append(adapter->keys, adapter->key_count) = (struct folded_key){
			.number = record->number,
			.length = record->key.length,
			.run_count = record->key.run_count,
			.repeat = record->key.repeat,
		};
		return true;
	case RECORD_SEP:
		if (record->sep.state > DAT_EP_STATE_CONNECTED_MULTI_PATH)
			return false;
		add_sep(adapter, record->number, &record->sep, now);
		return true;
	case RECORD_STX:
		*append(adapter->stxs, adapter->stx_count) = (struct stx){
			.number = record->number,
			.evd = record->stx.evd,
			.requests.depth = record->stx.depth,
		};
		return true;
	default:
		return record->kind == RECORD_FREE;
	}
}

static void read_notes(struct notes *notes, const struct stats_notes *ring, uint64_t now)
{
	notes->total = ring->count;
	notes->count = MIN(ring->count, STATS_NOTES);
	for (size_t i = 0; i < notes->count; i++) {
		const struct stats_note *note = &ring->notes[(ring->count - 1 - i) % STATS_NOTES];

		notes->kept[i] = (struct note){ age_of(note->time, now), TEXT_OF(note->text) };
	}
}

static void read_header(struct adapter *adapter, const struct stats_header *header, uint64_t now)
{
	*adapter = (struct adapter){
		.entry = TEXT_OF(header->entry),
		.provider = TEXT_OF(header->provider),
		.device = TEXT_OF(header->device),
		.address = TEXT_OF(header->address),
		.port = header->port,
		.age = age_of(header->opened_at, now),
		.registered_bytes = header->registered_bytes,
		.pins_memory = header->pins_memory,
		.is_incomplete = header->is_incomplete,
	};
	read_notes(&adapter->errors, &header->errors, now);
	read_notes(&adapter->endings, &header->endings, now);
}

/* Each kind of object begins with its number. */
static int by_number(const void *left, const void *right)
{
	return ascending(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* False if two have one number. */
static bool sort_by_number(void *items, size_t count, size_t size)
{
	if (count > 1)
		qsort(items, count, size, by_number);
	for (size_t i = 1; i < count; i++)
		if (by_number((char *)items + (i - 1) * size, (char *)items + i * size) == 0)
			return false;
	return true;
}

static bool read_records(int fd, off_t size, struct adapter *adapter)
{
	union chunk chunk;

	for (off_t offset = STATS_CHUNK_SIZE; offset < size; offset += STATS_CHUNK_SIZE) {
		/* Taken first, so that no age is longer than what the chunk shows. */
		const uint64_t now = clock_now();

		if (pread(fd, &chunk, sizeof(chunk), offset) != sizeof(chunk))
			return false;
		/* A record that is being made has no number yet. */
		for (size_t i = 0; i < STATS_RECORDS_PER_CHUNK; i++)
			if (chunk.records[i].number && !add_record(adapter, &chunk.records[i], now))
				return false;
	}
	return sort_by_number(adapter->endpoints, adapter->endpoint_count, sizeof(struct endpoint)) &&
	       sort_by_number(adapter->evds, adapter->evd_count, sizeof(struct evd)) &&
	       sort_by_number(adapter->tagqs, adapter->tagq_count, sizeof(struct tagq)) &&
	       sort_by_number(adapter->names, adapter->name_count, sizeof(struct published_name)) &&
	       sort_by_number(adapter->keys, adapter->key_count, sizeof(struct folded_key)) &&
	       sort_by_number(adapter->seps, adapter->sep_count, sizeof(struct sep)) &&
	       sort_by_number(adapter->stxs, adapter->stx_count, sizeof(struct stx)) &&
	       sort_by_number(adapter->requests, adapter->request_count, sizeof(struct connection_request));
}

/* A context's record has no count of its own, which would cost each post a store that threads share. */
static void sum_contexts(const struct adapter *adapter)
{
	if (!adapter->stx_count)
		return;
	for_each_endpoint(endpoint, adapter) {
		struct stx *stx = bsearch(&endpoint->stx, adapter->stxs, adapter->stx_count, sizeof(*stx), by_number);

		if (!stx)
			continue;

		const struct queue *own = &endpoint->requests;
		struct queue *all = &stx->requests;

		stx->endpoint_count++;
		if (own->outstanding)
			all->age = all->outstanding ? MIN(all->age, own->age) : own->age;
		all->outstanding += MIN(own->outstanding, all->depth - all->outstanding);
	}
}

enum process_status stats_file_read(int fd, off_t size, struct adapter *adapter)
{
	union chunk chunk = { .bytes = { 0 } };
	const ssize_t length = pread(fd, &chunk, sizeof(chunk), 0);

	if (length < 0)
		return PROCESS_UNREADABLE;
	if (chunk.header.magic != STATS_MAGIC)
		return chunk.header.magic ? PROCESS_DAMAGED : PROCESS_NO_DAT;
	if (chunk.header.version != STATS_VERSION)
		return PROCESS_OTHER_VERSION;
	if (length != sizeof(chunk))
		return PROCESS_DAMAGED;
	if (size > (off_t)LARGEST_STATS_MIB << 20)
		return PROCESS_TOO_LARGE;
	read_header(adapter, &chunk.header, clock_now());
	if (!read_records(fd, size, adapter)) {
		adapter_free(adapter);
		return PROCESS_DAMAGED;
	}
	sum_contexts(adapter);
	return PROCESS_OK;
}

static void free_notes(const struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->kept[i].text);
}

void adapter_free(const struct adapter *adapter)
{
	for_each_endpoint(endpoint, adapter) {
		free(endpoint->peer);
		free(endpoint->path);
		free(endpoint->fallback);
	}
	for_each_request(request, adapter)
		free(request->peer);
	for_each_published_name(name, adapter) {
		free(name->text);
		free(name->address);
	}
	free_notes(&adapter->errors);
	free_notes(&adapter->endings);
	free(adapter->endpoints);
	free(adapter->evds);
	free(adapter->requests);
	free(adapter->tagqs);
	free(adapter->names);
	free(adapter->keys);
	free(adapter->seps);
	free(adapter->stxs);
	free(adapter->entry);
	free(adapter->provider);
	free(adapter->device);
	free(adapter->address);
}
