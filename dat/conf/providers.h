/* The providers that come with Dapple. */
#pragma once

enum provider {
	PROVIDER_OTHER,
	PROVIDER_CMA,
	PROVIDER_SCM,
	PROVIDER_UCM,
	PROVIDER_SOFT,
	PROVIDER_COUNT,
};

struct known_provider {
	const char *name;
	const char *library;
	/* Added to parameters of one word, since DAPL 2.1.10's build of the provider ignores an entry with no port. */
	const char *port_suffix;
};

extern const struct known_provider known_providers[PROVIDER_COUNT];

/* It goes by the file's name up to the first dot, in whatever folder. */
enum provider provider_of_library(const char *path);
