#include "test/support/name.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/random.h>

char *unique_name(void)
{
	char *name = scratch(DATX_MAX_NAME_LENGTH + 2);
	uint64_t number;

	require(getrandom(&number, sizeof(number), 0) == sizeof(number));
	snprintf(name, DATX_MAX_NAME_LENGTH, "test-%016" PRIx64, number);
	return name;
}

union host *host_from_text(const char *text)
{
	union host *host = scratch(sizeof(*host));
	const bool is_ipv6 = strchr(text, ':');

	host->any.sa_family = is_ipv6 ? AF_INET6 : AF_INET;
	require(inet_pton(host->any.sa_family, text, is_ipv6 ? (void *)&host->v6.sin6_addr : &host->v4.sin_addr) == 1);
	return host;
}

union host *host_of(const struct side *side)
{
	if (!provider_of(side)->has_address_per_adapter)
		return memcpy(scratch(sizeof(union host)), address_of(side), sizeof(union host));

	/* docs/wire.md has this form of a ucm address. */
	const char *address = (const char *)address_of(side);
	union host *host = host_from_text("0.0.0.0");

	if (memcmp(address + 8, "DAPL", 4) != 0) {
		require(!is_soft_roce(side));
		skip_on_this_provider("the adapter has no IP address");
	}
	memcpy(&host->v4.sin_addr, address + 12, sizeof(host->v4.sin_addr));
	return host;
}

struct resolution *prepare_resolution(const struct side *asker, const union host *host, const char *name,
				      DAT_TIMEOUT timeout)
{
	struct resolution *resolution = scratch(sizeof(*resolution));

	*resolution = (struct resolution){ .ia = asker->ia, .host = host, .name = name, .timeout = timeout };
	prefill(resolution->address);
	prefill(resolution->qualifier);
	return resolution;
}

DAT_RETURN try_resolve(void *resolution)
{
	struct resolution *asked = resolution;

	return datx_name_resolve(asked->ia, &asked->host->any, asked->name, asked->timeout, &asked->address,
				 &asked->qualifier);
}

void assert_leads_to(const struct resolution *resolution, const struct side *server)
{
	assert_memory_equal(&resolution->address, address_of(server), sizeof(resolution->address));
	assert_int_equal(resolution->qualifier, server->qualifier);
}

struct resolution *assert_resolves(const struct side *asker, const char *name, const struct side *server)
{
	struct resolution *resolution = prepare_resolution(asker, host_of(server), name, TEST_TIMEOUT);

	assert_ok(try_resolve(resolution));
	assert_leads_to(resolution, server);
	return resolution;
}

void assert_unknown(const struct side *asker, const char *name, const struct side *server)
{
	struct resolution *resolution = prepare_resolution(asker, host_of(server), name, QUIET_TIME);

	assert_error_type(try_resolve(resolution), DAT_TIMEOUT_EXPIRED);
	assert_untouched(resolution->address);
	assert_untouched(resolution->qualifier);
}
