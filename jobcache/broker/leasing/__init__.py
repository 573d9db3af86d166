"""Handing work out.

`lanes` finds the lanes that are due and that suit a device, `selection` picks the tasks of one lane that
the trust rules let it take, and `batches` makes the lease. A device can't tell a check from any other task.

A board's list often carries all of its ads. So the leases of one source form a reading, in which the device
answers from the responses that it already holds. A check or a refresh always begins a new reading.
"""
