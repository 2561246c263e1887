"""The dashboard's queries, run against a real Prometheus."""

import json
import time

from tests.support.servers import CONFIG

_HOUR = 3600


def panels(prometheus, job=".*", environment=".*", namespace=".*"):
    """The rows of each query of each panel, with the variables filled in as Grafana would.

    The main chart's are the sums of its bars, which Grafana asks for at whole intervals only.
    """
    dashboard = json.loads((CONFIG / "grafana" / "dashboards" / "effectspan.json").read_text())
    variables = {"job": job, "environment": environment, "namespace": namespace, "__range": "1h", "__interval": "1h"}
    results = {}
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            query = target["expr"]
            for name, value in variables.items():
                query = query.replace(f"${name}", value)
            rows = _bars(prometheus, query) if "$__interval" in target["expr"] else prometheus.query(query)
            results[target.get("legendFormat", panel["title"])] = {
                tuple(text for label, text in labels.items() if label not in ("expected", "explanation")): value
                for labels, value in rows
            }
    return results


def _bars(prometheus, query):
    end = int(time.time()) // _HOUR * _HOUR
    rows = prometheus.api("query_range", query=query, start=end - 2 * _HOUR, end=end, step=_HOUR)["result"]
    return [(row["metric"], sum(float(value) for _, value in row["values"])) for row in rows]
