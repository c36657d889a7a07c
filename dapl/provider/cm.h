/*
 * The contract with a connection manager, which sets up and ends connections. Each provider library links the core with
 * one implementation. All calls but cm_open_device are made with the adapter's mutex held.
 */
#pragma once

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/path_options.h"
#include "dapl/provider/private_data.h"
#include "dapl/provider/transport.h"
#include "dapl/util/cause.h"

/* The connection manager's own. */
struct cm;
struct listener;

/* The core's own. */
struct service_point;
struct cr;
struct ud_resolve;

struct connection_ends {
	union address remote_address;
	DAT_PORT_QUAL remote_qualifier;
	DAT_PORT_QUAL local_qualifier;
	DAT_COUNT max_reads_out;   /* if the peer has a say in it, else 0 */
	DAT_NAMED_ATTR *attribute; /* a static one that describes the connection, or null */
	struct fallback fallback;
};

/*
 * Part of a manager's larger structure. The core holds it from cm_connect or a reported request until
 * cm_release or cm_reject, and hears nothing of it afterwards; the manager may keep it for longer.
 */
struct connection {
	/* Set by the manager. */
	struct connection_ends ends; /* complete once it is established */
	/*
	 * Between datagram endpoints a connection only trades addresses. The core releases it as soon as it is
	 * established.
	 */
	bool datagrams;
	bool ends_in_order;  /* no acknowledgement can come after the peer's disconnect */
	bool has_flushed_qp; /* the peer's disconnect has flushed it, so requests with no completion have succeeded */
	DAT_IB_ADDR_HANDLE datagram_peer; /* the core owns it once the connection is established */

	/* Set by the core: one of these. */
	struct cr *cr;
	struct ep *ep;
	struct ud_resolve *ud_resolve;
};

/* What one end brings to a connection. */
struct conn_param {
	struct qp *qp;
	DAT_COUNT reads_in;
	DAT_COUNT reads_out;
	struct path_options path;
	struct private_data data;
};

/*
 * Opens the device that dat.conf's parameters name, and fills in the zeroed `info`. It prints nothing, and makes
 * no thread, domain, queue or bound port: this is all that a query-only open does.
 */
DAT_RETURN cm_open_device(const char *parameters, struct adapter_info *info, struct device **device);

/* It may complete the address in `info`. */
DAT_RETURN cm_open(struct device *device, struct adapter_info *info, struct event_loop *loop, struct cm **cm);
/* The core holds no listener or connection by then. */
void cm_close(struct cm *cm);

/* A qualifier that is taken gives a code of type DAT_CONN_QUAL_IN_USE. */
DAT_RETURN cm_listen(struct cm *cm, struct service_point *point, DAT_CONN_QUAL qualifier, struct listener **listener);
void cm_stop_listening(struct listener *listener);

/* Reads no more of the address than its family needs. */
DAT_RETURN cm_connect(struct cm *cm, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
		      const struct conn_param *conn_param, struct connection **connection);
/* False if the connection cannot be made any more. */
bool cm_accept(struct connection *request, const struct conn_param *conn_param);
/* Called when a message has come ahead of the requester's confirmation. The manager may report the establishment. */
void cm_note_traffic(struct connection *accepted);
/* Refuses a request in the consumer's name. */
void cm_reject(struct connection *request, struct private_data data);
/* Cancels, refuses or disconnects, whichever fits, and tells the peer. The QP is not used afterwards. */
void cm_release(struct connection *released);

/* Whether the core is looking for a free qualifier, so that one in use is no failure of the program's. */
bool service_point_takes_any_qualifier(const struct service_point *point);

/* Reports to the core, from a handler of the event loop. The core may release the connection in any of them. */

enum connection_end {
	END_REJECTED, /* by the peer's consumer, perhaps with data */
	END_REFUSED,  /* by the peer's provider, or nobody listens */
	END_UNREACHABLE,
	END_DISCONNECTED,
	END_FAILED,
};

void service_point_report_request(struct service_point *point, struct connection *connection, struct private_data data);
void connection_report_established(struct connection *connection, struct private_data data);
/* The core always releases the connection here. */
void connection_report_end(struct connection *connection, enum connection_end end, struct private_data data);
