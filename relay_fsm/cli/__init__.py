"""The `relay-fsm` command, and the one place that wires adapters to the desk."""
