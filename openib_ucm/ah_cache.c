#include "openib_ucm/ah_cache.h"

#include <stdlib.h>

#include "dapl/util/clock.h"
#include "openib_ucm/roce_version.h"

enum {
	MOST_READY = 1024,
	/* Senders repeat what is dropped beyond this. It also bounds the routes that are resolving. */
	MOST_WAITING = 16384,
};

/* A route younger than this is not to blame for lost messages. */
#define TRUSTED_TIME (5 * SECOND)

struct route {
	uint16_t lid;
	union ibv_gid gid;
	uint32_t own_gid_type;
	struct routes *routes;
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
	const struct route *one = left;
	const struct route *other = right;

	if (one->own_gid_type != other->own_gid_type)
		return COMPARE(one->own_gid_type, other->own_gid_type);
	return one->lid != other->lid ? COMPARE(one->lid, other->lid)
				      : memcmp(&one->gid, &other->gid, sizeof(one->gid));
}

void routes_init(struct routes *routes, struct fabric *fabric, struct service *service)
{
	*routes = (struct routes){ .fabric = fabric, .service = service };
	list_init(&routes->resolving);
	list_init(&routes->ready);
}

/* Without a handle they are lost. */
static void send_waiting(struct route *route)
{
	route->routes->waiting_count -= route->waiting.count;
	while (route->waiting.oldest) {
		if (route->ah)
			service_send(route->routes->service, route->ah, &route->waiting.oldest->message);
		backlog_drop_oldest(&route->waiting);
	}
}

static void destroy(struct route *route)
{
	resolver_cancel(&route->resolution);
	send_waiting(route);
	tree_remove(&route->routes->by_peer, route, by_peer);
	list_remove(&route->link);
	if (route->ah) {
		shared_ah_release(route->ah);
		route->routes->ready_count--;
	}
	free(route);
}

static void mark_used(struct route *route)
{
	list_remove(&route->link);
	list_append(&route->routes->ready, &route->link);
}

static bool make_ready(struct route *route)
{
	struct routes *routes = route->routes;

	if (routes->ready_count == MOST_READY)
		destroy(list_first(&routes->ready, struct route, link));
	route->ah = shared_ah_new(routes->service->pd, &route->path);
	if (!route->ah) {
		log_message(LOG_CONNECTIONS, "ibv_create_ah: %m");
		return false;
	}
	routes->ready_count++;
	mark_used(route);
	return true;
}

/* A route that has failed is forgotten, so the next message tries again. */
static void on_resolved(struct resolution *resolution, bool resolved)
{
	struct route *route = container_of(resolution, struct route, resolution);

	if (resolved && make_ready(route))
		send_waiting(route);
	else
		destroy(route);
}

static struct route *add(struct routes *routes, const struct ibv_gid_entry *gid, const struct fabric_address *peer)
{
	const struct device *device = routes->fabric->device;
	struct route *route = calloc(1, sizeof(*route));

	if (!route)
		return NULL;

	const struct fabric_address own = { .qp_number = routes->service->qp->qp_num, .gid = gid->gid };

	route->lid = peer->lid;
	route->gid = peer->gid;
	route->own_gid_type = gid->gid_type;
	route->routes = routes;
	route->made_at = clock_now();
	route->port_changes = device->port_changes;
	route->path = fabric_path(routes->fabric, &own, gid->gid_index, peer);
	route->resolution.done = on_resolved;
	list_append(&routes->resolving, &route->link);

	const enum readiness readiness =
		tree_add(&routes->by_peer, route, by_peer)
			? resolver_start(&routes->fabric->resolver, &route->path, &route->resolution)
			: PATH_FAILED;

	if (readiness == PATH_READY ? make_ready(route)
				    : readiness == PATH_PENDING && routes->waiting_count < MOST_WAITING)
		return route;
	destroy(route);
	return NULL;
}

/* On RoCE a handle holds the peer's MAC address, which a failover changes. Repeats are the only sign. */
static bool is_stale(const struct route *route, const struct message *message)
{
	const struct device *device = route->routes->fabric->device;

	return route->port_changes != device->port_changes ||
	       (device_is_ethernet(device) && message->repeat > 1 && clock_now() - route->made_at > TRUSTED_TIME);
}

static void send_from(struct routes *routes, const struct ibv_gid_entry *gid, const struct fabric_address *peer,
		      const struct message *message)
{
	const struct route key = { .lid = peer->lid, .gid = peer->gid, .own_gid_type = gid->gid_type };
	struct route *route = tree_find(&routes->by_peer, &key, by_peer);

	if (route && route->ah && is_stale(route, message)) {
		destroy(route);
		route = NULL;
	}
	if (!route)
		route = add(routes, gid, peer);
	if (route && route->ah) {
		mark_used(route);
		service_send(routes->service, route->ah, message);
	} else if (route && routes->waiting_count < MOST_WAITING && backlog_add(&route->waiting, NULL, message)) {
		routes->waiting_count++;
	}
}

void routes_send(struct routes *routes, const struct fabric_address *peer, const struct message *message)
{
	const struct device *device = routes->fabric->device;
	const struct ibv_gid_entry *gid = gid_for_message(device, fabric_gid_in_kind(device, &peer->gid), message);
	/* The peer may be silent because it has only v1. */
	const struct ibv_gid_entry *second =
		message->operation == MESSAGE_REQ && message->repeat ? roce_v1_twin(device, gid) : NULL;

	if (gid)
		send_from(routes, gid, peer, message);
	if (second)
		send_from(routes, second, peer, message);
}

void routes_settle(struct routes *routes)
{
	if (routes->waiting_count)
		resolver_settle(&routes->fabric->resolver);
	service_finish_sends(routes->service);
}

static void destroy_all(struct list *list)
{
	list_for_each_safe(struct route, route, list, link)
		destroy(route);
}

void routes_destroy(struct routes *routes)
{
	destroy_all(&routes->resolving);
	destroy_all(&routes->ready);
}
