"""The workspace server: REST, MCP and the websockets.

There are no accounts or sessions. Each request, and each message on a websocket, is checked against the
workspace's current keys, so a link that was replaced stops working at once. MCP's tools are REST calls.
"""
