name: effectspan
description: What an agent claimed, what was observed, and the verdict. A proposal, not part of OpenTelemetry.
# An identifier. Nothing is served at this address.
schema_url: https://effectspan.invalid/schemas/0.1.0
stability: development
dependencies:
  - schema_url: https://opentelemetry.io/schemas/semconv-genai-dev/0.1.0-unreleased
    registry_path: https://github.com/open-telemetry/semantic-conventions-genai.git[model]
