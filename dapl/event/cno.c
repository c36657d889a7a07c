#include "dapl/event/cno.h"

#include <unistd.h>

#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/fd.h"
#include "dapl/util/status.h"

static bool control(const struct cno *cno, const struct evd *evd, int operation, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.ptr = evd->object.handle };

	return epoll_ctl(cno->epoll.fd, operation, evd->signal.fd, &event) == 0 &&
	       (!evd->cq || epoll_ctl(cno->epoll.fd, operation, transport_cq_fd(evd->cq), &event) == 0);
}

void cno_listen_to(const struct cno *cno, const struct evd *evd, bool listening)
{
	control(cno, evd, EPOLL_CTL_MOD, listening ? EPOLLIN : 0);
}

static bool move_descriptors(const struct cno *from, struct cno *to, struct evd *evd)
{
	if (to && !(fd_signal_open(&evd->signal) && control(to, evd, EPOLL_CTL_ADD, 0))) {
		control(to, evd, EPOLL_CTL_DEL, 0);
		return false;
	}
	if (from)
		control(from, evd, EPOLL_CTL_DEL, 0);
	evd->cno = to;
	evd->triggers_cno = false;
	evd_update_trigger(evd);
	return true;
}

/* Returns how many waiters have yet to leave. */
static uint32_t abort_waiters(struct cno *cno)
{
	lock_acquire(&cno->object.handle->lock);
	const uint32_t waiters = cno->waiters;
	fd_signal_set(&cno->abort_signal, waiters > 0);
	lock_release(&cno->object.handle->lock);
	return waiters;
}

bool cno_adopt(struct cno *cno, struct evd *evd)
{
	struct cno *former = evd->cno;

	if (cno == former)
		return true;
	evd_lock(evd);
	const bool moved = move_descriptors(former, cno, evd);
	evd_unlock(evd);

	if (moved && cno)
		cno->evd_count++;
	if (moved && former && --former->evd_count == 0)
		abort_waiters(former);
	return moved;
}

static void cno_destroy(struct object *object)
{
	struct cno *cno = (struct cno *)object;
	struct ia *ia = object->ia;

	handle_revoke(object->handle, OBJECT_CNO);
	for (uint32_t round = 0; abort_waiters(cno); round++)
		back_off(round);
	list_for_each(struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		if (evd->cno == cno)
			cno_adopt(NULL, evd);
	event_loop_unwatch(&ia->loop, &cno->epoll);
	event_loop_cancel_task(&ia->loop, &cno->agent_call);
	fd_signal_close(&cno->abort_signal);
	if (cno->epoll.fd >= 0)
		close(cno->epoll.fd);
	object_free(object);
}

static DAT_RETURN create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (!cno_handle)
		return bad_argument(3);

	struct cno *cno = (struct cno *)object_new(ia, OBJECT_CNO, sizeof(*cno), cno_destroy);

	if (!cno)
		return out_of_memory();
	cno->epoll = (struct watch){ .fd = fd_new_epoll(), .ready = cno_on_trigger };
	cno->descriptor_given = fd != NULL;
	cno->abort_signal.fd = -1;
	task_init(&cno->agent_call, cno_call_agent);
	if (cno->epoll.fd < 0 || !fd_signal_open(&cno->abort_signal) || !cno_set_agent(cno, agent)) {
		cno_destroy(&cno->object);
		return out_of_memory();
	}
	if (fd)
		*fd = cno->epoll.fd;
	*cno_handle = cno->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno_handle)
{
	return create(ia_handle, agent, NULL, cno_handle);
}

DAT_RETURN cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle)
{
	return fd ? create(ia_handle, DAT_OS_WAIT_PROXY_AGENT_NULL, fd, cno_handle) : bad_argument(2);
}

DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE cno_handle, DAT_OS_WAIT_PROXY_AGENT agent)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cno_handle, OBJECT_CNO);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_CNO);
	return cno_set_agent(cno_of(cno_handle), agent) ? DAT_SUCCESS : out_of_memory();
}

DAT_RETURN cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cno_handle, OBJECT_CNO);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_CNO);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct cno *cno = cno_of(cno_handle);

	*param = (DAT_CNO_PARAM){ .ia_handle = ia_consumer_handle(ia), .proxy_type = DAT_PROXY_TYPE_NONE };
	if (cno->agent.proxy_agent_func) {
		param->proxy_type = DAT_PROXY_TYPE_AGENT;
		param->proxy.agent = cno->agent;
	} else if (cno->descriptor_given) {
		param->proxy_type = DAT_PROXY_TYPE_FD;
		param->proxy.fd = cno->epoll.fd;
	}
	return DAT_SUCCESS;
}

DAT_RETURN cno_free(DAT_CNO_HANDLE cno_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cno_handle, OBJECT_CNO);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_CNO);

	struct cno *cno = cno_of(cno_handle);

	if (cno->evd_count)
		return bad_state(DAT_INVALID_STATE_CNO_IN_USE);
	cno_destroy(&cno->object);
	return DAT_SUCCESS;
}
