"""A device: the guarded fetch, the lease loop, and the controls of the person who lends the machine."""
