/* The registry's messages, chosen by DAT_DBG_TYPE and routed by DAT_DBG_DEST. */
#pragma once

/* The bits of DAT_DBG_TYPE. */
enum log_topic {
	TOPIC_ERROR = 0x01,
	TOPIC_GENERAL = 0x02,
	TOPIC_STATIC_REGISTRY = 0x04,
	TOPIC_DYNAMIC_REGISTRY = 0x08,
	TOPIC_PROVIDER_CALL = 0x10,
	TOPIC_CONSUMER_CALL = 0x20,
};

/* Writes one line. */
__attribute__((format(printf, 2, 3))) void registry_log(enum log_topic topic, const char *format, ...);

/* The number in an environment variable. Any other text is logged, and gives the usual value. */
unsigned long registry_setting(const char *variable, unsigned long usual);
