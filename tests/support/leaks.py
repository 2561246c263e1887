"""Everything that leaves the process, for tests that plant a secret."""

import logging

SECRET = "hunter2Zq81x"


class Outlets:
    def __init__(self, telemetry, caplog, monkeypatch, folder):
        self._telemetry, self._caplog, self._store = telemetry, caplog, folder / "store"
        monkeypatch.setenv("EFFECTSPAN_STORE", str(self._store))
        caplog.set_level(logging.DEBUG, "effectspan")

    def assert_no_secret(self):
        spans = "".join(span.to_json() for span in self._telemetry.spans())
        stored = "".join(path.read_text() for path in self._store.rglob("*") if path.is_file())
        assert "gen_ai.work.verdict" in spans
        assert "gen_ai.work.verdict" in stored
        assert SECRET.lower() not in (spans + stored + self._caplog.text).lower()
