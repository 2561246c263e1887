"""Everything that touches the OpenTelemetry SDK.

A recorder has one `SpanHandle` (span_handle.py), which makes a span, adopts a framework's (framework_spans.py) or waits
for one, and at the end writes the verdict on it and emits the counters and the event (signals.py). The span goes to the
application's providers, or else to ours (providers.py, export.py), which OTEL_* sets up (environment.py).
Ours keep account of each span (batching.py) until the endpoint's reply shows that it has it (exporters.py, replies.py).
A run that must not wait for the exit is flushed when it ends (delivery.py), and resending.py sends what was left.
The application's exporters are listened to only once a run is flagged (foreign_exporters.py).
`WorkSpanProcessor` (processor.py) offers each new span to the current handle, and judges spans that others filled in.
Every private name of the SDK that we rely on is in sdk_internals.py.
"""

from effectspan.telemetry.bad_settings import import_sdk_if_it_may_refuse

import_sdk_if_it_may_refuse()
