#include "dapl/tag/match.h"

bool matcher_init(struct matcher *matcher, uint32_t max_receives, struct tagq_stats *stats)
{
	matcher->stats = stats;
	list_init(&matcher->receives);
	list_init(&matcher->wildcards);
	list_init(&matcher->messages);
	return table_reserve(&matcher->exact, 2 * max_receives) && table_reserve(&matcher->held, 1) &&
	       table_reserve(&matcher->claimed, 1);
}

void matcher_destroy(struct matcher *matcher)
{
	table_destroy(&matcher->exact);
	table_destroy(&matcher->held);
	table_destroy(&matcher->claimed);
}

static bool fits(const struct pattern *pattern, const struct tag_ep *source, uint64_t tag)
{
	return ((tag ^ pattern->tag) & ~pattern->ignore) == 0 && (!pattern->source || pattern->source == source);
}

/* The odd factor keeps a tag and an address from cancelling out in any regular way. */
static uint64_t key_of(const struct tag_ep *source, uint64_t tag)
{
	return tag + (uintptr_t)source * UINT64_C(0xbf58476d1ce4e5b9);
}

void matcher_add_receive(struct matcher *matcher, struct receive *receive)
{
	const struct pattern *pattern = &receive->pattern;

	receive->sequence = ++matcher->last_sequence;
	list_append(&matcher->receives, &receive->order);
	matcher->stats->posted++;
	if (pattern->ignore) {
		list_append(&matcher->wildcards, &receive->link.circle);
		return;
	}
	table_add(&matcher->exact, &receive->link, key_of(pattern->source, pattern->tag));
	matcher->exact_sourced += pattern->source != NULL;
}

static void note_gone(struct oldest_tag *oldest, uint64_t sequence)
{
	if (unlikely(oldest->sequence == sequence))
		oldest->since = 0;
}

void matcher_remove_receive(struct matcher *matcher, struct receive *receive)
{
	list_remove(&receive->order);
	matcher->stats->posted--;
	note_gone(&matcher->stats->receive, receive->sequence);
	if (receive->pattern.ignore) {
		list_remove(&receive->link.circle);
		return;
	}
	table_remove(&matcher->exact, &receive->link);
	matcher->exact_sourced -= receive->pattern.source != NULL;
}

static struct receive *find_exact(const struct matcher *matcher, const struct tag_ep *source, uint64_t tag)
{
	table_for_each_candidate(link, &matcher->exact, key_of(source, tag)) {
		struct receive *receive = container_of(link, struct receive, link);

		if (receive->pattern.tag == tag && receive->pattern.source == source)
			return receive;
	}
	return NULL;
}

static bool is_older(const struct receive *receive, const struct receive *best)
{
	return !best || receive->sequence < best->sequence;
}

struct receive *matcher_find_receive(const struct matcher *matcher, const struct tag_ep *source, uint64_t tag)
{
	struct receive *best = matcher->exact_sourced ? find_exact(matcher, source, tag) : NULL;
	struct receive *any = matcher->exact.count > matcher->exact_sourced ? find_exact(matcher, NULL, tag) : NULL;

	if (any && is_older(any, best))
		best = any;
	list_for_each(struct receive, receive, &matcher->wildcards, link.circle) {
		if (!is_older(receive, best))
			break;
		if (fits(&receive->pattern, source, tag))
			return receive;
	}
	return best;
}

static uint32_t bytes_held(const struct message *message)
{
	return tag_has_payload(message->header.kind) ? message->header.source.length : 0;
}

/* A table that cannot grow is only slower. */
static void add_to_growing(struct table *table, struct table_link *link, uint64_t key)
{
	if (unlikely(2 * table->count >= table_size(table)))
		table_reserve(table, 2 * table_size(table));
	table_add(table, link, key);
}

void matcher_add_message(struct matcher *matcher, struct message *message)
{
	message->sequence = ++matcher->last_sequence;
	list_append(&matcher->messages, &message->order);
	add_to_growing(&matcher->held, &message->link, message->header.tag);
	matcher->stats->unexpected++;
	matcher->stats->unexpected_bytes += bytes_held(message);
}

static void unlink_message(struct matcher *matcher, struct message *message)
{
	table_remove(list_is_empty(&message->order) ? &matcher->claimed : &matcher->held, &message->link);
	list_remove(&message->order);
	note_gone(&matcher->stats->message, message->sequence);
}

void matcher_remove_message(struct matcher *matcher, struct message *message)
{
	unlink_message(matcher, message);
	matcher->stats->unexpected--;
	matcher->stats->unexpected_bytes -= bytes_held(message);
}

struct message *matcher_find_message(const struct matcher *matcher, const struct pattern *pattern)
{
	if (!matcher->held.count)
		return NULL;
	if (pattern->ignore) {
		list_for_each(struct message, message, &matcher->messages, order)
			if (fits(pattern, message->source, message->header.tag))
				return message;
		return NULL;
	}
	table_for_each_candidate(link, &matcher->held, pattern->tag) {
		struct message *message = container_of(link, struct message, link);

		if (fits(pattern, message->source, message->header.tag))
			return message;
	}
	return NULL;
}

void matcher_claim(struct matcher *matcher, struct message *message)
{
	unlink_message(matcher, message);
	add_to_growing(&matcher->claimed, &message->link, message->sequence);
}

struct message *matcher_find_claimed(const struct matcher *matcher, uint64_t claim)
{
	table_for_each_candidate(link, &matcher->claimed, claim)
		if (link->key == claim)
			return container_of(link, struct message, link);
	return NULL;
}
