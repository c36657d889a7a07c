/**
 * @file
 * Event dispatchers (EVDs): the queues from which a program takes its events.
 *
 * @param evd_handle The EVD.
 */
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

/**
 * Makes a queue of events.
 *
 * Any streams may share an EVD, and they keep their order there. The header dat2/dat_event.h describes the events.
 *
 * @param ia_handle The adapter.
 * @param min_qlen The least number of events that the queue must hold.
 * @param cno_handle The CNO that its events trigger, or null for none.
 * @param flags The streams of events that it takes.
 * @param evd_handle Receives the EVD.
 * @retval DAT_INVALID_PARAMETER @p min_qlen is not positive, or @p flags has a stream that the provider does not know
 *     or cannot merge with the others.
 * @retval DAT_INSUFFICIENT_RESOURCES @p min_qlen is above the adapter's max_evd_qlen.
 * @see dat_evd_wait(), dat_evd_dequeue(), dat_evd_free()
 */
DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT min_qlen, DAT_CNO_HANDLE cno_handle, DAT_EVD_FLAGS flags,
			  DAT_EVD_HANDLE *evd_handle);

/**
 * Gives the parameters of an EVD.
 *
 * The parameters include its true length, its state and its CNO.
 *
 * @param mask The fields wanted, such as DAT_EVD_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_evd_create(), dat_evd_resize()
 */
DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd_handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param);

/**
 * Changes the length of an EVD.
 *
 * No event is lost.
 *
 * @param min_qlen The least number of events that the queue must hold from now on.
 * @retval DAT_INVALID_STATE More than @p min_qlen events are queued, or a thread is waiting for more than that many.
 * @retval DAT_INVALID_PARAMETER @p min_qlen is not positive.
 * @see dat_evd_create(), dat_evd_query()
 */
DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd_handle, DAT_COUNT min_qlen);

/**
 * Frees an EVD.
 *
 * Its queued events are lost, and a thread in dat_evd_wait() gets DAT_ABORT.
 *
 * @retval DAT_INVALID_STATE An endpoint or a service point still uses the EVD.
 * @see dat_evd_create()
 */
DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd_handle);

/**
 * Takes the oldest event, without waiting.
 *
 * A program that polls calls this in a loop. To sleep until an event comes, use dat_evd_wait().
 *
 * @param event Receives the event.
 * @retval DAT_QUEUE_EMPTY There is no event.
 * @retval DAT_INVALID_STATE A thread is waiting on the EVD.
 * @see dat_cno_wait()
 */
DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event);

/**
 * Waits for events, and takes the oldest.
 *
 * The call waits until @p threshold events are queued, and then takes one. An EVD has one waiter at a time. The call is
 * a cancellation point.
 *
 * @param timeout The longest wait in microseconds, or DAT_TIMEOUT_INFINITE. With 0 the call only looks.
 * @param threshold The number of events to wait for.
 * @param event Receives the event.
 * @param nmore Receives the number of events that are left, after a time-out too.
 * @retval DAT_TIMEOUT_EXPIRED Too few events came in time.
 * @retval DAT_INVALID_PARAMETER @p threshold is not between 1 and the EVD's length.
 * @retval DAT_INVALID_STATE Another thread is waiting, or the EVD is unwaitable.
 * @retval DAT_INTERRUPTED_CALL A signal ended the wait. That happens only on an EVD that takes completions and has no
 *     CNO.
 * @retval DAT_ABORT The EVD was freed, or its adapter closed, during the wait.
 * @see dat_evd_dequeue(), dat_evd_set_unwaitable(), dat_cno_wait()
 */
DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
			DAT_COUNT *nmore);

/**
 * Queues an event of the program's own.
 *
 * The call copies the event. One thread can use it to wake another that is in dat_evd_wait().
 *
 * @param event The event, whose event_number must be DAT_SOFTWARE_EVENT.
 * @retval DAT_INVALID_PARAMETER It is another kind of event, or the EVD lacks DAT_EVD_SOFTWARE_FLAG.
 * @retval DAT_QUEUE_FULL The EVD has no room.
 */
DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd_handle, const DAT_EVENT *event);

/**
 * Ends and forbids waits on an EVD.
 *
 * The present dat_evd_wait(), and all later ones, fail with DAT_INVALID_STATE. Events can still be taken with
 * dat_evd_dequeue().
 *
 * @see dat_evd_clear_unwaitable()
 */
DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd_handle);

/**
 * Allows waits on an EVD again.
 *
 * The call undoes dat_evd_set_unwaitable().
 *
 * @see dat_evd_wait()
 */
DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd_handle);

/**
 * Attaches an EVD to another CNO, or to none.
 *
 * An EVD has at most one CNO, so it leaves the one that it had.
 *
 * @param cno_handle A CNO of the same adapter, or null for none.
 * @see dat_cno_create(), dat_evd_enable()
 */
DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd_handle, DAT_CNO_HANDLE cno_handle);

/**
 * Lets an EVD's events trigger its CNO.
 *
 * A new EVD is enabled, so the call is needed only after dat_evd_disable().
 *
 * @see dat_cno_wait()
 */
DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd_handle);

/**
 * Stops an EVD's events from triggering its CNO.
 *
 * The events are still queued, and they still wake a thread in dat_evd_wait().
 *
 * @see dat_evd_enable(), dat_cno_wait()
 */
DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd_handle);

#ifdef __cplusplus
}
#endif

#endif
