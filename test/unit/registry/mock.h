/*
 * A provider library that only opens and closes. An entry's parameters can change it:
 *   idle            adds no provider
 *   sticky          does not remove its provider
 *   plain           has no extensions
 *   related, apart  say so of any other adapter
 */
#pragma once

#include <dat2/dat_registry.h>
#include <stdatomic.h>

/* An extension that stores its handle in the DAT_HANDLE * that it is given. */
enum {
	MOCK_ECHO_OP = 77
};

/* A vendor's own open, which takes an int and then a DAT_HANDLE *, and its close. */
enum {
	MOCK_OPEN_OP = DAT_OPEN_EXTENSION_BASE + 5,
	MOCK_CLOSE_OP = DAT_CLOSE_EXTENSION_BASE + 5,
};

struct mock {
	/* What it is to do. A status is that of queries too. */
	DAT_RETURN open_status;
	DAT_RETURN close_status;
	void (*_Atomic during_init)(void);
	void (*_Atomic during_open)(void);
	void (*during_plugin_load)(void);
	void (*during_close)(DAT_IA_HANDLE adapter);

	/* What it did. */
	atomic_int inits, finis, opens, closes;
	atomic_int overlaps; /* Of calls that must not overlap. */
	atomic_int serial_calls_running;
	char parameters[64];	       /* Of the last init. */
	_Atomic DAT_IA_HANDLE adapter; /* The last one opened. */
	DAT_COUNT async_evd_length;
	DAT_EVD_HANDLE given_async_evd;
	_Atomic DAT_CLOSE_FLAGS close_flags;
};

/* The program defines it, as the library comes and goes. */
extern struct mock mock;
