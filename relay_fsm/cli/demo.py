"""`demo`."""

import click


@click.command()
def demo() -> None:
    """Answer a few prompts with this terminal as the phone. It needs no account."""
    from relay_fsm.cli.demo_run import run

    run()
