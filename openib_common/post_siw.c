/* Soft-iWARP's post, with what keeps that driver's faults from the consumer. No trial could show them safely. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "openib_common/qp.h"

static bool is_empty(const struct ibv_send_wr *wr)
{
	for (int i = 0; i < wr->num_sge; i++)
		if (wr->sg_list[i].length)
			return false;
	return true;
}

/* It sends in our thread, and raises SIGPIPE there if the peer has closed. */
static int post_without_signal(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	sigset_t broken_pipe;
	sigset_t former;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &former);

	const int result = ibv_post_send(qp, wr, refused);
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
	if (wr->opcode == IBV_WR_RDMA_READ && is_empty(wr)) {
		wr->opcode = IBV_WR_RDMA_WRITE;
		wr->num_sge = 0;
	}
	/* It would complete ahead of an earlier read, which the core would then take for finished. */
	if (wr->opcode != IBV_WR_RDMA_READ)
		wr->send_flags |= IBV_SEND_FENCE;

	const int error = post_without_signal(qp, wr, refused);

	/* Only the doorbell has failed then. The request is in the queue, and is flushed with the rest. */
	return error == ENOTCONN ? 0 : error;
}
