# The lab phone that tests/lab/run tests against. See docs/lab.md.
.PHONY: lab test-lab

lab:
	tests/lab/setup

test-lab: $(BUILD)/cbridge
	CBRIDGE=$(abspath $(BUILD)/cbridge) tests/lab/run
