BENCH_MIB ?= 256

.PHONY: demo bench

demo: $(BUILD)/cbridge
	examples/demo $(BUILD)/cbridge $(BUILD)/demo

bench: $(BUILD)/cbridge
	@export PYTHONPATH=tests/support; status=0; \
	python3 -B bench/run.py $(BUILD)/cbridge $(BUILD)/bench $(BENCH_MIB) || status=1; \
	python3 -B bench/spans.py $(BUILD)/cbridge $(BUILD)/bench || status=1; \
	python3 -B bench/sampling.py $(BUILD) $(BUILD)/bench && exit $$status
