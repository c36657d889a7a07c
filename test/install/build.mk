check-builds:
	test/tools/install-packages build test packaging
	test/install/run building

.PHONY: check-builds
