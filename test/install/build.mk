check-builds:
	test/tools/install-packages build test packaging
	test/install/run building

check-old-system:
	test/install/old-system $(BUILD)

.PHONY: check-builds check-old-system
