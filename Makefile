# Meson does the building. Each target first installs what it needs and the machine lacks.
BUILD = build
FUZZ_SECONDS ?= 600
# Debian's Python, the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
export PYTHON

.PHONY: all example test lint bench fuzz clean

all:
	@scripts/setup.sh build
	@test -f $(BUILD)/build.ninja || meson setup $(BUILD)
	@ninja -C $(BUILD) lanes

example: all
	@scripts/setup.sh dotnet
	$(BUILD)/lanes run examples/shop -j 6

test lint:
	@scripts/setup.sh build dotnet $@ $(if $(filter test,$@),services)
	@$(PYTHON) scripts/check.py --build $(BUILD)-check $@

bench: all
	@scripts/setup.sh dotnet services bench
	$(PYTHON) bench/run.py --lanes $(BUILD)/lanes

fuzz:
	@scripts/setup.sh build dotnet fuzz
	@tests/fuzz/run.sh $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZERS)

clean:
	rm -rf $(BUILD) $(BUILD)-check $(BUILD)-fuzz
