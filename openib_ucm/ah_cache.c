#include "openib_ucm/ah_cache.h"

#include <stdlib.h>

#include "dapl/util/clock.h"
#include "openib_ucm/roce_version.h"

enum {
	MOST_READY = 1024,
	/*
	 * Messages beyond this many are dropped, and repeated by their senders. That also bounds the entries that are
	 * resolving.
	 */
	MOST_WAITING = 16384,
};

/* A handle younger than this is not made again when messages are lost. */
#define TRUSTED_TIME (5 * SECOND)

struct ah_entry {
	uint16_t lid;
	union ibv_gid gid;
	uint32_t own_gid_type;
	struct ah_cache *ah_cache;
	struct list link;
	struct ibv_ah_attr path;
	uint64_t made_at;
	uint32_t port_changes; /* the device's count when the path was made */
	struct shared_ah *ah;  /* null while it is resolving */
	struct resolution resolution;
	struct backlog waiting;
};

static int by_peer(const void *left, const void *right)
{
	const struct ah_entry *one = left;
	const struct ah_entry *other = right;

	if (one->own_gid_type != other->own_gid_type)
		return COMPARE(one->own_gid_type, other->own_gid_type);
	return one->lid != other->lid ? COMPARE(one->lid, other->lid)
				      : memcmp(&one->gid, &other->gid, sizeof(one->gid));
}

void ah_cache_init(struct ah_cache *ah_cache, struct path_config *path_config, struct service *service)
{
	*ah_cache = (struct ah_cache){ .path_config = path_config, .service = service };
	list_init(&ah_cache->resolving);
	list_init(&ah_cache->ready);
}

/* Sends the entry's waiting messages, or drops them if it has no handle. */
static void send_waiting(struct ah_entry *ah_entry)
{
	ah_entry->ah_cache->waiting_count -= ah_entry->waiting.count;
	while (ah_entry->waiting.oldest) {
		if (ah_entry->ah)
			service_send(ah_entry->ah_cache->service, ah_entry->ah, &ah_entry->waiting.oldest->message);
		backlog_drop_oldest(&ah_entry->waiting);
	}
}

static void destroy(struct ah_entry *ah_entry)
{
	resolver_cancel(&ah_entry->resolution);
	send_waiting(ah_entry);
	tree_remove(&ah_entry->ah_cache->by_peer, ah_entry, by_peer);
	list_remove(&ah_entry->link);
	if (ah_entry->ah) {
		shared_ah_release(ah_entry->ah);
		ah_entry->ah_cache->ready_count--;
	}
	free(ah_entry);
}

static void mark_used(struct ah_entry *ah_entry)
{
	list_remove(&ah_entry->link);
	list_append(&ah_entry->ah_cache->ready, &ah_entry->link);
}

static bool make_ready(struct ah_entry *ah_entry)
{
	struct ah_cache *ah_cache = ah_entry->ah_cache;

	if (ah_cache->ready_count == MOST_READY)
		destroy(container_of(ah_cache->ready.next, struct ah_entry, link));
	ah_entry->ah = shared_ah_new(ah_cache->service->pd, &ah_entry->path);
	if (!ah_entry->ah) {
		log_message(LOG_CONNECTIONS, "ibv_create_ah: %m");
		return false;
	}
	ah_cache->ready_count++;
	mark_used(ah_entry);
	return true;
}

/* An entry that has failed is forgotten, so the next message tries again. */
static void on_resolved(struct resolution *resolution, bool resolved)
{
	struct ah_entry *ah_entry = container_of(resolution, struct ah_entry, resolution);

	if (resolved && make_ready(ah_entry))
		send_waiting(ah_entry);
	else
		destroy(ah_entry);
}

static struct ah_entry *add(struct ah_cache *ah_cache, const struct ibv_gid_entry *gid, const struct ib_address *peer)
{
	const struct device *device = ah_cache->path_config->device;
	struct ah_entry *ah_entry = calloc(1, sizeof(*ah_entry));

	if (!ah_entry)
		return NULL;

	const struct ib_address own = { .qp_number = ah_cache->service->qp->qp_num, .gid = gid->gid };

	ah_entry->lid = peer->lid;
	ah_entry->gid = peer->gid;
	ah_entry->own_gid_type = gid->gid_type;
	ah_entry->ah_cache = ah_cache;
	ah_entry->made_at = clock_now();
	ah_entry->port_changes = device->port_changes;
	ah_entry->path = path_config_route(ah_cache->path_config, &own, gid->gid_index, peer);
	ah_entry->resolution.done = on_resolved;
	list_append(&ah_cache->resolving, &ah_entry->link);

	const enum readiness readiness =
		tree_add(&ah_cache->by_peer, ah_entry, by_peer)
			? resolver_start(&ah_cache->path_config->resolver, &ah_entry->path, &ah_entry->resolution)
			: PATH_FAILED;

	if (readiness == PATH_READY ? make_ready(ah_entry)
				    : readiness == PATH_PENDING && ah_cache->waiting_count < MOST_WAITING)
		return ah_entry;
	destroy(ah_entry);
	return NULL;
}

/* On RoCE a handle holds the peer's MAC address, which a failover changes. Repeats are the only sign. */
static bool is_stale(const struct ah_entry *ah_entry, const struct message *message)
{
	const struct device *device = ah_entry->ah_cache->path_config->device;

	return ah_entry->port_changes != device->port_changes ||
	       (device_is_ethernet(device) && message->repeat > 1 && clock_now() - ah_entry->made_at > TRUSTED_TIME);
}

static void send_from(struct ah_cache *ah_cache, const struct ibv_gid_entry *gid, const struct ib_address *peer,
		      const struct message *message)
{
	const struct ah_entry key = { .lid = peer->lid, .gid = peer->gid, .own_gid_type = gid->gid_type };
	struct ah_entry *ah_entry = tree_find(&ah_cache->by_peer, &key, by_peer);

	if (ah_entry && ah_entry->ah && is_stale(ah_entry, message)) {
		destroy(ah_entry);
		ah_entry = NULL;
	}
	if (!ah_entry)
		ah_entry = add(ah_cache, gid, peer);
	if (ah_entry && ah_entry->ah) {
		mark_used(ah_entry);
		service_send(ah_cache->service, ah_entry->ah, message);
	} else if (ah_entry && ah_cache->waiting_count < MOST_WAITING &&
		   backlog_add(&ah_entry->waiting, NULL, message)) {
		ah_cache->waiting_count++;
	}
}

void ah_cache_send(struct ah_cache *ah_cache, const struct ib_address *peer, const struct message *message)
{
	const struct device *device = ah_cache->path_config->device;
	const struct ibv_gid_entry *gid = gid_for_message(device, port_gid_in_kind(device, &peer->gid), message);
	/* The peer may be silent because it has only RoCE v1. */
	const struct ibv_gid_entry *second =
		message->operation == MESSAGE_REQ && message->repeat ? roce_v1_twin(device, gid) : NULL;

	if (gid)
		send_from(ah_cache, gid, peer, message);
	if (second)
		send_from(ah_cache, second, peer, message);
}

void ah_cache_wait_all(struct ah_cache *ah_cache)
{
	if (ah_cache->waiting_count)
		resolver_settle(&ah_cache->path_config->resolver);
	service_finish_sends(ah_cache->service);
}

static void destroy_all(struct list *list)
{
	list_for_each_safe(struct ah_entry, ah_entry, list, link)
		destroy(ah_entry);
}

void ah_cache_destroy(struct ah_cache *ah_cache)
{
	destroy_all(&ah_cache->resolving);
	destroy_all(&ah_cache->ready);
}
