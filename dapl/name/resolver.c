#include "dapl/name/resolver.h"

#include <sys/param.h>

#include "dapl/util/sleep.h"
#include "dapl/util/status.h"

static void abandon(void *query)
{
	name_query_close(query);
}

/* A signal or a stray datagram does not end a round. The thread can be cancelled only while it sleeps. */
static DAT_RETURN await_answer(struct name_query *query, uint64_t round_end, int cancel_state,
			       struct name_target *target)
{
	struct pollfd fds[2] = { { .fd = query->fd, .events = POLLIN }, { .fd = -1 } };
	DAT_RETURN ret;

	do {
		pthread_setcancelstate(cancel_state, NULL);
		sleep_until(round_end, fds, abandon, query);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
		ret = name_query_take_answer(query, target);
	} while (ret == DAT_QUEUE_EMPTY && clock_now() < round_end);
	return ret;
}

DAT_RETURN name_resolve_blocking(struct name_query *query, uint64_t deadline, bool (*is_wanted)(void *context),
				 void *context, struct name_target *target)
{
	DAT_RETURN ret;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	do {
		const uint64_t next_round = clock_now() + name_query_ask(query);

		ret = await_answer(query, MIN(next_round, deadline), cancel_state, target);
		if (ret == DAT_QUEUE_EMPTY && !is_wanted(context))
			ret = failure(DAT_ABORT, DAT_NO_SUBTYPE);
		else if (ret == DAT_QUEUE_EMPTY && clock_now() >= deadline)
			ret = failure(DAT_TIMEOUT_EXPIRED, DAT_NO_SUBTYPE);
	} while (ret == DAT_QUEUE_EMPTY);
	name_query_close(query);
	pthread_setcancelstate(cancel_state, NULL);
	return ret;
}

static void on_datagram(struct watch *socket)
{
	struct name_resolver *resolver = container_of(socket, struct name_resolver, socket);
	struct name_target target;
	const DAT_RETURN ret = name_query_take_answer(&resolver->query, &target);

	if (ret != DAT_QUEUE_EMPTY)
		resolver->on_end(resolver, ret == DAT_SUCCESS ? &target : NULL);
}

static void start_round(struct name_resolver *resolver, uint64_t time_left)
{
	const uint64_t wait = name_query_ask(&resolver->query);

	event_loop_start_timer(resolver->loop, &resolver->timer, MIN(wait, time_left));
}

static void on_round_end(struct timer *timer)
{
	struct name_resolver *resolver = container_of(timer, struct name_resolver, timer);
	const uint64_t now = clock_now();

	if (now < resolver->deadline)
		start_round(resolver, resolver->deadline - now);
	else
		resolver->on_end(resolver, NULL);
}

DAT_RETURN name_resolver_start(struct name_resolver *resolver, const struct name_config *config,
			       const DAT_SOCK_ADDR *host, const struct name *name, uint64_t time_limit)
{
	const DAT_RETURN ret = name_query_open(&resolver->query, config, host, name);

	if (ret != DAT_SUCCESS)
		return ret;
	resolver->deadline = clock_now() + time_limit;
	resolver->socket = (struct watch){ resolver->query.fd, on_datagram };
	resolver->timer = (struct timer){ .expired = on_round_end };
	if (!event_loop_watch(resolver->loop, &resolver->socket, EPOLLIN)) {
		name_query_close(&resolver->query);
		return out_of(DAT_RESOURCE_MEMORY);
	}
	start_round(resolver, time_limit);
	return DAT_SUCCESS;
}

void name_resolver_stop(struct name_resolver *resolver)
{
	event_loop_cancel_timer(resolver->loop, &resolver->timer);
	event_loop_unwatch(resolver->loop, &resolver->socket);
	name_query_close(&resolver->query);
}
