/* The endpoint's state machine. */
#include "dapl/ep.h"
#include "dapl/status.h"

struct transition {
	DAT_EP_STATE from;
	enum ep_cause cause;
	DAT_EP_STATE to;
};

static const struct transition with_connections[] = {
	{ DAT_EP_STATE_UNCONNECTED, EP_MODIFY, DAT_EP_STATE_UNCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_RESET, DAT_EP_STATE_UNCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_FAIL, DAT_EP_STATE_DISCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_CONNECT, DAT_EP_STATE_ACTIVE_CONNECTION_PENDING },
	{ DAT_EP_STATE_UNCONNECTED, EP_ACCEPT, DAT_EP_STATE_COMPLETION_PENDING },

	{ DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, EP_ESTABLISH, DAT_EP_STATE_CONNECTED },
	{ DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, EP_END, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_COMPLETION_PENDING, EP_ESTABLISH, DAT_EP_STATE_CONNECTED },
	{ DAT_EP_STATE_COMPLETION_PENDING, EP_END, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_CONNECTED, EP_LINGER, DAT_EP_STATE_DISCONNECT_PENDING },
	{ DAT_EP_STATE_CONNECTED, EP_END, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_DISCONNECT_PENDING, EP_END, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_DISCONNECTED, EP_RESET, DAT_EP_STATE_UNCONNECTED },
};

static const struct transition with_datagrams[] = {
	{ DAT_EP_STATE_UNCONNECTED, EP_MODIFY, DAT_EP_STATE_UNCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_RESET, DAT_EP_STATE_UNCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_EXCHANGE, DAT_EP_STATE_UNCONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_MEET_PEER, DAT_EP_STATE_CONNECTED },
	{ DAT_EP_STATE_UNCONNECTED, EP_FAIL, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_CONNECTED, EP_EXCHANGE, DAT_EP_STATE_CONNECTED },
	{ DAT_EP_STATE_CONNECTED, EP_FAIL, DAT_EP_STATE_DISCONNECTED },

	{ DAT_EP_STATE_DISCONNECTED, EP_RESET, DAT_EP_STATE_UNCONNECTED },
};

static const struct transition *find(const struct ep *ep, enum ep_cause cause)
{
	const struct transition *table = ep_has_datagrams(ep) ? with_datagrams : with_connections;
	const size_t count = ep_has_datagrams(ep) ? ARRAY_SIZE(with_datagrams) : ARRAY_SIZE(with_connections);

	for (size_t i = 0; i < count; i++)
		if (table[i].from == ep->state && table[i].cause == cause)
			return &table[i];
	return NULL;
}

bool ep_allows(const struct ep *ep, enum ep_cause cause)
{
	return find(ep, cause) != NULL;
}

void ep_move(struct ep *ep, enum ep_cause cause)
{
	const struct transition *transition = find(ep, cause);

	if (transition)
		ep->state = transition->to;
	ep_gate_queues(ep);
}

DAT_RETURN ep_wrong_state(const struct ep *ep)
{
	static const DAT_RETURN_SUBTYPE subtypes[] = {
		[DAT_EP_STATE_UNCONNECTED] = DAT_INVALID_STATE_EP_UNCONNECTED,
		[DAT_EP_STATE_ACTIVE_CONNECTION_PENDING] = DAT_INVALID_STATE_EP_ACTCONNPENDING,
		[DAT_EP_STATE_COMPLETION_PENDING] = DAT_INVALID_STATE_EP_COMPLPENDING,
		[DAT_EP_STATE_CONNECTED] = DAT_INVALID_STATE_EP_CONNECTED,
		[DAT_EP_STATE_DISCONNECT_PENDING] = DAT_INVALID_STATE_EP_DISCPENDING,
		[DAT_EP_STATE_DISCONNECTED] = DAT_INVALID_STATE_EP_DISCONNECTED,
	};

	return bad_state(subtypes[ep->state]);
}
