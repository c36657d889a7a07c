/* The calls of folded keys, scalable endpoints and shared transmit contexts that carry more handles than their first.
 */
#include "trace.h"

#include <dat2/datx.h>

static DAT_RETURN fold_key(DAT_PZ_HANDLE pz, va_list arguments)
{
	const DATX_LAYOUT *exposed = va_arg(arguments, const DATX_LAYOUT *);
	DATX_KEY_HANDLE *key = va_arg(arguments, DATX_KEY_HANDLE *);
	DAT_RMR_TRIPLET *triplet = va_arg(arguments, DAT_RMR_TRIPLET *);

	return adopt(pz, key, datx_key_free, datx_key_fold(inner(pz), exposed, key, triplet));
}

static DAT_RETURN create_sep(DAT_EVD_HANDLE evd, va_list arguments)
{
	const DAT_COUNT count = va_arg(arguments, DAT_COUNT);
	const DAT_EP_HANDLE *lanes = va_arg(arguments, const DAT_EP_HANDLE *);
	DATX_SEP_HANDLE *sep = va_arg(arguments, DATX_SEP_HANDLE *);
	DAT_EP_HANDLE copy[DATX_MAX_LANES];

	/* The target refuses any other array without reading it. */
	if (lanes && count > 0 && count <= DATX_MAX_LANES) {
		for (DAT_COUNT i = 0; i < count; i++)
			copy[i] = inner(lanes[i]);
		lanes = copy;
	}
	return adopt(evd, sep, datx_sep_free, datx_sep_create(inner(evd), count, lanes, sep));
}

static DAT_RETURN listen_for_seps(DAT_IA_HANDLE ia, va_list arguments)
{
	const DAT_CONN_QUAL qualifier = va_arg(arguments, DAT_CONN_QUAL);
	DAT_EVD_HANDLE evd = va_arg(arguments, DAT_EVD_HANDLE);
	DAT_PSP_HANDLE *psp = va_arg(arguments, DAT_PSP_HANDLE *);

	return adopt(ia, psp, dat_psp_free, datx_sep_listen(inner(ia), qualifier, inner(evd), psp));
}

static DAT_RETURN accept_sep(DATX_SEP_HANDLE sep, va_list arguments)
{
	DAT_CR_HANDLE cr = va_arg(arguments, DAT_CR_HANDLE);
	const DAT_COUNT data_size = va_arg(arguments, DAT_COUNT);

	return datx_sep_accept(inner(sep), inner(cr), data_size, va_arg(arguments, const void *));
}

static DAT_RETURN create_stx(DAT_EVD_HANDLE evd, va_list arguments)
{
	const DAT_COUNT depth = va_arg(arguments, DAT_COUNT);
	DATX_STX_HANDLE *stx = va_arg(arguments, DATX_STX_HANDLE *);

	return adopt(evd, stx, datx_stx_free, datx_stx_create(inner(evd), depth, stx));
}

static DAT_RETURN create_stx_ep(DATX_STX_HANDLE stx, va_list arguments)
{
	DAT_PZ_HANDLE pz = inner(va_arg(arguments, DAT_PZ_HANDLE));
	DAT_EVD_HANDLE recv_evd = inner(va_arg(arguments, DAT_EVD_HANDLE));
	DAT_EVD_HANDLE connect_evd = inner(va_arg(arguments, DAT_EVD_HANDLE));
	DAT_SRQ_HANDLE srq = inner(va_arg(arguments, DAT_SRQ_HANDLE));
	const DAT_EP_ATTR *attr = va_arg(arguments, const DAT_EP_ATTR *);
	DAT_EP_HANDLE *ep = va_arg(arguments, DAT_EP_HANDLE *);

	return adopt(stx, ep, dat_ep_free, datx_stx_ep_create(inner(stx), pz, recv_evd, connect_evd, srq, attr, ep));
}

extension_call *find_datx_call(DAT_EXTENDED_OP operation)
{
	switch (operation) {
	case DATX_KEY_FOLD_OP:
		return fold_key;
	case DATX_SEP_CREATE_OP:
		return create_sep;
	case DATX_SEP_LISTEN_OP:
		return listen_for_seps;
	case DATX_SEP_ACCEPT_OP:
		return accept_sep;
	case DATX_STX_CREATE_OP:
		return create_stx;
	case DATX_STX_EP_CREATE_OP:
		return create_stx_ep;
	default:
		return find_tag_call(operation);
	}
}
