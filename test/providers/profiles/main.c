/* The conformance suite under the profile that the variable PROFILE names, which the suite's children inherit. */
#include <stdio.h>
#include <stdlib.h>

#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

static unsigned lacking_features(const struct profile *profile)
{
	const bool has_all_windows = profile->makes_windows && (profile->window_flags & IBV_DEVICE_MEM_WINDOW_TYPE_2B);

	return (profile->has_datagrams ? 0U : FEATURE_DATAGRAMS) | (profile->has_atomics ? 0U : FEATURE_ATOMICS) |
	       (has_all_windows ? 0U : FEATURE_WINDOWS) |
	       (profile->srq != NO_SRQ ? 0U : FEATURE_SHARED_RECEIVE_QUEUES) |
	       (profile->srq == GROWING_SRQ ? 0U : FEATURE_GROWING_SHARED_QUEUES);
}

int main(int argc, char **argv)
{
	const char *name = getenv("PROFILE");

	usual_profile = name ? profile_named(name) : NULL;
	if (!usual_profile) {
		fputs("set PROFILE to one of:", stderr);
		for (const struct profile *profile = profiles; profile->name; profile++)
			fprintf(stderr, " %s", profile->name);
		fputs("\n", stderr);
		return EXIT_FAILURE;
	}
	profile_quirks = (struct device_quirks){
		.lacks = lacking_features(usual_profile),
		.flushes_by_itself = usual_profile->flushes_by_itself,
		.sends_nothing_inline = usual_profile->ignores_inline,
		.limits_queue_size = usual_profile->send_queue_size != 0,
	};
	return run_suite(argc, argv);
}
