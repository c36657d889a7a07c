/* DAT 1.2's adapters: the entries of version 2.0, shown as 1.2. Programs include <dat/udat.h>. */
#ifndef DAT12_ADAPTER_H
#define DAT12_ADAPTER_H

#include <dat/dat12_keys.h>

typedef struct dat12_ia_attr {
	char adapter_name[DAT_NAME_MAX_LENGTH];
	char vendor_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 hardware_version_major;
	DAT_UINT32 hardware_version_minor;
	DAT_UINT32 firmware_version_major;
	DAT_UINT32 firmware_version_minor;
	DAT_IA_ADDRESS_PTR ia_address_ptr;
	DAT_COUNT max_eps;
	DAT_COUNT max_dto_per_ep;
	DAT_COUNT max_rdma_read_per_ep_in;
	DAT_COUNT max_rdma_read_per_ep_out;
	DAT_COUNT max_evds;
	DAT_COUNT max_evd_qlen;
	DAT_COUNT max_iov_segments_per_dto;
	DAT_COUNT max_lmrs;
	DAT_VLEN max_lmr_block_size;
	DAT_VADDR max_lmr_virtual_address;
	DAT_COUNT max_pzs;
	DAT_VLEN max_message_size;
	DAT_VLEN max_rdma_size;
	DAT_COUNT max_rmrs;
	DAT_VADDR max_rmr_target_address;
	DAT_COUNT max_srqs;
	DAT_COUNT max_ep_per_srq;
	DAT_COUNT max_recv_per_srq;
	DAT_COUNT max_iov_segments_per_rdma_read;
	DAT_COUNT max_iov_segments_per_rdma_write;
	DAT_COUNT max_rdma_read_in;
	DAT_COUNT max_rdma_read_out;
	DAT_BOOLEAN max_rdma_read_per_ep_in_guaranteed;
	DAT_BOOLEAN max_rdma_read_per_ep_out_guaranteed;
	DAT_COUNT num_transport_attr;
	DAT_NAMED_ATTR *transport_attr;
	DAT_COUNT num_vendor_attr;
	DAT_NAMED_ATTR *vendor_attr;
} DAT12_IA_ATTR;

typedef struct dat12_provider_attr {
	char provider_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 provider_version_major;
	DAT_UINT32 provider_version_minor;
	DAT_UINT32 dapl_version_major;
	DAT_UINT32 dapl_version_minor;
	DAT_MEM_TYPE lmr_mem_types_supported;
	DAT_IOV_OWNERSHIP iov_ownership_on_return;
	DAT_QOS dat_qos_supported;
	DAT_COMPLETION_FLAGS completion_flags_supported;
	DAT_BOOLEAN is_thread_safe;
	DAT_COUNT max_private_data_size;
	DAT_BOOLEAN supports_multipath;
	DAT_EP_CREATOR_FOR_PSP ep_creator;
	DAT_PZ_SUPPORT pz_support;
	DAT_UINT32 optimal_buffer_alignment;
	DAT_BOOLEAN evd_stream_merging_supported[6][6];
	DAT_BOOLEAN srq_supported;
	DAT_COUNT srq_watermarks_supported;
	DAT_BOOLEAN srq_ep_pz_difference_supported;
	DAT_COUNT srq_info_supported;
	DAT_COUNT ep_recv_info_supported;
	DAT_BOOLEAN lmr_sync_req;
	DAT_BOOLEAN dto_async_return_guaranteed;
	DAT_BOOLEAN rdma_write_for_rdma_read_req;
	DAT_COUNT num_provider_specific_attr;
	DAT_NAMED_ATTR *provider_specific_attr;
} DAT12_PROVIDER_ATTR;

static __inline__ void dat12_show_version(DAT_UINT32 *major_version, DAT_UINT32 *minor_version)
{
	if (*major_version == 2 && *minor_version == 0) {
		*major_version = 1;
		*minor_version = 2;
	}
}

DAT12_CALL DAT_RETURN dat12_registry_list_providers(DAT_COUNT max_to_return, DAT_COUNT *entries_returned,
						    DAT_PROVIDER_INFO *list[])
{
	const DAT_RETURN status = dat_registry_list_providers(max_to_return, entries_returned, list);
	DAT_COUNT i;

	for (i = 0; status == DAT_SUCCESS && i < *entries_returned; i++)
		dat12_show_version(&list[i]->dapl_version_major, &list[i]->dapl_version_minor);
	return status;
}

/* The name is const, as C++ allows a literal only so. */
DAT12_CALL DAT_RETURN dat12_ia_openv(const char *name, DAT_COUNT async_evd_min_qlen, DAT_EVD_HANDLE *async_evd_handle,
				     DAT_IA_HANDLE *ia_handle, DAT_UINT32 major_version, DAT_UINT32 minor_version,
				     DAT_BOOLEAN thread_safe)
{
	if (major_version == 1 && minor_version == 2) {
		major_version = 2;
		minor_version = 0;
	}
	return dat_ia_openv((DAT_NAME_PTR)(uintptr_t)name, async_evd_min_qlen, async_evd_handle, ia_handle,
			    major_version, minor_version, thread_safe);
}

DAT12_CALL DAT_RETURN dat12_ia_close(DAT_IA_HANDLE ia_handle, DAT_CLOSE_FLAGS flags)
{
	const DAT_RETURN status = dat_ia_close(ia_handle, flags);

	if (status == DAT_SUCCESS)
		dat12_keys_remove_adapter(ia_handle);
	return status;
}

static __inline__ void dat12_show_ia_attr(DAT12_IA_ATTR *to, const DAT_IA_ATTR *from)
{
	__builtin_memcpy(to->adapter_name, from->adapter_name, sizeof(to->adapter_name));
	__builtin_memcpy(to->vendor_name, from->vendor_name, sizeof(to->vendor_name));
	to->hardware_version_major = from->hardware_version_major;
	to->hardware_version_minor = from->hardware_version_minor;
	to->firmware_version_major = from->firmware_version_major;
	to->firmware_version_minor = from->firmware_version_minor;
	to->ia_address_ptr = from->ia_address_ptr;
	to->max_eps = from->max_eps;
	to->max_dto_per_ep = from->max_dto_per_ep;
	to->max_rdma_read_per_ep_in = from->max_rdma_read_per_ep_in;
	to->max_rdma_read_per_ep_out = from->max_rdma_read_per_ep_out;
	to->max_evds = from->max_evds;
	to->max_evd_qlen = from->max_evd_qlen;
	to->max_iov_segments_per_dto = from->max_iov_segments_per_dto;
	to->max_lmrs = from->max_lmrs;
	to->max_lmr_block_size = from->max_lmr_block_size;
	to->max_lmr_virtual_address = from->max_lmr_virtual_address;
	to->max_pzs = from->max_pzs;
	to->max_message_size = from->max_message_size;
	to->max_rdma_size = from->max_rdma_size;
	to->max_rmrs = from->max_rmrs;
	to->max_rmr_target_address = from->max_rmr_target_address;
	to->max_srqs = from->max_srqs;
	to->max_ep_per_srq = from->max_ep_per_srq;
	to->max_recv_per_srq = from->max_recv_per_srq;
	to->max_iov_segments_per_rdma_read = from->max_iov_segments_per_rdma_read;
	to->max_iov_segments_per_rdma_write = from->max_iov_segments_per_rdma_write;
	to->max_rdma_read_in = from->max_rdma_read_in;
	to->max_rdma_read_out = from->max_rdma_read_out;
	to->max_rdma_read_per_ep_in_guaranteed = from->max_rdma_read_per_ep_in_guaranteed;
	to->max_rdma_read_per_ep_out_guaranteed = from->max_rdma_read_per_ep_out_guaranteed;
	to->num_transport_attr = from->num_transport_attr;
	to->transport_attr = from->transport_attr;
	to->num_vendor_attr = from->num_vendor_attr;
	to->vendor_attr = from->vendor_attr;
}

static __inline__ void dat12_show_provider_attr(DAT12_PROVIDER_ATTR *to, const DAT_PROVIDER_ATTR *from)
{
	/* The two are alike up to the first member that 2.0 added. */
	__builtin_memcpy(to, from, offsetof(DAT_PROVIDER_ATTR, rdma_read_lmr_rmr_context_exposure));
	to->num_provider_specific_attr = from->num_provider_specific_attr;
	to->provider_specific_attr = from->provider_specific_attr;
	dat12_show_version(&to->dapl_version_major, &to->dapl_version_minor);
}

DAT12_CALL DAT_RETURN dat12_ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd_handle,
				     DAT_IA_ATTR_MASK ia_mask, DAT12_IA_ATTR *ia_attr,
				     DAT_PROVIDER_ATTR_MASK provider_mask, DAT12_PROVIDER_ATTR *provider_attr)
{
	DAT_IA_ATTR ia;
	/* It has a const member, so C++ allows no plain variable without a value. */
	DAT_PROVIDER_ATTR *provider = (DAT_PROVIDER_ATTR *)__builtin_alloca(sizeof(*provider));
	const DAT_RETURN status =
		dat_ia_query(ia_handle, async_evd_handle, ia_mask ? DAT_IA_FIELD_ALL : 0, ia_attr ? &ia : NULL,
			     provider_mask ? DAT_PROVIDER_FIELD_ALL : 0, provider_attr ? provider : NULL);

	if (status == DAT_SUCCESS && ia_mask && ia_attr)
		dat12_show_ia_attr(ia_attr, &ia);
	if (status == DAT_SUCCESS && provider_mask && provider_attr)
		dat12_show_provider_attr(provider_attr, provider);
	return status;
}

#endif
