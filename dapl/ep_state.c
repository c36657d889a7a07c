/* The endpoint's state machine. */
#include "dapl/ep.h"
#include "dapl/status.h"

static const struct transition {
	DAT_EP_STATE from;
	enum ep_cause cause;
	DAT_EP_STATE to;
} transitions[] = {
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

static const struct transition *find(const struct ep *ep, enum ep_cause cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].from == ep->state && transitions[i].cause == cause)
			return &transitions[i];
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
