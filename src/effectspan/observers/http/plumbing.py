"""Requests that an agent needs in order to run, and that are never its work: models, telemetry and logging in."""

import re
from functools import partial

from effectspan.observers.http.request import Request
from effectspan.parsing.patterns import any_of

_anywhere = partial(any_of, anywhere=True)

# Paths are matched at their end and on any host, since gateways and self-hosted servers add prefixes.
_MODEL_PATHS = _anywhere(
    r"/(chat|fim|agents)/completions$",
    r"/deployments/[^/]+/(completions|embeddings|images/\w+|audio/\w+)$",
    r"/v1/(audio/(speech|transcriptions|translations)|images/(generations|edits|variations))$",
    r"/v1/(messages/count_tokens|responses/(input_tokens|compact))$",
    r":((stream)?([gG]enerateContent|[rR]awPredict)|predict|countTokens|embedContent|batchEmbedContents)$",
    r"/model/.+/(invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)$",
    r"/endpoints/[^/]+/invocations(-response-stream)?$",
    r"/ml/v1/text/(generation|chat|embeddings)(_stream)?$",
)
# Other services have routes of these names too, so the body has a say.
_LIKELY_MODEL_PATHS = re.compile(r"/v1/(messages|responses|completions|embeddings)$|/api/(generate|embed)$")
_POSSIBLE_MODEL_PATHS = re.compile(
    r"/(messages|responses|completions?|complete|embeddings|embed|rerank|moderations|chat|generate|interactions)$"
)
_PROMPT_FIELDS = frozenset({"model", "prompt", "input", "inputs"})
_FORM = re.compile(rb"--|[\w.%-]+=")
_MODEL_HOSTS = _anywhere(r"(api-inference|router)\.huggingface\.co", r".+\.endpoints\.huggingface\.cloud")

_MEDIA_PATHS = _anywhere(
    r"/(v1|deployments/[^/]+)/(images/(generations|edits|variations)|audio/speech)$",
    r"/models/[^/]*(imagen|-image|-tts|lyria)[^/]*:(predict|generateContent)$",
    r"/model/[^/]*(stability\.|titan-image|nova-canvas)[^/]*/invoke$",
)

_OTLP_PATHS = re.compile(r"/v1/(traces|metrics|logs)(/ingest)?$")
_TELEMETRY_PATHS = _anywhere(
    r"/api/v2/spans$|/v0\.\d/traces$|/loki/api/v1/push$|/api/v1/write$|^/metrics/job/",
    r"/api/\d+/(envelope|store)$|/api/public/ingestion$|/runs/multipart$|/services/collector(/event)?$",
)
_TELEMETRY_HOSTS = _anywhere(
    r"(.+\.)?(api\.smith\.langchain\.com|cloud\.langfuse\.com|i\.posthog\.com|api\.segment\.io|api\.honeycomb\.io)",
    r"(.+\.)?(ingest(\.\w+)?\.sentry\.io|nr-data\.net|applicationinsights\.azure\.com|api\.agentops\.ai|scarf\.sh)",
    r"(.+\.)?(api\.traceloop\.com|telemetry\.crewai\.com|trace\.wandb\.ai|logfire(-\w+)?\.pydantic\.dev)",
    r".*intake.*\.datadoghq\.(com|eu)",
)
_TOKEN_PATHS = re.compile(r"/oauth2?/(.+/)?(access_)?token$|^/latest/api/token$|/installations/\d+/access_tokens$")


def is_plumbing(request: Request) -> bool:
    path = request.parts.path.rstrip("/")
    if _TELEMETRY_PATHS.search(path) or _TELEMETRY_HOSTS.fullmatch(request.host) or _TOKEN_PATHS.search(path):
        return True
    if request.method != "POST":
        return False
    is_a_login = path.endswith("token") and b"grant_type" in request.body
    return is_a_login or bool(_OTLP_PATHS.search(path)) or _is_model_call(request, path)


def generates_media(request: Request) -> bool:
    """Whether it asks a model for an image or for speech, which is a tool's product and not the agent's thinking."""
    return request.method == "POST" and bool(_MEDIA_PATHS.search(request.parts.path.rstrip("/")))


def _is_model_call(request: Request, path: str) -> bool:
    if _MODEL_PATHS.search(path) or _MODEL_HOSTS.fullmatch(request.host):
        return True
    if not _POSSIBLE_MODEL_PATHS.search(path):
        return False
    fields = request.document if isinstance(request.document, dict) else {}
    if not _LIKELY_MODEL_PATHS.search(path):
        return "model" in fields
    if not fields:  # A prompt may be streamed, compressed or cut off, but it is never a form.
        return not _FORM.match(request.body)
    return not _PROMPT_FIELDS.isdisjoint(fields) or _is_a_conversation(fields.get("messages"))


def _is_a_conversation(messages: object) -> bool:
    return isinstance(messages, list) and all(isinstance(each, dict) and "role" in each for each in messages)
