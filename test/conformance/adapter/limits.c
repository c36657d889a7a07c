/* Each limit that an adapter advertises is reached, where memory and time allow, and one more is refused. */
#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

#include <stdio.h>

/* The refusal's message names the attribute, the value that was asked for, and the limit. */
static void assert_explained(const char *text, const char *attribute, DAT_COUNT limit)
{
	char asked[16], allowed[16];

	snprintf(asked, sizeof(asked), "%d", limit + 1);
	snprintf(allowed, sizeof(allowed), "%d", limit);
	if (!strstr(text, attribute) || !strstr(text, asked) || !strstr(text, allowed))
		fail_at(HERE, "\"%s\" lacks %s, %s or %s", text, attribute, asked, allowed);
}

#define assert_refusal_explained(call, attribute, limit)                                                               \
	do {                                                                                                           \
		struct capture *capture = begin_capture();                                                             \
		const DAT_RETURN status = call;                                                                        \
		assert_explained(end_capture(capture), attribute, limit);                                              \
		assert_true(status &DAT_CLASS_ERROR);                                                                  \
	} while (0)

/* In a process of its own, since a message may be printed only once. */
CHILD_ROLE(ask_for_too_much)
{
	const struct side *side = open_side();
	const DAT_IA_ATTR *ia = &side->attributes->ia;
	DAT_EP_ATTR deep = attributes_for(side, 4), wide = attributes_for(side, 4);
	DAT_SRQ_ATTR pool = { .max_recv_dtos = ia->max_recv_per_srq + 1, .max_recv_iov = 1 };
	DAT_HANDLE handle;

	deep.max_recv_dtos = ia->max_dto_per_ep + 1;
	wide.max_request_iov = ia->max_iov_segments_per_dto + 1;
	assert_refusal_explained(try_create_ep(side, &deep, &handle), "max_recv_dtos", ia->max_dto_per_ep);
	assert_refusal_explained(try_create_ep(side, &wide, &handle), "max_request_iov", ia->max_iov_segments_per_dto);
	assert_refusal_explained(dat_evd_create(side->ia, ia->max_evd_qlen + 1, NULL, DAT_EVD_DTO_FLAG, &handle),
				 "qlen", ia->max_evd_qlen);
	if (side->attributes->provider.srq_supported)
		assert_refusal_explained(dat_srq_create(side->ia, side->pz, &pool, &handle), "max_recv_dtos",
					 ia->max_recv_per_srq);
}

TEST(asking_for_too_much_names_the_attribute_the_value_and_the_limit)
{
	expect_clean_exit(spawn_role("ask_for_too_much"));
}

enum {
	/* More objects or entries than these would take too long on an emulated adapter, or too much memory. */
	MOST_OBJECTS_ON_A_DEVICE = 1 << 10,
#ifdef __SANITIZE_THREAD__
	MOST_OBJECTS_IN_SOFTWARE = 1 << 16,
	MOST_ENTRIES = 1 << 16,
#else
	MOST_OBJECTS_IN_SOFTWARE = 1 << 20,
	MOST_ENTRIES = 1 << 22,
#endif
};

static void need_testable_limit(const struct side *side, DAT_COUNT limit)
{
#ifdef __SANITIZE_THREAD__
	if (limit > MOST_ENTRIES)
		skip_if_sanitized("so long a queue takes too much memory");
#endif
	need_feature(side, FEATURE_TESTABLE_QUEUE_LIMITS, limit <= MOST_ENTRIES);
}

SIDE_TEST(an_evd_may_have_the_advertised_length_and_no_more)
{
	const DAT_COUNT limit = side->attributes->ia.max_evd_qlen;
	DAT_EVD_HANDLE evd;

	need_testable_limit(side, limit);
	assert_error(dat_evd_create(side->ia, limit + 1, NULL, DAT_EVD_DTO_FLAG, &evd), DAT_INSUFFICIENT_RESOURCES,
		     DAT_RESOURCE_TEVD);
	assert_int_not_equal(dat_evd_resize(side->recv_evd, limit + 1), DAT_SUCCESS);
	assert_int_equal(query_evd(create_evd(side, limit, DAT_EVD_DTO_FLAG)).evd_qlen, limit);
}

SIDE_TEST(a_shared_queue_may_have_the_advertised_depth_and_no_more)
{
	const DAT_COUNT limit = side->attributes->ia.max_recv_per_srq;
	DAT_SRQ_HANDLE srq = create_srq(side, 1);
	DAT_SRQ_ATTR attributes = { .max_recv_dtos = limit + 1, .max_recv_iov = 1 };

	need_testable_limit(side, limit);
	assert_bad_argument(dat_srq_resize(srq, limit + 1), 2);
	assert_bad_argument(dat_srq_create(side->ia, side->pz, &attributes, &srq), 3);
	attributes.max_recv_dtos = limit;
	assert_ok(dat_srq_create(side->ia, side->pz, &attributes, &srq));
	for (DAT_COUNT n = 0; n < limit; n++)
		assert_ok(dat_srq_post_recv(srq, 0, NULL, cookie_of(0)));
	assert_error_type(dat_srq_post_recv(srq, 0, NULL, cookie_of(0)), DAT_INSUFFICIENT_RESOURCES);
}

static DAT_RETURN make_zone(const struct side *side, DAT_HANDLE *handle)
{
	return dat_pz_create(side->ia, handle);
}

static DAT_RETURN make_region(const struct side *side, DAT_HANDLE *handle)
{
	return try_register(side->ia, side->pz, side->buffer.bytes, SLOT_SIZE, handle);
}

static DAT_RETURN make_window(const struct side *side, DAT_HANDLE *handle)
{
	return dat_rmr_create(side->pz, handle);
}

static DAT_RETURN make_evd(const struct side *side, DAT_HANDLE *handle)
{
	return dat_evd_create(side->ia, 1, NULL, DAT_EVD_SOFTWARE_FLAG, handle);
}

static DAT_RETURN make_endpoint(const struct side *side, DAT_HANDLE *handle)
{
	return dat_ep_create(side->ia, side->pz, NULL, NULL, NULL, NULL, handle);
}

static DAT_RETURN make_shared_queue(const struct side *side, DAT_HANDLE *handle)
{
	return dat_srq_create(side->ia, side->pz, &(DAT_SRQ_ATTR){ .max_recv_dtos = 1, .max_recv_iov = 1 }, handle);
}

struct kind {
	const char *name;
	DAT_COUNT limit;
	/* What an open side has already. */
	DAT_COUNT made;
	DAT_RETURN (*make)(const struct side *side, DAT_HANDLE *handle);
	DAT_RETURN (*free)(DAT_HANDLE handle);
};

/* A limit that is out of reach is followed as far as is practical. */
static void assert_limit_is_real(const struct kind *kind)
{
	const struct side *side = open_side();
	const DAT_COUNT most = provider_of(side)->uses_verbs ? MOST_OBJECTS_ON_A_DEVICE : MOST_OBJECTS_IN_SOFTWARE;
	const DAT_COUNT goal = kind->limit <= most ? kind->limit : most / 128;
	DAT_HANDLE last = DAT_HANDLE_NULL, extra;

	for (DAT_COUNT count = kind->made; count < goal; count++)
		if (kind->make(side, &last) != DAT_SUCCESS)
			fail_at(HERE, "%s is %d, but only %d could be made", kind->name, kind->limit, count);
	if (last && goal == kind->limit) {
		assert_error_type(kind->make(side, &extra), DAT_INSUFFICIENT_RESOURCES);
		assert_ok(kind->free(last));
		assert_ok(kind->make(side, &extra));
	}
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
}

SIDE_TEST(an_adapter_makes_the_advertised_number_of_each_object_and_no_more)
{
	const DAT_IA_ATTR *ia = &side->attributes->ia;
	const struct kind kinds[] = {
		{ "max_pzs", ia->max_pzs, 1, make_zone, dat_pz_free },
		{ "max_lmrs", ia->max_lmrs, 1, make_region, dat_lmr_free },
		{ "max_rmrs", ia->max_rmrs, 0, make_window, dat_rmr_free },
		{ "max_evds", ia->max_evds, 5, make_evd, dat_evd_free },
		{ "max_eps", ia->max_eps, 1, make_endpoint, dat_ep_free },
		{ "max_srqs", ia->max_srqs, 0, make_shared_queue, dat_srq_free },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		assert_limit_is_real(&kinds[i]);
}
