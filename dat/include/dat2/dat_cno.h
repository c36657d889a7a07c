/* Consumer notification objects: waiting on many EVDs at once. */
#ifndef _DAT_CNO_H_
#define _DAT_CNO_H_

#include <dat2/dat_types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Told, on any thread, that an event on evd_handle has triggered a CNO. */
typedef void (*DAT_AGENT_FUNC)(DAT_PVOID instance_data, DAT_EVD_HANDLE evd_handle);

/* A callback for a CNO. It is called once and then removed; dat_cno_modify_agent() sets it again. */
typedef struct dat_os_wait_proxy_agent {
	DAT_PVOID instance_data; /* The function's first argument. */
	DAT_AGENT_FUNC proxy_agent_func;
} DAT_OS_WAIT_PROXY_AGENT;

/* No callback. */
#define DAT_OS_WAIT_PROXY_AGENT_NULL (__extension__(DAT_OS_WAIT_PROXY_AGENT){ NULL, NULL })

/* How a CNO tells of a trigger, besides waking dat_cno_wait(). */
typedef enum dat_proxy_type {
	DAT_PROXY_TYPE_NONE = 0,
	DAT_PROXY_TYPE_AGENT = 1,
	DAT_PROXY_TYPE_FD = 2
} DAT_PROXY_TYPE;

typedef struct dat_cno_param {
	DAT_IA_HANDLE ia_handle;
	DAT_PROXY_TYPE proxy_type; /* Which member of proxy is meant. */
	union {
		DAT_OS_WAIT_PROXY_AGENT agent;
		DAT_FD fd;
		DAT_PVOID none;
	} proxy;
} DAT_CNO_PARAM;

/* Unlike the other masks, these are not separate bits. */
typedef enum dat_cno_param_mask {
	DAT_CNO_FIELD_IA_HANDLE = 0x1,
	DAT_CNO_FIELD_PROXY_TYPE = 0x2,
	DAT_CNO_FIELD_PROXY = 0x3,
	DAT_CNO_FIELD_ALL = 0x4
} DAT_CNO_PARAM_MASK;

/*
 * Makes a CNO. An event triggers it if the event's EVD is attached to it, is enabled, and has no waiter of its own.
 * agent may be DAT_OS_WAIT_PROXY_AGENT_NULL.
 */
DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno_handle);

/* Makes a CNO with a descriptor that poll(2) finds readable after a trigger. The CNO owns the descriptor. */
DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle);

/* Sets, replaces or removes the callback. */
DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno_handle, DAT_OS_WAIT_PROXY_AGENT agent);

DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param);

/*
 * Waits for a trigger, and gives an EVD that caused it. Triggers merge, so drain all the CNO's EVDs afterwards, and
 * expect to find nothing at times.
 * DAT_QUEUE_EMPTY: the time ran out; *evd_handle is then null.
 */
DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno_handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle);

/* Gives an EVD that has triggered the CNO, without waiting. For use when its descriptor is readable. */
DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno_handle, DAT_EVD_HANDLE *evd_handle);

/* DAT_INVALID_STATE: an EVD is still attached. */
DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno_handle);

#ifdef __cplusplus
}
#endif

#endif
