#include "dapl/provider/path_options.h"

#include <dat2/dat_ib_extensions.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "dapl/util/log.h"

enum {
	MOST_ATTRIBUTES = 64,
	TEXT_SIZE = 32,
	LAST_FLOW_LABEL = (1 << 20) - 1,
};

/* DAPL 2.1.10 never read the list, so its programs may leave any pointer there. A copy by the kernel fails safely. */
static ssize_t copy_if_readable(void *to, const void *from, size_t size)
{
	return process_vm_readv(getpid(), &(struct iovec){ to, size }, 1, &(struct iovec){ (void *)from, size }, 1, 0);
}

struct text {
	char bytes[TEXT_SIZE];
};

/* Empty if it cannot be read. */
static struct text text_at(const char *address)
{
	struct text text = { "" };

	copy_if_readable(text.bytes, address, sizeof(text.bytes) - 1);
	return text;
}

static bool read_number(const char *name, const char *address, unsigned long most, unsigned long *number)
{
	const struct text value = text_at(address);
	char *end;

	*number = strtoul(value.bytes, &end, 0);
	if (end != value.bytes && !*end && *number <= most)
		return true;
	log_message(LOG_ERRORS, "%s is \"%s\", not a number from 0 to %lu", name, value.bytes, most);
	return false;
}

bool path_options_read(struct path_options *options, const DAT_EP_ATTR *attr)
{
	const DAT_COUNT count = attr->ep_transport_specific_count;
	DAT_NAMED_ATTR named;
	unsigned long number;

	for (DAT_COUNT i = 0; attr->ep_transport_specific && i < count && count <= MOST_ATTRIBUTES; i++) {
		if (copy_if_readable(&named, &attr->ep_transport_specific[i], sizeof(named)) != sizeof(named))
			break;

		const struct text name = text_at(named.name);

		if (strcmp(name.bytes, DAT_IB_ATTR_TRAFFIC_CLASS) == 0) {
			if (!read_number(name.bytes, named.value, UINT8_MAX, &number))
				return false;
			options->has_traffic_class = true;
			options->traffic_class = (uint8_t)number;
		} else if (strcmp(name.bytes, DAT_IB_ATTR_FLOW_LABEL) == 0) {
			if (!read_number(name.bytes, named.value, LAST_FLOW_LABEL, &number))
				return false;
			options->flow_label = (uint32_t)number;
		}
	}
	return true;
}
