/* Event dispatchers: the queues from which a program takes its events. */
#ifndef _DAT_EVD_H_
#define _DAT_EVD_H_

#include <dat2/dat_event.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The streams of events that an EVD takes, to be or-ed together. */
typedef enum dat_evd_flags {
	DAT_EVD_SOFTWARE_FLAG = 0x001,	 /* From dat_evd_post_se(). */
	DAT_EVD_CR_FLAG = 0x010,	 /* Connection requests, from service points. */
	DAT_EVD_DTO_FLAG = 0x020,	 /* Completions of transfers. */
	DAT_EVD_CONNECTION_FLAG = 0x040, /* The start and end of endpoints' connections. */
	DAT_EVD_RMR_BIND_FLAG = 0x080,	 /* Completions of binds. */
	DAT_EVD_ASYNC_FLAG = 0x100,	 /* Asynchronous errors. */
	DAT_EVD_DEFAULT_FLAG = 0x1f0,	 /* All of those but software events. */
	DAT_EVD_EXTENSION_BASE = 0x200
} DAT_EVD_FLAGS;

/* One value from each group, or-ed together. */
typedef enum dat_evd_state {
	/* Whether events trigger the EVD's CNO. */
	DAT_EVD_STATE_ENABLED = 0x01,
	DAT_EVD_STATE_DISABLED = 0x02,

	/* Whether dat_evd_wait() is allowed. */
	DAT_EVD_STATE_WAITABLE = 0x04,
	DAT_EVD_STATE_UNWAITABLE = 0x08,

	/* What wakes a waiter: signalled completions, solicited ones, or their number. */
	DAT_EVD_STATE_CONFIG_NOTIFY = 0x10,
	DAT_EVD_STATE_CONFIG_SOLICITED = 0x20,
	DAT_EVD_STATE_CONFIG_THRESHOLD = 0x30
} DAT_EVD_STATE;

typedef struct dat_evd_param {
	DAT_IA_HANDLE ia_handle;
	DAT_COUNT evd_qlen; /* The true length, which may be more than was asked for. */
	DAT_EVD_STATE evd_state;
	DAT_CNO_HANDLE cno_handle; /* Null if it has none. */
	DAT_EVD_FLAGS evd_flags;
} DAT_EVD_PARAM;

typedef enum dat_evd_param_mask {
	DAT_EVD_FIELD_IA_HANDLE = 0x01,
	DAT_EVD_FIELD_EVD_QLEN = 0x02,
	DAT_EVD_FIELD_EVD_STATE = 0x04,
	DAT_EVD_FIELD_CNO = 0x08,
	DAT_EVD_FIELD_EVD_FLAGS = 0x10,
	DAT_EVD_FIELD_ALL = 0x1f
} DAT_EVD_PARAM_MASK;

/*
 * Makes a queue for at least min_qlen events of the streams in flags. cno_handle may be null.
 * DAT_INVALID_PARAMETER: min_qlen is not positive, or the provider cannot merge those streams.
 * DAT_INSUFFICIENT_RESOURCES: min_qlen is above the adapter's max_evd_qlen.
 */
DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT min_qlen, DAT_CNO_HANDLE cno_handle, DAT_EVD_FLAGS flags,
			  DAT_EVD_HANDLE *evd_handle);

DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd_handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param);

/* Changes the length, losing no event. DAT_INVALID_STATE: more than min_qlen events are queued. */
DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd_handle, DAT_COUNT min_qlen);

/* Queued events are lost. DAT_INVALID_STATE: an endpoint or a service point still uses the EVD. */
DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd_handle);

/*
 * Takes the oldest event, without waiting.
 * DAT_QUEUE_EMPTY: there is none. DAT_INVALID_STATE: a thread is waiting on the EVD.
 */
DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event);

/*
 * Waits until threshold events are queued, then takes the oldest one. nmore gets the number left, after a time-out
 * too. A timeout of 0 only looks.
 * DAT_TIMEOUT_EXPIRED: too few came. DAT_INVALID_PARAMETER: threshold is not between 1 and the EVD's length.
 * DAT_INVALID_STATE: another thread is waiting, or the EVD is unwaitable. DAT_ABORT: it was freed meanwhile.
 */
DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
			DAT_COUNT *nmore);

/*
 * Queues a copy of a DAT_SOFTWARE_EVENT.
 * DAT_INVALID_PARAMETER: it is another event, or the EVD lacks DAT_EVD_SOFTWARE_FLAG. DAT_QUEUE_FULL: no room.
 */
DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd_handle, const DAT_EVENT *event);

/* Makes the present wait, and all later ones, fail with DAT_INVALID_STATE. Dequeuing still works. */
DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd_handle);

/* Allows waiting again. */
DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd_handle);

/* Attaches the EVD to another CNO, or to none if cno_handle is null. */
DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd_handle, DAT_CNO_HANDLE cno_handle);

/* Lets events trigger the EVD's CNO, as they do at first. */
DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd_handle);

/* Stops them from doing so. They are still queued, and still wake a thread in dat_evd_wait(). */
DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd_handle);

#ifdef __cplusplus
}
#endif

#endif
