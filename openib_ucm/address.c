/*
 * Some programs pass on only the first 16 bytes of an address, and others only bytes 2-7 and 24-27, refusing a LID
 * of 0. A RoCE port has no LID, and its GID survives neither cut. So an IPv4 GID is written twice in its short form:
 *
 *     0 family   2 ff ff   4 QP number   8 "DAPL"   12 IPv4   16 zeros   24 IPv4
 */
#include "openib_ucm/address.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "openib_common/verbs/gids.h"

enum {
	AT_MARK = 8,
	AT_FIRST_IPV4 = 12,
	SHORT_SIZE = 16,
	AT_SECOND_IPV4 = 24,
	STAND_IN_LID = 0xffff,
};

static const uint8_t mark[4] = { 'D', 'A', 'P', 'L' };

union address ucm_address_encode(const struct ib_address *service, bool ethernet)
{
	const bool is_short = ethernet && gid_kind(&service->gid) == GID_IPV4;
	const struct in_addr ipv4 = gid_ipv4(&service->gid);
	struct ib_address fields = { .qp_number = service->qp_number, .qp_type = IBV_QPT_UD };
	uint8_t bytes[IB_ADDRESS_SIZE] = { 0 };
	union address address;

	fields.lid = is_short ? STAND_IN_LID : service->lid;
	if (!is_short)
		fields.gid = service->gid;
	ib_address_encode(&fields, bytes);
	if (is_short) {
		memcpy(bytes + AT_MARK, mark, sizeof(mark));
		memcpy(bytes + AT_FIRST_IPV4, &ipv4, sizeof(ipv4));
		memcpy(bytes + AT_SECOND_IPV4, &ipv4, sizeof(ipv4));
	}
	_Static_assert(sizeof(address) == sizeof(bytes), "a fabric address overlays a sockaddr_in6");
	memcpy(&address, bytes, sizeof(address));
	address.any.sa_family = AF_INET6;
	return address;
}

DAT_RETURN ucm_address_decode(const DAT_SOCK_ADDR *address, bool ethernet, struct ib_address *service)
{
	const bool is_marked = ethernet && memcmp((const uint8_t *)address + AT_MARK, mark, sizeof(mark)) == 0;
	uint8_t bytes[IB_ADDRESS_SIZE] = { 0 };

	/* DAPL 2.1.10 never looked at the family, so only the one that is surely a mistake is refused. */
	if (address->sa_family == AF_INET)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	memcpy(bytes, address, is_marked ? SHORT_SIZE : IB_ADDRESS_SIZE);
	*service = ib_address_decode(bytes);
	/* On InfiniBand the LID is enough. An address whose end has been cut off has no true GID. */
	if (!ethernet && service->qp_type != IBV_QPT_UD)
		memset(&service->gid, 0, sizeof(service->gid));
	service->qp_type = IBV_QPT_UD;
	if (ethernet && (is_marked || gid_is_zero(&service->gid))) {
		struct in_addr ipv4;

		memcpy(&ipv4, bytes + (is_marked ? AT_FIRST_IPV4 : AT_SECOND_IPV4), sizeof(ipv4));
		/* A whole address of the other form has only its QP type there. */
		if (ntohl(ipv4.s_addr) <= UINT8_MAX)
			return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
		service->gid = gid_of_ipv4(ipv4);
	}
	if (ethernet)
		service->lid = 0;
	if (!service->qp_number || (!ethernet && !lid_is_unicast(service->lid)))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	return DAT_SUCCESS;
}

void ucm_address_describe(const union address *address, char *text, size_t size)
{
	struct ib_address service = ib_address_decode((const uint8_t *)address);
	char gid[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET) { /* it is still being looked up */
		inet_ntop(AF_INET, &address->v4.sin_addr, text, (socklen_t)size);
		return;
	}
	if (lid_is_unicast(service.lid)) {
		snprintf(text, size, "QP %u at LID %u", service.qp_number, service.lid);
		return;
	}
	ucm_address_decode(&address->any, true, &service);
	snprintf(text, size, "QP %u at GID %s", service.qp_number,
		 inet_ntop(AF_INET6, service.gid.raw, gid, sizeof(gid)));
}
