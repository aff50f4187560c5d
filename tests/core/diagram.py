"""The state diagram in docs/architecture.md. Run this module to print it."""

from transitions.extensions import GraphMachine

from relay_fsm.core.machine import definition


def diagram():
    machine = GraphMachine(**definition(), graph_engine="mermaid")
    lines = [line.strip() for line in machine.get_graph().draw(None).splitlines()]
    return "\n".join(["stateDiagram-v2", *(f"  {line}" for line in lines if "-->" in line)])


if __name__ == "__main__":
    print(diagram())
