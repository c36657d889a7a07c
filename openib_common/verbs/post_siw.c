/* Soft-iWARP's post, with what keeps that driver's faults from the consumer. No trial could show them safely. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "openib_common/verbs/qp.h"
#include "openib_common/verbs/siw_order.h"

/* A suppressed request of this size goes to TCP by reference, and later changes to its buffer would be sent. */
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

/* It sends in our thread, and raises SIGPIPE there if the peer has closed. */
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
		/* libc's is a cancellation point. */
		syscall(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){ 0 }, (size_t)NSIG / 8);
		pthread_sigmask(SIG_SETMASK, &former, NULL);
	}
	return error;
}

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

	/* ENOTCONN means that only the doorbell has failed. The request is in the queue, and is flushed with the rest.
	 */
	if (!error || error == ENOTCONN)
		return 0;
	if (completes)
		siw_requests_drop_newest(requests);
	return error;
}
