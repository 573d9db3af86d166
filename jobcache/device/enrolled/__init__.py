"""A device in a fleet, and its owner's limits.

All of its state is in one folder: its identity, limits and status, a pause file, and the submissions that
wait to be sent. `DeviceHome` reads and writes those files, so any process can steer a running device or look
in on it. `DeviceSession` runs the lease loop, and reads the limits and the pause again before each step.
"""
