/* Connection requests that await the consumer's answer. */
#pragma once

#include "dapl/object/object.h"
#include "dapl/provider/cm.h"

struct cr {
	struct object object;
	struct connection *connection; /* null once the requester has given up */
	struct ep *ep;		       /* reserved or made for it, or null */
	struct connection_ends ends;
	bool datagrams;
	uint32_t lanes; /* that a scalable endpoint offers, or 0 */
	DAT_COUNT data_size;
	_Alignas(max_align_t) uint8_t data[MAX_PRIVATE_DATA]; /* programs cast it to their own structures */
};

static inline struct cr *cr_of(DAT_HANDLE checked)
{
	return (struct cr *)object_of(checked);
}

/* Null if memory runs out. The connection points to the request only once a service point has taken it. */
struct cr *cr_new(struct ia *ia, struct connection *connection, struct private_data data);
/* Releases the connection. The request stays, so that the consumer can still answer it. */
void cr_release_connection(struct cr *cr);
/* Refuses the request, unless it has been answered. */
void cr_destroy(struct object *object);

DAT_RETURN cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param);
DAT_RETURN cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT data_size, DAT_PVOID data);
DAT_RETURN cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT data_size, DAT_PVOID data);
DAT_RETURN cr_handoff(DAT_CR_HANDLE cr_handle, DAT_CONN_QUAL qualifier);
