BENCH_MIB ?= 256

.PHONY: demo bench

demo: $(BUILD)/cbridge
	examples/demo $(BUILD)/cbridge $(BUILD)/demo

bench: $(BUILD)/cbridge
	PYTHONPATH=tests/support python3 -B bench/run.py $(BUILD)/cbridge $(BUILD)/bench $(BENCH_MIB)
	PYTHONPATH=tests/support python3 -B bench/sampling.py $(BUILD) $(BUILD)/bench
	PYTHONPATH=tests/support python3 -B bench/spans.py $(BUILD)/cbridge $(BUILD)/bench
