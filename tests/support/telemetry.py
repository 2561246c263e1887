"""A real SDK with in-memory exporters."""

from functools import cache

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

PREFIX = "gen_ai.work."


def facts(attributes):
    """The gen_ai.work.* attributes, without the prefix."""
    return {name.removeprefix(PREFIX): value for name, value in attributes.items() if name.startswith(PREFIX)}


@cache
def registered_types():
    from semconv.generate import load_registry

    return {attribute["key"]: attribute["type"] for attribute in load_registry()["attributes"]}


def assert_registered(attributes):
    """Every gen_ai.work.* attribute is in the registry, with the registry's type."""
    for name, value in attributes.items():
        if not name.startswith(PREFIX):
            continue
        kind = registered_types().get(name)
        assert kind, f"{name} is not in semconv/"
        if isinstance(kind, dict):
            assert value in [member["value"] for member in kind["members"]], name
        elif kind == "string[]":
            assert isinstance(value, list | tuple), name
            assert all(type(item) is str for item in value), name
        else:
            assert type(value) is {"string": str, "int": int, "boolean": bool, "double": float}[kind], name


class Telemetry:
    def __init__(self, **provider_options):
        self.exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False, **provider_options)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))

    def spans(self, level=None):
        finished = self.exporter.get_finished_spans()
        return [span for span in finished if level is None or span.attributes.get(f"{PREFIX}level") == level]

    def facts(self, level):
        return [facts(span.attributes) for span in self.spans(level)]

    def verdicts(self, level):
        return [(each["name"], each["verdict"]) for each in self.facts(level)]

    def print_gaps(self):
        """pytest shows these if the test has failed, and they say why a verdict was `unknown`."""
        for each in self.facts("run"):
            for gap in each.get("observation.gaps", ()):
                print(f"a gap of {each['name']}: {gap}")

    def assert_names_are_registered(self):
        for span in self.spans():
            assert_registered(span.attributes)
