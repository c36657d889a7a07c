/* Posts on iWARP devices. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "openib_common/verbs/qp.h"
#include "openib_common/verbs/siw_order.h"

/*
 * On iWARP the kernel stops a QP at the peer's close, before the core hears of it, and cxgb4 then refuses posts as
 * invalid. Such a post counts as made: the core flushes it with the rest when the connection ends.
 */
static COLD int unless_stopped(struct ibv_qp *verbs, int error)
{
	const struct qp *qp = verbs->qp_context;
	const int cause = errno;
	struct ibv_qp_init_attr creation;
	struct ibv_qp_attr attr;

	/* After an orderly close the QP is back in a state before RTS. */
	if (ibv_query_qp(verbs, &attr, IBV_QP_STATE, &creation) == 0 &&
	    (attr.qp_state > IBV_QPS_RTS || (attr.qp_state < IBV_QPS_RTS && qp->is_established)))
		return 0;
	errno = cause;
	return error;
}

int post_request_on_iwarp(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	const int error = ibv_post_send(qp, wr, refused);

	return likely(!error) ? 0 : unless_stopped(qp, error);
}

int post_receive_on_iwarp(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	const int error = ibv_post_recv(qp, wr, refused);

	return likely(!error) ? 0 : unless_stopped(qp, error);
}

/* Soft-iWARP gives a suppressed request of this size to TCP by reference, so later changes to it would be sent. */
enum {
	ZERO_COPY_SIZE = 4096
};

static uint64_t length_of(const struct ibv_send_wr *wr)
{
	uint64_t length = 0;

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

/* Soft-iWARP sends in our thread, and raises SIGPIPE there if the peer has closed. */
static int post_without_signal(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	sigset_t broken_pipe;
	sigset_t former;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &former);

	const int result = post_request_on_iwarp(qp, wr, refused);
	const int error = result == -1 ? errno : abs(result); /* before the next call overwrites it */

	if (!sigismember(&former, SIGPIPE)) {
		/* libc's sigtimedwait is a cancellation point. */
		syscall(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){ 0 }, (size_t)NSIG / 8);
		pthread_sigmask(SIG_SETMASK, &former, NULL);
	}
	return error;
}

/* Keeps Soft-iWARP's faults from the consumer. No trial could show them safely, so the driver's name decides. */
int post_on_siw(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	/* A busy target answers an empty read with the bytes of its last request. */
	if (wr->opcode == IBV_WR_RDMA_READ && !length_of(wr)) {
		wr->opcode = IBV_WR_RDMA_WRITE;
		wr->num_sge = 0;
	}

	struct siw_requests *requests = ((struct qp *)qp->qp_context)->siw_requests;
	const bool is_suppressed = !(wr->send_flags & IBV_SEND_SIGNALED);
	const bool completes = !is_suppressed || wr->opcode == IBV_WR_RDMA_READ || length_of(wr) >= ZERO_COPY_SIZE;

	if (completes && !siw_requests_add(requests, wr->wr_id, is_suppressed))
		return ENOMEM;
	wr->send_flags |= completes ? IBV_SEND_SIGNALED : 0;

	const int error = post_without_signal(qp, wr, refused);

	/* With ENOTCONN only the doorbell has failed: the request is queued, and is flushed with the rest. */
	if (!error || error == ENOTCONN)
		return 0;
	if (completes)
		siw_requests_drop_newest(requests);
	return error;
}
