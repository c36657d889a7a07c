#include "tools/datinfo/attributes.h"

#include "dapl/provider/settings.h"

#include <stdlib.h>
#include <string.h>

/* Each goes by its name in the header. */
#define STRING(field) report_string(report, #field, attributes->field)
#define NUMBER(field) report_number(report, #field, (uint64_t)attributes->field)
#define FLAG(field) report_flag(report, #field, attributes->field)

static void report_if_known(struct report *report, const char *name, uint64_t number)
{
	if (number)
		report_number(report, name, number);
	else
		report_string(report, name, NULL);
}

void report_entry(struct report *report, const struct entry *entry)
{
	report_string(report, "name", entry->line.key.ia_name);
	report_if_known(report, "line", entry->line.line_number);
	report_string(report, "provider", entry_provider_name(entry));
	report_string(report, "library", entry->library_path);
	report_string(report, "parameters", *entry->line.parameters ? entry->line.parameters : NULL);
	report_string(report, "device", entry->device);
	report_if_known(report, "port", entry->port_number > 0 ? (uint64_t)entry->port_number : 0);
	report_string(report, "link", entry_link_name(entry));
	report_string(report, "state", entry_state_name(entry));
	report_string(report, "address", entry->address);
	report_string(report, "status", cause_name(entry->cause));
	report_string(report, "cause", entry->problem);
	report_string(report, "remedy", entry->remedy);
}

static void report_named(struct report *report, const DAT_NAMED_ATTR *named, DAT_COUNT count)
{
	for (DAT_COUNT i = 0; named && i < count; i++)
		if (named[i].name)
			report_string(report, named[i].name, named[i].value);
}

static void report_adapter(struct report *report, const DAT_IA_ATTR *attributes)
{
	STRING(adapter_name);
	STRING(vendor_name);
	NUMBER(hardware_version_major);
	NUMBER(hardware_version_minor);
	NUMBER(firmware_version_major);
	NUMBER(firmware_version_minor);
	NUMBER(max_eps);
	NUMBER(max_dto_per_ep);
	NUMBER(max_rdma_read_per_ep_in);
	NUMBER(max_rdma_read_per_ep_out);
	NUMBER(max_evds);
	NUMBER(max_evd_qlen);
	NUMBER(max_iov_segments_per_dto);
	NUMBER(max_lmrs);
	NUMBER(max_lmr_block_size);
	NUMBER(max_lmr_virtual_address);
	NUMBER(max_pzs);
	NUMBER(max_message_size);
	NUMBER(max_rdma_size);
	NUMBER(max_rmrs);
	NUMBER(max_rmr_target_address);
	NUMBER(max_srqs);
	NUMBER(max_ep_per_srq);
	NUMBER(max_recv_per_srq);
	NUMBER(max_iov_segments_per_rdma_read);
	NUMBER(max_iov_segments_per_rdma_write);
	NUMBER(max_rdma_read_in);
	NUMBER(max_rdma_read_out);
	FLAG(max_rdma_read_per_ep_in_guaranteed);
	FLAG(max_rdma_read_per_ep_out_guaranteed);
	FLAG(zb_supported);
	NUMBER(extension_supported);
	NUMBER(extension_version);
	report_named(report, attributes->transport_attr, attributes->num_transport_attr);
	report_named(report, attributes->vendor_attr, attributes->num_vendor_attr);
}

/* A row of digits for each stream. */
static void report_merging(struct report *report, const DAT_PROVIDER_ATTR *attributes)
{
	char rows[] = "000000 000000 000000 000000 000000 000000";
	for (size_t row = 0; row < 6; row++)
		for (size_t column = 0; column < 6; column++)
			if (attributes->evd_stream_merging_supported[row][column])
				rows[7 * row + column] = '1';
	report_string(report, "evd_stream_merging_supported", rows);
}

static void report_provider(struct report *report, const DAT_PROVIDER_ATTR *attributes)
{
	STRING(provider_name);
	NUMBER(provider_version_major);
	NUMBER(provider_version_minor);
	NUMBER(dapl_version_major);
	NUMBER(dapl_version_minor);
	NUMBER(lmr_mem_types_supported);
	NUMBER(iov_ownership_on_return);
	NUMBER(dat_qos_supported);
	NUMBER(completion_flags_supported);
	FLAG(is_thread_safe);
	NUMBER(max_private_data_size);
	FLAG(supports_multipath);
	NUMBER(ep_creator);
	NUMBER(pz_support);
	NUMBER(optimal_buffer_alignment);
	FLAG(srq_supported);
	NUMBER(srq_watermarks_supported);
	FLAG(srq_ep_pz_difference_supported);
	NUMBER(srq_info_supported);
	NUMBER(ep_recv_info_supported);
	FLAG(lmr_sync_req);
	FLAG(dto_async_return_guaranteed);
	FLAG(rdma_write_for_rdma_read_req);
	FLAG(rdma_read_lmr_rmr_context_exposure);
	NUMBER(rmr_scope_supported);
	FLAG(is_signal_safe);
	FLAG(ha_supported);
	NUMBER(ha_loadbalancing);
	report_merging(report, attributes);
	report_named(report, attributes->provider_specific_attr, attributes->num_provider_specific_attr);
}

void report_attributes(struct report *report, const struct query *query)
{
	report_begin_group(report, "adapter_attributes");
	report_adapter(report, &query->adapter);
	report_end_group(report);
	report_begin_group(report, "provider_attributes");
	report_provider(report, &query->provider);
	report_end_group(report);
}

static void report_setting(struct report *report, enum setting setting, enum provider_kind provider)
{
	const char *given = setting_text(setting);
	char *value = NULL;
	if (setting_form(setting) != FORM_TEXT && (given || setting_has_fixed_default(setting, provider)))
		value = text(setting_form(setting) == FORM_MASK ? "%#x" : "%u", setting_read(setting));
	else if (given)
		value = text("%s", given);

	if (report->is_json) {
		report_begin_group(report, setting_name(setting));
		report_string(report, "value", value);
		report_flag(report, "is_set", given);
		report_string(report, "meaning", setting_help(setting));
		report_end_group(report);
	} else {
		char *row =
			text("%-10s %-7s  %s", value ? value : "-", given ? "set" : "default", setting_help(setting));
		report_string(report, setting_name(setting), row);
		free(row);
	}
	free(value);
}

void report_settings(struct report *report, enum provider provider)
{
	static const enum provider_kind kinds[] = {
		[PROVIDER_CMA] = KIND_CMA,
		[PROVIDER_SCM] = KIND_SCM,
		[PROVIDER_UCM] = KIND_UCM,
		[PROVIDER_SOFT] = KIND_SOFT,
	};
	report_begin_group(report, "settings");
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (setting_is_read_by(setting, kinds[provider]))
			report_setting(report, setting, kinds[provider]);
	report_end_group(report);
}
