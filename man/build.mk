# The pages of the calls, and dat(7), are made from the comments in the public headers.
MANUAL_FOLDER := $(BUILD)/man

# yes or no: whether `make install` makes and installs those pages.
ifndef MANUAL
MANUAL := $(shell command -v doxygen >/dev/null && command -v python3 >/dev/null && echo yes || echo no)
endif

$(MANUAL_FOLDER)/man7/dat.7: man/Doxyfile $(wildcard man/*.py dat/include/dat2/*.h) packaging/dapple.spec
	$(call announce,MAN,$(MANUAL_FOLDER))rm -rf $(MANUAL_FOLDER)
	mkdir -p $(MANUAL_FOLDER)
	OUTPUT=$(MANUAL_FOLDER) doxygen man/Doxyfile
	python3 -B man/write_pages.py $(VERSION) $(MANUAL_FOLDER)

## man: makes a manual page for each call, and dat(7); it needs doxygen and python3
man: $(MANUAL_FOLDER)/man7/dat.7

.PHONY: man
