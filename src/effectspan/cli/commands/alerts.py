"""`effectspan alerts` writes Prometheus rules for the declared jobs."""

from pathlib import Path

import click


@click.command("alerts")
@click.option("--config", "path", type=Path, metavar="FILE", help="Read this file, and not effectspan.toml.")
@click.option("--output", type=Path, metavar="FILE", help="Replace this file with the rules, and don't print them.")
@click.option(
    "--environment",
    "environments",
    multiple=True,
    metavar="NAME",
    help="Hold the jobs to their rules only in this deployment.environment.name. Repeatable.",
)
@click.option(
    "--namespace", default="", metavar="NAME", help="Hold them to their rules only in this service.namespace."
)
@click.option("--runbooks", metavar="URL", help="Where you keep the runbooks.")
@click.option(
    "--prometheus-rule", "object_name", metavar="NAME", help="Write a Kubernetes PrometheusRule of this name."
)
def command(
    path: Path | None,
    output: Path | None,
    environments: tuple[str, ...] = (),
    namespace: str = "",
    runbooks: str | None = None,
    object_name: str | None = None,
) -> int:
    """Write Prometheus rules for the declared jobs.

    They page for a scheduled run that is missing, and apply each job's `page_after` and `alert`.
    """
    from effectspan.alerts import documents, rules
    from effectspan.alerts.output import save
    from effectspan.declarations import config

    if "" in environments:
        raise click.BadParameter("it is empty", param_hint="--environment")
    scopes = [rules.Deployment(environment, namespace) for environment in dict.fromkeys(environments or [""])]
    groups = [rules.rule_group(config.load(path).jobs.values(), scopes, runbooks or rules.RUNBOOKS)]
    document = {"groups": groups} if object_name is None else documents.prometheus_rule(object_name, groups)
    text = rules.HEADER + documents.as_yaml(document)
    if output is None or output == Path("-"):
        click.echo(text.encode(), nl=False)
    else:
        save(text, output)
    return 0
