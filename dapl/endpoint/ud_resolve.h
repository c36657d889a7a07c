/*
 * A datagram endpoint resolves a peer over a short connection that only trades addresses. That leaves a record, which
 * holds the event's private data, and the peer's address handle. The consumer frees each of the two separately.
 */
#pragma once

#include "dapl/provider/cm.h"

/* Under the adapter's mutex. */

DAT_RETURN ud_resolve_request(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			      struct private_data data);
/* `connection` is null if the requester has given up. On failure the connection is left alone. */
DAT_RETURN ud_resolve_accept(struct ep *ep, struct connection *connection, struct private_data request,
			     struct private_data answer);
void ud_resolve_succeed(struct ud_resolve *ud_resolve, struct private_data data);
void ud_resolve_fail(struct ud_resolve *ud_resolve, enum connection_end end, struct private_data data);
/* Fails the endpoint's resolutions that have not ended yet. */
void ud_resolve_fail_all(struct ep *ep);
void ud_resolve_destroy_all(struct ep *ep);

/* dat_ib_ud_cm_free and dat_ib_ud_ah_free. */

DAT_RETURN ud_resolve_free_record(DAT_EP_HANDLE ep_handle, DAT_CONTEXT context);
DAT_RETURN ud_resolve_free_address(DAT_EP_HANDLE ep_handle, const DAT_IB_ADDR_HANDLE *address);
