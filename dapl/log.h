/* Diagnostics. The bits are those of DAPL_DBG_TYPE and DAPL_DBG_DEST. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum log_topic {
	/* These two are on by default, and only for what a return code cannot tell. */
	LOG_ERRORS = 0x1,
	LOG_WARNINGS = 0x2,
	LOG_USUAL_TOPICS = LOG_ERRORS | LOG_WARNINGS,

	LOG_CONNECTIONS = 0x8,
	LOG_DEVICE = 0x20,
	LOG_FAILED_OPERATIONS = 0x80,
};

enum log_place {
	LOG_TO_STDERR = 0x1,
	LOG_TO_SYSLOG = 0x2,
};

void log_configure(uint32_t topics, uint32_t places);
/* Writes one line. It leaves errno alone, and %m works. */
__attribute__((format(printf, 2, 3))) void log_message(enum log_topic topic, const char *format, ...);
/* The same, the first time that the process passes this place. */
#define log_once(...)                                                                                                  \
	do {                                                                                                           \
		static atomic_flag was_logged = ATOMIC_FLAG_INIT;                                                      \
		if (!atomic_flag_test_and_set(&was_logged))                                                            \
			log_message(__VA_ARGS__);                                                                      \
	} while (0)

/* Items for one message, parted by commas, and cut off if there are too many. All zero is empty. */
struct listing {
	char text[768];
};

__attribute__((format(printf, 2, 3))) void listing_add(struct listing *listing, const char *format, ...);
