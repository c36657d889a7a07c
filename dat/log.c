#include "dat/log.h"

#include "dat/locks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

/* The bits of DAT_DBG_DEST. */
enum log_destination {
	TO_STDERR = 0x1,
	TO_SYSLOG = 0x2,
};

enum {
	MAX_MESSAGE_SIZE = 2048
};

static unsigned long topics;
static unsigned long destinations;

static unsigned long mask_from_environment(const char *variable, unsigned long fallback)
{
	const char *text = secure_getenv(variable);
	return text && *text ? strtoul(text, NULL, 0) : fallback;
}

static void read_settings(void)
{
	topics = mask_from_environment("DAT_DBG_TYPE", TOPIC_ERROR);
	destinations = mask_from_environment("DAT_DBG_DEST", TO_STDERR);
}

void registry_log(enum log_topic topic, const char *format, ...)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, read_settings);
	if (!(topics & topic))
		return;

	NO_CANCELLATION;
	char message[MAX_MESSAGE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	if (destinations & TO_STDERR)
		fprintf(stderr, "libdat2: %s\n", message);
	if (destinations & TO_SYSLOG)
		syslog(topic == TOPIC_ERROR ? LOG_ERR : LOG_DEBUG, "libdat2: %s", message);
}
