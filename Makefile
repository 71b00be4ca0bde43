# Meson does the building. Each target first installs what it needs and the machine lacks.
BUILD = build
DIST = dist
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
# Debian's Python, the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
export PYTHON
# Only bash expands the ~ of PREFIX=~/.local.
full_path = $$(realpath -ms "$(patsubst ~/%,$(HOME)/%,$(1)/)")
# Ninja's default would build the unit tests too.
INSTALLED = lanes packaging/lanes.1

.PHONY: all install dist example test lint bench fuzz clean

all:
	@scripts/setup.sh build dotnet
	@test -f $(BUILD)/build.ninja || meson setup $(BUILD)
	@ninja -C $(BUILD) lanes

install: all
	@meson configure $(BUILD) --prefix "$(call full_path,$(PREFIX))" >/dev/null
	@ninja -C $(BUILD) $(INSTALLED)
	@DESTDIR="$(if $(DESTDIR),$(call full_path,$(DESTDIR)))" \
		meson install -C $(BUILD) --no-rebuild --quiet --strip
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/lanes"

dist:
	@scripts/setup.sh build dotnet
	@test -f $(BUILD)-dist/build.ninja || \
		meson setup $(BUILD)-dist --prefix /usr -Dprefer_static=true -Ddebug=false
	@ninja -C $(BUILD)-dist $(INSTALLED)
	@$(PYTHON) packaging/dist.py $(BUILD)-dist $(DIST)

example: all
	$(BUILD)/lanes run examples/shop -j 6

test lint:
	@scripts/setup.sh build dotnet $@ $(if $(filter test,$@),services)
	@$(PYTHON) scripts/check.py --build $(BUILD)-check $@

bench: all
	@scripts/setup.sh services bench
	$(PYTHON) bench/run.py --lanes $(BUILD)/lanes

fuzz:
	@scripts/setup.sh build dotnet fuzz
	@tests/fuzz/run.sh $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZERS)

clean:
	rm -rf $(BUILD) $(BUILD)-check $(BUILD)-dist $(BUILD)-fuzz dist
