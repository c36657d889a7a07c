## check-builds: builds with clang, for aarch64, for glibc 2.28, without rdma-core and as packages
check-builds:
	test/scripts/install-packages build test packaging
	FULL=1 test/tools/install/run building

check-old-system:
	test/tools/install/old-system $(BUILD)/old-tools BUILD=$(BUILD)/old-system all check

.PHONY: check-builds check-old-system
