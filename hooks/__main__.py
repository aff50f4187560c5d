import gc
import os
import sys

gc.disable()  # importing makes no garbage, and looking for some costs a millisecond

from relay_fsm.adapters.clients.claude_code.hook import main  # noqa: E402

gc.freeze()
gc.enable()
status = main(*sys.argv[1:])
# The client waits for this process, and an orderly shutdown takes longer than all the rest.
os._exit(status)
