"""The desktop app: a workspace in a window, with a device that works while the window is open.

The download holds a signed manifest, which the first launch spends on a link and a device credential of
that computer's own. The window shows the server's page in a frame. The controls around it are served from
the user's own machine, so the server can't change them.
"""
