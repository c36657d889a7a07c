#include "tools/datinfo/provider_log.h"

#include "dapl/util/log.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a provider's own thread logs is not about our call. */
static _Thread_local struct provider_log *current;

static bool is_debugging(void)
{
	return getenv("DAT_DBG_TYPE") || getenv("DAPL_DBG_TYPE");
}

bool dapl_log_hook(enum log_topic topic, const char *line)
{
	if (!current || (topic != LOG_ERRORS && topic != LOG_DEVICE))
		return false;
	if (!current->is_error) {
		snprintf(current->cause, sizeof(current->cause), "%s", line);
		current->is_error = topic == LOG_ERRORS;
	}
	return topic == LOG_ERRORS && !is_debugging();
}

void provider_log_begin(struct provider_log *log)
{
	fflush(stdout);
	*log = (struct provider_log){ .saved_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) };
	const int sink = is_debugging() ? dup(STDERR_FILENO) : open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (log->saved_stdout < 0 || sink < 0 || dup2(sink, STDOUT_FILENO) < 0)
		err(EXIT_FAILURE, "cannot set standard output aside");
	close(sink);
	current = log;
}

void provider_log_end(const struct provider_log *log)
{
	current = NULL;
	fflush(stdout);
	dup2(log->saved_stdout, STDOUT_FILENO);
	close(log->saved_stdout);
}
