check-builds:
	test/scripts/install-packages build test packaging
	FULL=1 test/tools/install/run building

check-old-system:
	test/tools/install/old-system $(BUILD)/old-tools BUILD=$(BUILD)/old-system all check

.PHONY: check-builds check-old-system
