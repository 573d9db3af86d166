import httpx

from jobcache.device.env import open_env
from jobcache.kit import registry


def serving(answer):
    """A transport whose `answer(request)` gives JSON, text, bytes, a status, a Response, or None for 404."""

    def respond(request):
        match None if request.url.path == "/robots.txt" else answer(request):
            case None:
                return httpx.Response(404)
            case httpx.Response() as response:
                return response
            case int(status):
                return httpx.Response(status)
            case str(text):
                return httpx.Response(200, content=text.encode())
            case bytes(content):
                return httpx.Response(200, content=content)
            case document:
                return httpx.Response(200, json=document)

    return httpx.MockTransport(respond)


def reading(source, answer):
    """The adapter for a source, and an Env in which to read it."""
    return registry.chain(source)[0], open_env(source, serving(answer))


def listed(source, answer):
    adapter, env = reading(source, answer)
    return adapter.discover(source, env)
