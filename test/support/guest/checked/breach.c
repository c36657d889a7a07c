#include "test/support/guest/checked/breach.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "test/support/cleanup.h"
#include "test/support/process.h"

static const char *const descriptions[] = {
	[FULL_QUEUE] = "a post to a full queue",
	[TOO_MANY_SEGMENTS] = "more segments than the queue was made for",
	[TOO_MANY_TO_READ] = "more segments than a read may have",
	[TOO_MUCH_INLINE] = "more inline data than the queue was made for",
	[POST_TOO_EARLY] = "a post before the queue pair is ready for it",
	[EMPTY_RECEIVE_SEGMENT] = "a receive's segment of length 0, which means 2 GiB",
	[NO_SEGMENT] = "no segment where the driver needs one",
	[FENCED_READ] = "a fenced read, which breaks the queue pair",
	[READ_WITHOUT_REMOTE_WRITE] = "a read into a region that lacks remote write",
	[MISSING_OPERATION] = "an operation that the adapter lacks",
	[UNBIND_WITHOUT_REGION] = "an unbind that names no region",
	[TOO_MANY_READS] = "a read depth above the adapter's",
	[IGNORED_TRANSITION] = "a change of state that succeeds and does nothing",
	[CQ_OVERRUN] = "a CQ has overrun",
	[UNSAFE_RESIZE] = "a resize, whose failure would free the live CQ",
};

static _Atomic enum breach last_breach;
static atomic_bool is_expected;
static bool is_watched;
static int log_descriptor;

/* A test may be capturing the standard streams. */
__attribute__((constructor)) static void keep_log(void)
{
	log_descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100);
}

void report_breach(const struct profile *profile, enum breach breach)
{
	if (atomic_exchange(&last_breach, breach) != breach && !is_expected)
		dprintf(log_descriptor, "FAIL on %s: %s\n", profile->name, descriptions[breach]);
}

void expect_breach(void)
{
	is_expected = last_breach == NO_BREACH;
}

enum breach take_breach(void)
{
	is_expected = false;
	return atomic_exchange(&last_breach, NO_BREACH);
}

static bool had_no_breach(void *unused)
{
	(void)unused;
	is_watched = false;
	return take_breach() == NO_BREACH;
}

void watch_for_breaches(void)
{
	if (thread_id() != getpid() || is_watched)
		return;
	is_watched = true;
	defer(RELEASE_MEMORY, had_no_breach, NULL);
}
