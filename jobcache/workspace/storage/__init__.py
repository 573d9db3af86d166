"""A workspace's file and its Y.Doc."""
