check-builds:
	test/tools/install-packages build test packaging
	FULL=1 test/install/run building

check-old-system:
	test/install/old-system $(BUILD)/old-tools BUILD=$(BUILD)/old-system all check

.PHONY: check-builds check-old-system
