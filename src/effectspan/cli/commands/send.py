"""`effectspan send` exports the stored spans that were not delivered."""

import click

from effectspan.model.text import counted
from effectspan.store.folder import Store


@click.command("send")
@click.option("--all", "everything", is_flag=True, help="Send the whole store, also what was sent before.")
def command(everything: bool) -> int:
    """Send the stored spans that could not be exported at the time, to where OTEL_* says. Exits 1 if some are left."""
    from effectspan.telemetry.resending import send_stored

    sent, refusal = send_stored(Store.default(), everything=everything)
    click.echo(f"Sent {counted(sent, 'span')}." + (f" The rest are kept: {refusal}." if refusal else ""))
    return 1 if refusal else 0
