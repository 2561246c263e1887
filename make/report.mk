# What the tests of the report need: Playwright, and a Chromium on PATH. Without one they are skipped, except in CI.
.PHONY: browser screenshot

PLAYWRIGHT := playwright==1.66.1
FIND_CHROMIUM = command -v chromium || command -v chromium-browser || command -v google-chrome

browser: setup ## Install Playwright, and find or install Chromium, for the tests of the report
	@$(UV) pip install --quiet --python $(BIN)/python $(PLAYWRIGHT)
	@if [ -z "$$($(FIND_CHROMIUM))" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium fonts-dejavu-core >/dev/null; \
	fi; \
	[ -n "$$($(FIND_CHROMIUM))" ] || { \
		echo "No Chromium is on PATH, so the report is not tested in a browser. On Debian: apt-get install chromium" >&2; \
		[ "$(CI)" != true ]; }

screenshot: browser demo ## Retake the picture of the report in the README
	$(BIN)/python -m tests.report.screenshot build/demo/effectspan-demo/report.html

test-core: browser
