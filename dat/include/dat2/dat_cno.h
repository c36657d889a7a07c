/**
 * @file
 * Consumer notification objects (CNOs): waiting on many EVDs at once.
 *
 * An event triggers a CNO if the event's EVD is attached to the CNO, is enabled, and has no waiter of its own. Triggers
 * merge, so drain all the CNO's EVDs after each one, and expect to find nothing at times.
 *
 * @param ia_handle The adapter.
 * @param cno_handle The CNO.
 */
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

/**
 * Makes a CNO.
 *
 * Attach EVDs to the new CNO with dat_evd_create() or dat_evd_modify_cno(), and then wait for any of them with
 * dat_cno_wait().
 *
 * @param agent A callback for the next trigger, or DAT_OS_WAIT_PROXY_AGENT_NULL.
 * @param cno_handle Receives the CNO.
 * @see dat_cno_fd_create(), dat_cno_modify_agent(), dat_cno_free()
 */
DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno_handle);

/**
 * Makes a CNO that has a file descriptor.
 *
 * After a trigger, poll(2) finds the descriptor readable, and dat_cno_trigger() gives the EVD. The descriptor falls
 * quiet when each EVD has been dequeued until it is empty.
 *
 * @param fd Receives the descriptor. The CNO owns it, so do not read or close it.
 * @param cno_handle Receives the CNO.
 * @see dat_cno_create(), dat_cno_free()
 */
DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle);

/**
 * Sets, replaces or removes a CNO's callback.
 *
 * The callback is called once, at the next trigger, and is then removed. It runs on a thread of the adapter's and may
 * make any call, but the adapter handles no connection until it returns.
 *
 * @param agent The new callback, or DAT_OS_WAIT_PROXY_AGENT_NULL for none.
 * @see dat_cno_create()
 */
DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno_handle, DAT_OS_WAIT_PROXY_AGENT agent);

/**
 * Gives the parameters of a CNO.
 *
 * The parameters are the CNO's adapter, and its callback or descriptor.
 *
 * @param mask The fields wanted, such as DAT_CNO_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_cno_create()
 */
DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param);

/**
 * Waits until a CNO is triggered.
 *
 * The call gives an EVD that caused the trigger, and leaves the event queued there for dat_evd_dequeue().
 *
 * @param timeout The longest wait in microseconds, or DAT_TIMEOUT_INFINITE.
 * @param evd_handle Receives the EVD. It receives null if the time ran out, or if the CNO lost its last EVD during the
 *     wait.
 * @retval DAT_QUEUE_EMPTY The time ran out.
 * @retval DAT_ABORT The CNO was freed, or its adapter closed, during the wait.
 * @see dat_cno_create(), dat_cno_trigger(), dat_evd_wait()
 */
DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno_handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle);

/**
 * Gives an EVD that has triggered a CNO, without waiting.
 *
 * Use it when the descriptor from dat_cno_fd_create() is readable.
 *
 * @param evd_handle Receives the EVD.
 * @retval DAT_QUEUE_EMPTY No EVD has triggered the CNO.
 * @see dat_cno_wait(), dat_evd_dequeue()
 */
DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno_handle, DAT_EVD_HANDLE *evd_handle);

/**
 * Frees a CNO.
 *
 * First free its EVDs, or detach them with dat_evd_modify_cno().
 *
 * @retval DAT_INVALID_STATE An EVD is still attached.
 * @see dat_cno_create()
 */
DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno_handle);

#ifdef __cplusplus
}
#endif

#endif
