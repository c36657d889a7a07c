/**
 * @file
 * Handles, and the small types that several kinds of object share.
 *
 * @param handle Any object.
 */
#ifndef _DAT_TYPES_H_
#define _DAT_TYPES_H_

#include <dat2/dat_error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum dat_boolean {
	DAT_FALSE = 0,
	DAT_TRUE = 1
} DAT_BOOLEAN;

/* The size of a name's buffer, its final null included. */
#define DAT_NAME_MAX_LENGTH 256
typedef char *DAT_NAME_PTR;

/* An attribute that the standard does not define. */
typedef struct dat_named_attr {
	const char *name;
	const char *value;
} DAT_NAMED_ATTR;

/* In microseconds. */
typedef DAT_UINT32 DAT_TIMEOUT;
#define DAT_TIMEOUT_INFINITE ((DAT_TIMEOUT)UINT32_MAX)

/* In place of a DAT_COUNT that the provider cannot tell. */
#define DAT_VALUE_UNKNOWN ((DAT_COUNT)(-2))

/* A value of the consumer's, which the provider hands back unread. */
typedef union dat_context {
	DAT_PVOID as_ptr;
	DAT_UINT64 as_64;
	DAT_UVERYLONG as_index;
} DAT_CONTEXT;
typedef DAT_CONTEXT DAT_DTO_COOKIE; /* Comes back in a transfer's completion. */
typedef DAT_CONTEXT DAT_RMR_COOKIE; /* Comes back in a bind's completion. */

/* An adapter's address names a host; a connection qualifier names a service on it, as a TCP port does. */
typedef DAT_SOCK_ADDR *DAT_IA_ADDRESS_PTR;
typedef DAT_UINT64 DAT_CONN_QUAL;
typedef DAT_UINT64 DAT_PORT_QUAL; /* One end of a connection. */

/* Qualities of service. */
typedef enum dat_qos {
	DAT_QOS_BEST_EFFORT = 0x00,
	DAT_QOS_HIGH_THROUGHPUT = 0x01,
	DAT_QOS_LOW_LATENCY = 0x02,
	DAT_QOS_ECONOMY = 0x04,
	DAT_QOS_PREMIUM = 0x08
} DAT_QOS;

/* How to end a connection or close an adapter. */
typedef enum dat_close_flags {
	DAT_CLOSE_ABRUPT_FLAG = 0x00,
	DAT_CLOSE_GRACEFUL_FLAG = 0x01
} DAT_CLOSE_FLAGS;
#define DAT_CLOSE_DEFAULT DAT_CLOSE_ABRUPT_FLAG

/* Options of a posted operation, to be or-ed together. */
typedef enum dat_completion_flags {
	DAT_COMPLETION_DEFAULT_FLAG = 0x00,
	/* No event on success. The queue slot is freed by a later completion, so ask for one now and then. */
	DAT_COMPLETION_SUPPRESS_FLAG = 0x01,
	/* Marks a send as one that should wake a receiver who waits only for such. */
	DAT_COMPLETION_SOLICITED_WAIT_FLAG = 0x02,
	/* The event is queued, but need not wake a waiter. */
	DAT_COMPLETION_UNSIGNALLED_FLAG = 0x04,
	/* Start only when earlier RDMA reads have finished. */
	DAT_COMPLETION_BARRIER_FENCE_FLAG = 0x08,
	/* For an endpoint's attributes: the threshold of dat_evd_wait() decides when a waiter wakes. */
	DAT_COMPLETION_EVD_THRESHOLD_FLAG = 0x10,
	/* Invalidate a region only when earlier operations have finished. */
	DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG = 0x20
} DAT_COMPLETION_FLAGS;

typedef DAT_PVOID DAT_HANDLE;
#define DAT_HANDLE_NULL ((DAT_HANDLE)NULL)

typedef DAT_HANDLE DAT_IA_HANDLE;  /* Interface adapter: an opened device, owner of all the rest. */
typedef DAT_HANDLE DAT_PZ_HANDLE;  /* Protection zone: which endpoints may use which memory. */
typedef DAT_HANDLE DAT_LMR_HANDLE; /* Local memory region: registered memory. */
typedef DAT_HANDLE DAT_RMR_HANDLE; /* Remote memory region: a peer's window on part of an LMR. */
typedef DAT_HANDLE DAT_EVD_HANDLE; /* Event dispatcher: a queue of events. */
typedef DAT_HANDLE DAT_CNO_HANDLE; /* Consumer notification object: one wait for many EVDs. */
typedef DAT_HANDLE DAT_EP_HANDLE;  /* Endpoint: one end of a connection. */
typedef DAT_HANDLE DAT_SRQ_HANDLE; /* Shared receive queue: one pool of receives for many EPs. */
typedef DAT_HANDLE DAT_PSP_HANDLE; /* Public service point: listens for any number of requests. */
typedef DAT_HANDLE DAT_RSP_HANDLE; /* Reserved service point: listens for one, on behalf of an EP. */
typedef DAT_HANDLE DAT_CSP_HANDLE; /* Common service point: listens on a socket address. */
typedef DAT_HANDLE DAT_CR_HANDLE;  /* Connection request: awaits an accept or a reject. */

typedef enum dat_handle_type {
	DAT_HANDLE_TYPE_CR,
	DAT_HANDLE_TYPE_EP,
	DAT_HANDLE_TYPE_EVD,
	DAT_HANDLE_TYPE_IA,
	DAT_HANDLE_TYPE_LMR,
	DAT_HANDLE_TYPE_PSP,
	DAT_HANDLE_TYPE_PZ,
	DAT_HANDLE_TYPE_RMR,
	DAT_HANDLE_TYPE_RSP,
	DAT_HANDLE_TYPE_CNO,
	DAT_HANDLE_TYPE_SRQ,
	DAT_HANDLE_TYPE_CSP,
	DAT_HANDLE_TYPE_EXTENSION_BASE
} DAT_HANDLE_TYPE;

/**
 * Tells what kind of object a handle names.
 *
 * The call works on the handles of all kinds of object.
 *
 * @param type Receives the kind.
 * @see dat_get_consumer_context()
 */
DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type);

/**
 * Stores a value of the consumer's with an object.
 *
 * An object holds one value, so this one replaces the last. The provider does not read it.
 *
 * @param context The value.
 * @see dat_get_consumer_context()
 */
DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context);

/**
 * Gives the value that the consumer stored with an object.
 *
 * The value is 0 until dat_set_consumer_context() sets it.
 *
 * @param context Receives the value.
 */
DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context);

#ifdef __cplusplus
}
#endif

#endif
