#include "dapl/util/sleep.h"

#include <errno.h>
#include <pthread.h>
#include <sys/param.h>

enum {
	MAX_WASTED_SPINS = 6
};

uint64_t deadline_after(DAT_TIMEOUT timeout)
{
	return timeout == DAT_TIMEOUT_INFINITE ? NEVER : clock_now() + timeout * MICROSECOND;
}

static bool poll_until(uint64_t deadline, struct pollfd fds[2])
{
	const uint64_t now = deadline == NEVER ? 0 : clock_now();
	const struct timespec left = clock_timespec(deadline > now ? deadline - now : 0);

	return ppoll(fds, 2, deadline == NEVER ? NULL : &left, NULL) >= 0 || errno != EINTR;
}

bool sleep_until(uint64_t deadline, struct pollfd fds[2], void (*abandon)(void *object), void *object)
{
	bool undisturbed;

	pthread_cleanup_push(abandon, object);
	undisturbed = poll_until(deadline, fds);
	pthread_cleanup_pop(false);
	return undisturbed;
}

bool spin_is_due(struct spin_history *history)
{
	if (!history->waits_to_next_spin)
		return true;
	history->waits_to_next_spin--;
	return false;
}

void spin_note_result(struct spin_history *history, bool has_found)
{
	history->wasted_spins = has_found ? 0 : MIN(history->wasted_spins + 1, (uint32_t)MAX_WASTED_SPINS);
	history->waits_to_next_spin = (1U << history->wasted_spins) - 1;
}
