/* Endpoints. Unless a comment says otherwise, these functions need the adapter's mutex. */
#pragma once

#include "dapl/endpoint/publish.h"
#include "dapl/event/work_queue.h"
#include "dapl/object/object.h"
#include "dapl/provider/cm.h"
#include "dapl/util/clock.h"
#include "dapl/util/event_loop.h"

/* A device flushes, or sends a datagram, within microseconds. This only bounds the wait for one that is broken. */
#define DEVICE_TIME (500 * MILLISECOND)

#define EP_OBJECT_FIELDS                                                                                               \
	(DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE | DAT_EP_FIELD_REQUEST_EVD_HANDLE |                     \
	 DAT_EP_FIELD_CONNECT_EVD_HANDLE)

enum ep_change {
	CHANGE_CONNECTED, /* just before ESTABLISHED is posted */
	CHANGE_ANNOUNCED, /* just after */
	CHANGE_LEAVING,	  /* a graceful disconnect begins */
	CHANGE_STOPPING,  /* nothing may be posted from now on */
	CHANGE_DRAINED,	  /* no completion will come any more */
	CHANGE_REVOKED,	  /* the endpoint is being freed, and its handle is about to go */
	CHANGE_DESTROYED, /* its queues are gone, and the owner is to free itself */
};

/* A layer that uses an endpoint's queues in place of the consumer. The calls are made under the adapter's mutex. */
struct ep_owner {
	struct queue_owner queues;
	void (*notify)(struct ep_owner *owner, enum ep_change change);
	/* The endpoint has new queues. */
	DAT_RETURN (*start)(struct ep_owner *owner);
	/* What a graceful disconnect waits for. During one, the owner defers `error_task` when this reaches 0. */
	uint32_t (*work_left)(struct ep_owner *owner);
};

/* A layer that connects and disconnects several endpoints as one. The calls are made under the adapter's mutex. */
struct ep_group {
	/* Takes the place of a member's connection event. It must not start or end any connection. */
	void (*report)(struct ep_group *group, struct ep *ep, DAT_EVENT_NUMBER number, struct private_data data);
	/* A member that lingers has finished its work, and stays connected until the group ends it. */
	struct task progress;
	bool is_open; /* the consumer has been told that the members are connected */
};

/* What dat_ep_create is given, and dat_ep_modify can change. Any of the objects may be null. */
struct ep_config {
	struct pz *pz;
	struct evd *receive_evd;
	struct evd *request_evd;
	struct evd *connect_evd;
	struct evd *keepalive_evd; /* the adapter's own, where keep-alives complete if there is no request EVD */
	struct srq *srq;
	struct stx *stx;
	struct ep_owner *owner;
	DAT_EP_ATTR attr;
	struct path_options path;
};

/* The time from the stop of a QP until its device has completed all work. The state cannot change meanwhile. */
struct drain {
	struct list link; /* among the adapter's, oldest first */
	uint64_t deadline;
	DAT_EVENT_NUMBER event; /* 0 if there was no connection */
	DAT_COUNT data_size;	/* of a reject's private data */
};

struct ep {
	struct object object;
	struct qp *qp; /* null without a PZ; changed only while both queues are closed */
	struct work_queue requests;
	struct work_queue receives;

	struct ep_config config;
	DAT_EP_STATE state;
	struct ep_group *group; /* or null. It keeps the consumer from connecting, ending or changing the endpoint. */
	struct connection *connection;
	struct connection_ends ends; /* of the present or the last connection */
	struct timer timer;	     /* ends a connect, or one of the waits before a connection's end */
	uint32_t requests_left;	     /* when a graceful disconnect's timer was started */
	struct timer keepalive;
	uint64_t early_pause; /* before the next early keep-alive, or 0 */
	struct drain drain;
	/* These seven flags describe the present or the last connection. */
	bool is_requester;
	bool was_left_gracefully;
	bool was_ended_by_peer;
	bool awaits_drain_wr;
	bool has_lingered;
	bool is_half_closed;
	bool has_broken;
	bool is_being_freed;
	bool qp_is_quiet; /* the QP has stopped, and the device has completed all its work */
	struct task error_task;
	struct list ud_resolves;  /* a datagram endpoint has these in place of a connection */
	DAT_COUNT soft_watermark; /* infinite again once it has been passed */
	DAT_COUNT hard_watermark;
	uint64_t counter_offsets[DCNT_EP_ALL_COUNTERS]; /* from its statistics to its DAT counters */
	_Alignas(max_align_t) uint8_t private_data[MAX_PRIVATE_DATA];
};

static inline struct ep *ep_of(DAT_HANDLE checked)
{
	return (struct ep *)object_of(checked);
}

static inline struct ep *ep_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct ep *)object_find(ia, value, OBJECT_EP);
}

static inline struct ep_stats *ep_stats(const struct ep *ep)
{
	return &ep->object.record->ep;
}

static inline bool ep_config_has_datagrams(const struct ep_config *config)
{
	return config->attr.service_type != DAT_SERVICE_TYPE_RC;
}

static inline struct evd *ep_config_request_queue_evd(const struct ep_config *config)
{
	return config->request_evd ? config->request_evd : config->keepalive_evd;
}

static inline bool ep_has_datagrams(const struct ep *ep)
{
	return ep_config_has_datagrams(&ep->config);
}

static inline bool ep_is_draining(const struct ep *ep)
{
	return !list_is_empty(&ep->drain.link);
}

static inline bool ep_has_watermarks(const struct ep *ep)
{
	return ep->soft_watermark != DAT_WATERMARK_INFINITE || ep->hard_watermark != DAT_WATERMARK_INFINITE;
}

static inline void ep_notify_owner(const struct ep *ep, enum ep_change change)
{
	if (ep->config.owner)
		ep->config.owner->notify(ep->config.owner, change);
}

/* ep.c: creating, changing and freeing. */

DAT_RETURN ep_new(struct ia *ia, const struct ep_config *config, struct ep **ep);
/* Makes an endpoint of a shared transmit context. `param` names its other objects. */
DAT_RETURN ep_create_sharing(struct stx *stx, DAT_EP_PARAM param, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle);
void ep_destroy(struct object *object);

DAT_RETURN ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE receive_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, const DAT_EP_ATTR *attr,
		     DAT_EP_HANDLE *ep_handle);
DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE receive_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq_handle,
			      const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle);
DAT_RETURN ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param);
DAT_RETURN ep_get_status(DAT_EP_HANDLE ep_handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			 DAT_BOOLEAN *requests_idle);
DAT_RETURN ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param);
DAT_RETURN ep_reset(DAT_EP_HANDLE ep_handle);
DAT_RETURN ep_free(DAT_EP_HANDLE ep_handle);

/* config.c: checking a configuration. */

/* Applies the fields of `param` that `mask` names. The return code for bad attributes names the given argument. */
DAT_RETURN ep_config_change(struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param,
			    unsigned int attr_position);
/* What an endpoint with no EVDs gets when no attributes are given. */
struct ep_config ep_config_default(const struct ia *ia);
struct qp_init_attr ep_config_init_attr(const struct ep_config *config);

/* queues.c: the QP and the two work queues. */

/* Tells the EVDs which completions are to end a wait. */
void ep_prepare_evds(const struct ep_config *config);
/* Makes the queues anew, for that configuration. They must be closed and idle. On failure nothing changes. */
DAT_RETURN ep_build_queues(struct ep *ep, const struct ep_config *config);
/* Opens or closes each queue to posts, as the state and the configuration say. */
void ep_gate_queues(struct ep *ep);
void ep_close_queues(struct ep *ep);
/* Whether the consumer has taken the completions of all that was posted. */
bool ep_queue_is_idle(struct ep *ep, const struct work_queue *queue);
/* Polls the queue's CQ, and returns how many operations have not completed. */
uint32_t ep_queue_backlog(const struct work_queue *queue);
/* The same for all that a graceful disconnect waits for. */
uint32_t ep_work_left(const struct ep *ep);
uint64_t ep_queue_backlog_bytes(const struct work_queue *queue);
/* Whether the newest request that has not completed is suppressed, and so may have succeeded unseen. */
bool ep_queue_ends_suppressed(const struct work_queue *queue);
/* The worse of the errors that the two queues have seen. */
enum qp_error ep_qp_error(const struct ep *ep);
/* Posts the queue's drain request or keep-alive, unless it is outstanding already. False if the device refuses. */
bool ep_post_hidden(struct ep *ep, struct hidden_request *request);
/* Whether everything has completed that had been posted when `awaited` was set. */
bool ep_queue_has_caught_up(const struct work_queue *queue);
/* Closes the queues and stops the QP. True if the device will flush the outstanding work. */
bool ep_stop_queues(struct ep *ep);
void ep_flush_queues(struct ep *ep);
/* Waits, without the mutex, until the datagrams of that PZ (or of any, for null) have left. That depends on no peer. */
void ep_let_datagrams_leave(struct ia *ia, const struct pz *pz);
/* Flushes the outstanding work and frees the queues. No post may be able to reach them. */
void ep_destroy_queues(struct ep *ep);

/* keepalive.c */

/* Starts keep-alives, if the adapter has a time for them or its device needs early ones. */
void ep_start_keepalive(struct ep *ep, bool is_requester);

/* watermark.c */

/* Call when the endpoint may hold more receives than before. */
void ep_check_watermarks(struct ep *ep);

DAT_RETURN ep_query_receives(DAT_EP_HANDLE ep_handle, DAT_COUNT *allocated, DAT_COUNT *span);
DAT_RETURN ep_set_watermark(DAT_EP_HANDLE ep_handle, DAT_COUNT soft, DAT_COUNT hard);

/* state.c: the state machine. */

enum ep_cause {
	EP_CONNECT,
	EP_RESERVE,
	EP_CONNECT_REQUEST, /* for an endpoint that has been reserved, or made, for a request */
	EP_RELEASE,	    /* by its reserved service point or its request */
	EP_ACCEPT,
	EP_ESTABLISH,
	EP_LINGER, /* a graceful disconnect begins */
	EP_END,
	EP_FAIL, /* the QP fails with no connection */
	EP_UD_RESOLVE,
	EP_UD_RESOLVED, /* a datagram peer's address has been resolved */
	EP_RESET,
	EP_MODIFY,
};

bool ep_allows(const struct ep *ep, enum ep_cause cause);
/* Changes the state, and opens or closes the queues to match. The present state must allow the cause. */
void ep_move(struct ep *ep, enum ep_cause cause);
/* DAT_INVALID_STATE, with the subtype that names an endpoint's state. */
DAT_RETURN wrong_ep_state(DAT_EP_STATE state);

static inline DAT_RETURN ep_wrong_state(const struct ep *ep)
{
	return wrong_ep_state(ep->state);
}

/* connect.c: the beginning of a connection. */

/* The endpoint must allow that, and have a QP. */
DAT_RETURN ep_start_connecting(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			       struct private_data data);
/* Accepts a request on an endpoint that is ready; if its connection is null, the requester has given up. */
void ep_accept(struct ep *ep, struct connection *connection, struct private_data data);
DAT_RETURN ep_check_ready(const struct ep *ep, enum ep_cause cause);
struct conn_param ep_conn_param(const struct ep *ep, struct private_data data);
void ep_establish(struct ep *ep, struct private_data data);
/* Call once the consumer has been told that the endpoint is connected. */
void ep_finish_opening(struct ep *ep);
/* Establishes an endpoint that has accepted, if a message has come ahead of the requester's confirmation. */
bool ep_establish_by_message(struct ep *ep);
/* Passes on the receives' events that were held during the connect, and holds no more. */
void ep_release_receives(struct ep *ep);
/* If `data` is given, even with size 0, it is copied to the endpoint and padded with zeros. */
void ep_post_connection_event(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data);

DAT_RETURN ep_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout,
		      DAT_COUNT data_size, DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags);
DAT_RETURN ep_common_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
			     DAT_COUNT data_size, DAT_PVOID data);
DAT_RETURN ep_dup_connect(DAT_EP_HANDLE ep_handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout, DAT_COUNT data_size,
			  DAT_PVOID data, DAT_QOS qos);

/* disconnect.c: the causes of a connection's end. */

/* The connection manager has reported the end. */
void ep_report_end(struct ep *ep, enum connection_end end, struct private_data data);
/* Starts the endpoint's one timer, or starts it again with another handler. */
void ep_start_timer(struct ep *ep, void (*expired)(struct timer *timer), uint64_t delay);
/* The handler of `error_task`. */
void ep_on_error_task(struct task *error_task);
/* These two begin a graceful and an abrupt disconnect, if the endpoint's state allows one. */
void ep_linger(struct ep *ep);
void ep_end_abruptly(struct ep *ep);

/* These four let go of the mutex for a bounded time, and return null if the endpoint has been freed meanwhile. */

/* Call before an abrupt end, so that requests which the peer has carried out are not reported as flushed. */
struct ep *ep_let_finished_requests_show(struct ep *ep);
/* Call after a disconnect has begun. It waits for the event, unless that needs a peer who is slow. */
struct ep *ep_wait_for_end(struct ep *ep);
struct ep *ep_disconnect_abruptly(struct ep *ep);
/* Finishes a disconnect that is under way, up to its event. */
struct ep *ep_finish_ending(struct ep *ep);

DAT_RETURN ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags);

/* drain.c: the end itself. Nothing here waits. */

/* The one way in which a connection ends: the QP is stopped and drained, and then the consumer gets one event. */
void ep_end_connection(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data);
/* The same, but the drain cannot end before the next ep_check_drains, so a post can still go ahead of the event. */
void ep_begin_ending(struct ep *ep, DAT_EVENT_NUMBER number, const struct private_data *data);
/* The same for a QP that has failed with no connection, and so gives no connection event. */
void ep_fail(struct ep *ep);
/* Ends the connection and its drain, if there is either, and waits for neither the peer nor the device. */
void ep_end_at_once(struct ep *ep);
/* Ends the drains that are over. Returns the time of the next check, or NEVER. */
uint64_t ep_check_drains(struct ia *ia);
void ep_post_async_broken(struct ep *ep, DAT_EP_ASYNC_ERROR_REASON reason);
