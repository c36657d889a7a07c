#include "openib_common/handshake/resolver.h"

#include <errno.h>
#include <stdlib.h>

#include "dapl/util/clock.h"
#include "dapl/util/thread.h"

enum {
	MOST_THREADS = 16,
	/* The kernel waits one second for the peer's answer, so one lost packet fails a try. */
	TRIES = 3,
};

/* The kernel keeps a MAC address for longer than this, unless it finds that the peer has gone. */
#define RECENT_TIME (2 * SECOND)
#define SETTLING_TIME SECOND

enum lookup_stage {
	LOOKUP_QUEUED,
	LOOKUP_RUNNING, /* or reporting its failure */
	LOOKUP_RESOLVED,
};

/* One lookup serves all who wait for the same peer. */
struct lookup {
	struct ibv_ah_attr path;
	uint32_t port_changes; /* the device's count, since a change empties the kernel's table */
	struct resolver *resolver;
	enum lookup_stage stage;
	struct list link;
	struct list resolutions;
	uint32_t tries_left;
	uint64_t resolved_at;

	pthread_t thread;
	int error; /* only the thread may touch it, until it has been joined */
	struct task tried;
};

static int by_peer(const void *left, const void *right)
{
	const struct lookup *one = left;
	const struct lookup *other = right;

	if (one->port_changes != other->port_changes)
		return COMPARE(one->port_changes, other->port_changes);
	if (one->path.grh.sgid_index != other->path.grh.sgid_index)
		return COMPARE(one->path.grh.sgid_index, other->path.grh.sgid_index);
	return memcmp(&one->path.grh.dgid, &other->path.grh.dgid, sizeof(one->path.grh.dgid));
}

static struct lookup *oldest(const struct list *lookups)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that list_remove changes the head */
	return list_first(lookups, struct lookup, link);
}

static void destroy(struct lookup *lookup)
{
	tree_remove(&lookup->resolver->by_peer, lookup, by_peer);
	list_remove(&lookup->link);
	free(lookup);
}

static void *try_path(void *argument)
{
	struct lookup *lookup = argument;
	struct ibv_ah_attr path = lookup->path;
	struct ibv_ah *ah = ibv_create_ah(lookup->resolver->pd, &path);

	if (ah)
		ibv_destroy_ah(ah);
	lookup->error = ah ? 0 : errno ? errno : EINVAL;
	/* qedr makes no address handles, so there readying the QP has to find the peer. */
	if (is_unsupported(lookup->error))
		lookup->error = 0;
	event_loop_defer(lookup->resolver->loop, &lookup->tried);
	return NULL;
}

static bool start_thread(struct lookup *lookup)
{
	struct resolver *resolver = lookup->resolver;

	list_remove(&lookup->link);
	lookup->stage = LOOKUP_RUNNING;
	lookup->tries_left--;
	if (!thread_start(&lookup->thread, try_path, lookup))
		return false;
	list_append(&resolver->running, &lookup->link);
	resolver->thread_count++;
	return true;
}

static void join_thread(struct lookup *lookup)
{
	pthread_join(lookup->thread, NULL);
	event_loop_cancel_task(lookup->resolver->loop, &lookup->tried);
	list_remove(&lookup->link);
	lookup->resolver->thread_count--;
}

/* A handler may start or cancel any resolution. */
static void report(struct lookup *lookup, bool resolved)
{
	list_while_first(struct resolution, resolution, &lookup->resolutions, link) {
		resolver_cancel(resolution);
		resolution->done(resolution, resolved);
	}
}

/* A lookup that has failed is forgotten, so the next user tries again. */
static void fail(struct lookup *lookup, int error)
{
	log_message(LOG_CONNECTIONS, "%s: no path to a peer: %s", device_name(lookup->resolver->device),
		    strerror(error));
	tree_remove(&lookup->resolver->by_peer, lookup, by_peer);
	report(lookup, false);
	free(lookup);
}

static void on_tried(struct task *tried)
{
	struct lookup *lookup = container_of(tried, struct lookup, tried);
	struct resolver *resolver = lookup->resolver;

	join_thread(lookup);
	if (!lookup->error) {
		lookup->stage = LOOKUP_RESOLVED;
		lookup->resolved_at = clock_now();
		report(lookup, true);
		list_append(&resolver->recent, &lookup->link);
	} else if (lookup->error == ETIMEDOUT && lookup->tries_left && !list_is_empty(&lookup->resolutions)) {
		/* It queues behind the others, so that silent peers do not keep the threads. */
		lookup->stage = LOOKUP_QUEUED;
		list_append(&resolver->queued, &lookup->link);
	} else {
		fail(lookup, lookup->error);
	}
	while (resolver->thread_count < MOST_THREADS && (lookup = oldest(&resolver->queued)))
		if (!start_thread(lookup))
			fail(lookup, EAGAIN);
}

static struct lookup *add(struct resolver *resolver, const struct lookup *key)
{
	if (!resolver->pd)
		resolver->pd = ibv_alloc_pd(resolver->device->context);

	struct lookup *lookup = resolver->pd ? malloc(sizeof(*lookup)) : NULL;

	if (!lookup)
		return NULL;
	*lookup = *key;
	lookup->resolver = resolver;
	lookup->stage = LOOKUP_QUEUED;
	lookup->tries_left = TRIES;
	list_init(&lookup->resolutions);
	task_init(&lookup->tried, on_tried);
	list_append(&resolver->queued, &lookup->link);
	if (tree_add(&resolver->by_peer, lookup, by_peer) &&
	    (resolver->thread_count == MOST_THREADS || start_thread(lookup)))
		return lookup;
	destroy(lookup);
	return NULL;
}

static void forget_resolved_before(struct resolver *resolver, uint64_t time)
{
	list_for_each_safe(struct lookup, lookup, &resolver->recent, link) {
		if (lookup->resolved_at >= time)
			return;
		destroy(lookup);
	}
}

enum readiness resolver_start(struct resolver *resolver, const struct ibv_ah_attr *path, struct resolution *resolution)
{
	if (!device_is_ethernet(resolver->device))
		return PATH_READY;

	const uint64_t now = clock_now();

	forget_resolved_before(resolver, now - MIN(now, RECENT_TIME));

	const struct lookup key = { .path = *path, .port_changes = resolver->device->port_changes };
	struct lookup *lookup = tree_find(&resolver->by_peer, &key, by_peer);

	if (!lookup)
		lookup = add(resolver, &key);
	if (!lookup)
		return PATH_FAILED;
	if (lookup->stage == LOOKUP_RESOLVED)
		return PATH_READY;
	resolution->lookup = lookup;
	list_append(&lookup->resolutions, &resolution->link);
	return PATH_PENDING;
}

void resolver_cancel(struct resolution *resolution)
{
	struct lookup *lookup = resolution->lookup;

	if (!lookup)
		return;
	resolution->lookup = NULL;
	list_remove(&resolution->link);
	if (lookup->stage == LOOKUP_QUEUED && list_is_empty(&lookup->resolutions))
		destroy(lookup);
}

void resolver_settle(struct resolver *resolver)
{
	const uint64_t deadline = clock_now() + SETTLING_TIME;

	for (struct lookup *lookup; (lookup = oldest(&resolver->running)) && clock_now() < deadline;)
		on_tried(&lookup->tried);
}

void resolver_init(struct resolver *resolver, const struct device *device, struct event_loop *loop)
{
	*resolver = (struct resolver){ .device = device, .loop = loop };
	list_init(&resolver->queued);
	list_init(&resolver->running);
	list_init(&resolver->recent);
}

void resolver_destroy(struct resolver *resolver)
{
	/* Nobody is waiting, so no lookup is queued. */
	list_for_each_safe(struct lookup, lookup, &resolver->running, link) {
		join_thread(lookup);
		destroy(lookup);
	}
	forget_resolved_before(resolver, NEVER);
	if (resolver->pd)
		ibv_dealloc_pd(resolver->pd);
}
