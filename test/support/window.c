#include "test/support/window.h"

#include "test/support/suite.h"

DAT_RMR_HANDLE create_window(const struct side *side, DAT_RMR_SCOPE scope)
{
	const DAT_RMR_SCOPE offered = side->attributes->provider.rmr_scope_supported;
	DAT_RMR_HANDLE rmr;

	need_feature(side, FEATURE_WINDOWS,
		     side->attributes->ia.max_rmrs > 0 && (offered == scope || offered == DAT_RMR_SCOPE_ANY));
	assert_ok((scope == DAT_RMR_SCOPE_EP ? dat_rmr_create_for_ep : dat_rmr_create)(side->pz, &rmr));
	return rmr;
}

DAT_RMR_PARAM query_window(DAT_RMR_HANDLE rmr)
{
	DAT_RMR_PARAM param;

	prefill(param);
	assert_ok(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
	return param;
}

DAT_RETURN try_bind(const struct side *side, DAT_RMR_HANDLE rmr, DAT_LMR_TRIPLET segment, DAT_MEM_PRIV_FLAGS rights,
		    DAT_RMR_CONTEXT *key)
{
	return dat_rmr_bind(rmr, side->buffer.lmr, &segment, rights, DAT_VA_TYPE_VA, side->ep, cookie_of(0), NO_FLAGS,
			    key);
}

void expect_bind(const struct side *side, DAT_RMR_HANDLE rmr, DAT_DTO_COMPLETION_STATUS status)
{
	const DAT_RMR_BIND_COMPLETION_EVENT_DATA data =
		expect_event(side->request_evd, DAT_RMR_BIND_COMPLETION_EVENT).event_data.rmr_completion_event_data;

	assert_ptr_equal(data.rmr_handle, rmr);
	assert_int_equal(data.user_cookie.as_64, 0);
	assert_int_equal(data.status, status);
}

const struct side *bind_to_slot(const struct side *side, DAT_RMR_HANDLE rmr, uint64_t n, DAT_MEM_PRIV_FLAGS rights)
{
	struct side *view = scratch(sizeof(*view));

	*view = *side;
	assert_ok(try_bind(side, rmr, local_slot(side, n), rights, &view->buffer.rmr_context));
	expect_bind(side, rmr, DAT_DTO_SUCCESS);
	return view;
}

void unbind(const struct side *side, DAT_RMR_HANDLE rmr)
{
	DAT_RMR_CONTEXT key;

	assert_ok(try_bind(side, rmr, local_segment(&side->buffer, 0, 0), DAT_MEM_PRIV_NONE_FLAG, &key));
	expect_bind(side, rmr, DAT_DTO_SUCCESS);
}
