#include "openib_ucm/routes.h"

#include <stdlib.h>

#include "dapl/util/clock.h"
#include "dapl/util/thread.h"

/* Senders repeat what is dropped beyond this. */
enum {
	MOST_WAITING = 4096
};

/* A route younger than this is not to blame for lost messages. */
#define TRUSTED_TIME (5 * SECOND)

struct waiting_message {
	struct list link;
	struct message message;
};

struct route {
	uint16_t lid;
	union ibv_gid gid;
	struct routes *routes;
	struct list link;
	struct ibv_ah_attr path;
	uint64_t made_at;
	uint32_t port_changes; /* the device's count when the path was made */
	struct ibv_ah *ah;     /* the thread's while it is resolving */

	bool resolving;
	pthread_t thread;
	struct task resolved;
	struct list waiting;
	size_t waiting_count;
};

static int by_peer(const void *left, const void *right)
{
	const struct route *one = left;
	const struct route *other = right;

	return one->lid != other->lid ? COMPARE(one->lid, other->lid)
				      : memcmp(&one->gid, &other->gid, sizeof(one->gid));
}

void routes_init(struct routes *routes, const struct fabric *fabric, struct service *service)
{
	*routes = (struct routes){ .fabric = fabric, .service = service };
	list_init(&routes->all);
}

static void destroy(struct route *route)
{
	tree_remove(&route->routes->by_peer, route, by_peer);
	list_remove(&route->link);
	if (route->ah)
		ibv_destroy_ah(route->ah);
	free(route);
}

static void make_handle(struct route *route)
{
	route->ah = ibv_create_ah(route->routes->service->pd, &route->path);
	if (!route->ah)
		log_message(LOG_CONNECTIONS, "no path to a peer: %m");
}

static void *resolve(void *argument)
{
	struct route *route = argument;

	make_handle(route);
	progress_defer(route->routes->service->progress, &route->resolved);
	return NULL;
}

/* A route that has failed is forgotten, so the next message tries again. */
static void finish_resolving(struct task *resolved)
{
	struct route *route = container_of(resolved, struct route, resolved);
	struct service *service = route->routes->service;

	pthread_join(route->thread, NULL);
	progress_cancel_task(service->progress, resolved);
	route->resolving = false;
	for (struct list *link = route->waiting.next, *next; link != &route->waiting; link = next) {
		struct waiting_message *waiting = container_of(link, struct waiting_message, link);

		next = link->next;
		if (route->ah)
			service_send(service, route->ah, &waiting->message);
		free(waiting);
	}
	if (!route->ah)
		destroy(route);
}

static struct route *add(struct routes *routes, const struct fabric_address *peer)
{
	const struct device *device = routes->fabric->device;
	const struct ibv_gid_entry *gid = fabric_gid_in_kind(device, &peer->gid);
	struct route *route = gid ? calloc(1, sizeof(*route)) : NULL;

	if (!route)
		return NULL;

	const struct fabric_address own = { .qp_number = routes->service->qp->qp_num, .gid = gid->gid };

	route->lid = peer->lid;
	route->gid = peer->gid;
	route->routes = routes;
	route->made_at = clock_now();
	route->port_changes = device->port_changes;
	route->path = fabric_path(routes->fabric, &own, gid->gid_index, peer);
	task_init(&route->resolved, finish_resolving);
	list_init(&route->waiting);
	list_append(&routes->all, &route->link);
	if (tree_add(&routes->by_peer, route, by_peer)) {
		route->resolving = device_is_ethernet(device) && thread_start(&route->thread, resolve, route);
		if (!route->resolving)
			make_handle(route);
		if (route->resolving || route->ah)
			return route;
	}
	destroy(route);
	return NULL;
}

static void hold(struct route *route, const struct message *message)
{
	struct waiting_message *waiting = route->waiting_count < MOST_WAITING ? malloc(sizeof(*waiting)) : NULL;

	if (!waiting)
		return;
	waiting->message = *message;
	list_append(&route->waiting, &waiting->link);
	route->waiting_count++;
}

/* On RoCE a handle holds the peer's MAC address, which a failover changes. Repeats are the only sign. */
static bool is_stale(const struct route *route, const struct message *message)
{
	const struct device *device = route->routes->fabric->device;

	return route->port_changes != device->port_changes ||
	       (device_is_ethernet(device) && message->repeat > 1 && clock_now() - route->made_at > TRUSTED_TIME);
}

void routes_send(struct routes *routes, const struct fabric_address *peer, const struct message *message)
{
	const struct route key = { .lid = peer->lid, .gid = peer->gid };
	struct route *route = tree_find(&routes->by_peer, &key, by_peer);

	if (route && !route->resolving && is_stale(route, message)) {
		service_finish_sends(routes->service);
		destroy(route);
		route = NULL;
	}
	if (!route)
		route = add(routes, peer);
	if (route && route->resolving)
		hold(route, message);
	else if (route)
		service_send(routes->service, route->ah, message);
}

void routes_settle(struct routes *routes)
{
	for (struct list *link = routes->all.next, *next; link != &routes->all; link = next) {
		struct route *route = container_of(link, struct route, link);

		next = link->next;
		if (route->resolving)
			finish_resolving(&route->resolved);
	}
}

void routes_destroy(struct routes *routes)
{
	for (struct list *link = routes->all.next, *next; link != &routes->all; link = next) {
		next = link->next;
		destroy(container_of(link, struct route, link));
	}
}
