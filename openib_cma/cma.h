/*
 * The connection manager on librdmacm. Its ids have no QP of their own: we move the transport's QP through its states.
 */
#pragma once

#include <pthread.h>
#include <rdma/rdma_cma.h>

#include "dapl/provider/cm.h"
#include "openib_common/verbs/device.h"

/* The sizes that DAPL 2.1.10 allows. A reject's data travels behind a header. */
enum {
	CMA_MAX_CONNECT_DATA = 56,
	CMA_MAX_ACCEPT_DATA = 160,
	CMA_MAX_REJECT_DATA = 144,
	CMA_REJECT_HEADER_SIZE = 4,
};

struct resolving {
	int timeout_ms;
	uint32_t tries;
};

struct cm {
	const struct device *device;
	union address address;
	struct event_loop *loop;
	struct rdma_event_channel *channel;
	struct watch events;
	struct list disconnecting;
	struct list cancelling;
	struct list unconfirmed; /* the accepts that await an RTU */
	struct list unreported;	 /* disconnects of peers, the oldest first */
	struct timer unreported_timer;

	struct resolving address_resolving;
	struct resolving route_resolving;
	uint8_t traffic_class;
	int ack_timer; /* -1 leaves it to the kernel, which goes by the path */
};

/* The context of an id is its owner: a listener or a connection. */
struct id_owner {
	void (*on_event)(struct id_owner *owner, const struct rdma_cm_event *event);
	struct cm *cm;
	struct rdma_cm_id *id;
};

enum cma_stage {
	CMA_UNANSWERED,	   /* a request that has come in */
	CMA_CONNECTING,	   /* a request that is going out */
	CMA_CONNECTED,	   /* or at least accepted */
	CMA_ENDED,	   /* by the peer or the fabric, so nothing more is to be sent */
	CMA_DISCONNECTING, /* released by the core, and waiting for the peer's answer */
	CMA_CANCELLING,	   /* released by the core, with its request only just sent */
};

struct cma_connection {
	struct connection core;
	struct id_owner owner;
	enum cma_stage stage;
	struct qp *qp;
	struct rdma_conn_param param; /* to connect or to accept with */
	uint8_t connect_data[CMA_MAX_CONNECT_DATA];
	uint32_t tries_left;   /* at the present step of resolving */
	uint64_t requested_at; /* 0 unless its request is on the wire and unanswered */
	uint64_t disconnected_at;
	struct list link;   /* on one of the manager's lists, or none */
	struct timer timer; /* while cancelling */
	/*
	 * Set from rdma_notify until its event. After a disconnect in that time the kernel would repeat the accept, and
	 * keep the id, for a minute.
	 */
	bool is_being_established;
	struct path_options path;

	/* On iWARP. From the request to its answer the kernel holds the QP, and destroying the id would wait. */
	bool awaits_answer;
	bool has_caller;
	pthread_t caller; /* siw makes its TCP connection inside rdma_connect */
	int call_error;
	struct task call_failure;
};

static inline struct cma_connection *cma_connection_of(struct connection *connection)
{
	return container_of(connection, struct cma_connection, core);
}

static inline struct private_data cma_event_data(const struct rdma_cm_event *event)
{
	return (struct private_data){ event->param.conn.private_data, event->param.conn.private_data_len };
}

/* cma.c */

/* The address with the port that stands for a qualifier. */
union address cma_service_address(union address address, DAT_CONN_QUAL qualifier);
/* The code for a librdmacm call that has failed and set errno. */
DAT_RETURN cma_failure(const char *call);

/* Handles the next event, if it comes in that time. A close uses this, since the event loop cannot run then. */
void cma_await_event(struct cm *cm, uint64_t longest);

/* connection.c: what both roles share. */

/* The new connection has no id yet. Null if memory runs out. */
struct cma_connection *cma_connection_new(struct cm *cm, enum cma_stage stage);
void cma_connection_free(struct cma_connection *connection);
/* Whether librdmacm has put the id on the port that the QPs are on. */
bool cma_is_on_our_port(const struct cma_connection *connection);
/* The endpoint's own traffic class, or else the adapter's. */
uint8_t cma_traffic_class(const struct cma_connection *connection);
/* Takes the QP from INIT to RTS, with the path that the kernel has found. */
bool cma_ready_qp(struct cma_connection *connection);
/* Reports the end, upon which the core releases the connection. */
void cma_report_end(struct cma_connection *connection, enum connection_end end);

/* cancel.c */

/* Frees a connection that is connecting, now or soon. */
void cma_cancel(struct cma_connection *connection);
/* Call before naming a QP to a peer, whose kernel would refuse it as stale while a cancelled request names it too. */
void cma_reclaim_qp_number(struct cm *cm, uint32_t qp_number);
/* For a close: waits until no request is being cancelled, and handles events meanwhile. */
void cma_finish_cancelling(struct cm *cm);

/* disconnects.c */

/* Reports that the peer has disconnected, now or soon. */
void cma_report_disconnect(struct cma_connection *connection);
void cma_stop_awaiting_confirmation(struct cma_connection *connection);

/* connect.c */

void cma_on_connecting_event(struct cma_connection *connection, const struct rdma_cm_event *event);
/* Waits for the thread that makes the request, if there is one. */
void cma_join_caller(struct cma_connection *connection);

/* librdmacm takes locks of the whole process in these, so they keep a fork out. The id to destroy may be null. */
DAT_RETURN cma_create_id(struct id_owner *owner);
void cma_destroy_id(struct rdma_cm_id *id);
