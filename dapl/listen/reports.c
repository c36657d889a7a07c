/* A connection belongs to a request, to an endpoint or to a datagram peer's resolution. Its reports go there. */
#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/ud_resolve.h"
#include "dapl/listen/cr.h"

void connection_report_established(struct connection *connection, struct private_data data)
{
	if (connection->ud_resolve)
		ud_resolve_succeed(connection->ud_resolve, data);
	else if (connection->ep)
		ep_establish(connection->ep, data);
}

void connection_report_end(struct connection *connection, enum connection_end end, struct private_data data)
{
	if (connection->ud_resolve)
		ud_resolve_fail(connection->ud_resolve, end, data);
	else if (connection->ep)
		ep_report_end(connection->ep, end, data);
	else
		cr_release_connection(connection->cr);
}
