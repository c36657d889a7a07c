#include "dapl/util/thread.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/util/cause.h"
#include "dapl/util/clock.h"
#include "dapl/util/log.h"

/* Without /proc, nothing shows that there is no filter. A kernel without seccomp has no Seccomp line. */
bool thread_may_be_filtered(void)
{
	static const char label[] = "Seccomp:";
	FILE *status = fopen("/proc/thread-self/status", "re");
	bool is_filtered = false;
	char line[128];

	if (!status)
		return true;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, label, strlen(label)) == 0)
			is_filtered = strtol(line + strlen(label), NULL, 10) != 0;
	fclose(status);
	return is_filtered;
}

void thread_ask_for_short_slice(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { 0 };

	if (thread_may_be_filtered() || syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) != 0 ||
	    attr.policy != SCHED_OTHER)
		return;
	attr.runtime = 100 * MICROSECOND;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

/*
 * A thread that inherits a real-time priority and one processor never runs while its creator spins. So it gets the
 * next priority. Where that is refused, it becomes an ordinary thread that may run on any processor.
 */
static void outrank_realtime_creator(pthread_t thread)
{
	const int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
	struct sched_param param;
	cpu_set_t all;

	if (policy != SCHED_FIFO && policy != SCHED_RR)
		return;
	if (thread_may_be_filtered()) {
		log_once(LOG_WARNINGS,
			 "under a seccomp filter the library's threads keep this thread's real-time priority, "
			 "and stall while it spins (open the adapter in a thread of higher priority)");
		return;
	}
	sched_getparam(0, &param);
	param.sched_priority++;
	if (pthread_setschedparam(thread, policy, &param) == 0)
		return;
	memset(&all, 0xff, sizeof(all)); /* the kernel still keeps the thread within its cpuset */
	pthread_setschedparam(thread, SCHED_OTHER, &(struct sched_param){ 0 });
	pthread_setaffinity_np(thread, sizeof(all), &all);
}

bool thread_start(pthread_t *thread, void *(*body)(void *argument), void *argument)
{
	sigset_t all;
	sigset_t former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	const int error = pthread_create(thread, NULL, body, argument);
	pthread_sigmask(SIG_SETMASK, &former, NULL);

	if (error)
		explain_no_thread(error);
	else
		outrank_realtime_creator(*thread);
	return !error;
}
