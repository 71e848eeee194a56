"""Python runs this at its start. Only a process that can take a device pays for the simulation."""

import atexit
from contextlib import ExitStack

from wrapt import when_imported

_until_exit = ExitStack()


@when_imported("winning_tickets.devices.compute")
def simulate(_module):
    from tests.support.gpu.cuda import simulated_cuda

    _until_exit.enter_context(simulated_cuda())
    atexit.register(_until_exit.close)
