/* Consumer notification objects: an epoll descriptor over the descriptors of their EVDs. */
#pragma once

#include "dapl/object/object.h"
#include "dapl/util/event_loop.h"
#include "dapl/util/sleep.h"

struct evd;

struct cno {
	struct object object;
	struct watch epoll;    /* in the event loop while there is an agent */
	bool descriptor_given; /* the consumer has the descriptor too */

	/* Under the adapter's mutex. */
	uint32_t evd_count;
	struct task agent_call;

	/* Under the CNO's lock. */
	DAT_OS_WAIT_PROXY_AGENT agent; /* changed under the mutex too */
	DAT_EVD_HANDLE agent_argument;
	struct handle *last_evd; /* that has triggered, or null; it may have been freed since */
	struct handle *owed_evd; /* whose signal has been put off, or null; the same holds */
	struct spin_history spins;
	uint32_t waits; /* runs freely */
	uint32_t waiters;
	struct fd_signal abort_signal; /* ends all waits with no EVD */
};

static inline struct cno *cno_of(DAT_HANDLE checked)
{
	return (struct cno *)object_of(checked);
}

static inline struct cno *cno_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct cno *)object_find(ia, value, OBJECT_CNO);
}

/* Moves the EVD to that CNO, or to none, which cannot fail. On failure nothing changes. Under the adapter's mutex. */
bool cno_adopt(struct cno *cno, struct evd *evd);
/* Starts or stops watching an adopted EVD's descriptors. Under that EVD's lock. */
void cno_listen_to(const struct cno *cno, const struct evd *evd, bool listening);

DAT_RETURN cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno_handle);
DAT_RETURN cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle);
DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE cno_handle, DAT_OS_WAIT_PROXY_AGENT agent);
DAT_RETURN cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param);
DAT_RETURN cno_free(DAT_CNO_HANDLE cno_handle);

/* cno_wait.c: passing a trigger on to a waiter or an agent. */

/*
 * Puts off an EVD's signal until the next wait, if nobody could see it before then. A program that empties the EVD
 * first is spared two system calls. Under the EVD's lock.
 */
bool cno_put_off_signal(struct cno *cno, struct handle *evd_handle);
/* On failure nothing changes. Under the adapter's mutex. */
bool cno_set_agent(struct cno *cno, DAT_OS_WAIT_PROXY_AGENT agent);
/* The handlers of `epoll` and of `agent_call`. */
void cno_on_trigger(struct watch *epoll);
void cno_call_agent(struct task *agent_call);

DAT_RETURN cno_wait(DAT_CNO_HANDLE cno_handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle);
DAT_RETURN cno_trigger(DAT_CNO_HANDLE cno_handle, DAT_EVD_HANDLE *evd_handle);
