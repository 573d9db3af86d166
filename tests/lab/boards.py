"""Lever boards that a test can change or break."""

import httpx

TEXT = (
    "<p>You will cook good food for our guests, and keep the kitchen clean and safe for the whole team.</p>"
)


def url(name):
    return f"https://jobs.lever.co/{name}"


def job(board, number, pay=None, **changes):
    key = f"00000000-0000-4000-8000-{number:012d}"
    entry = {
        "id": key,
        "text": f"Cook {number}",
        "hostedUrl": f"{url(board)}/{key}",
        "categories": {"location": "Oslo, Norway"},
        "description": TEXT,
    }
    if pay:
        amount, currency, period = pay
        interval = {"year": "per-year-salary", "hour": "per-hour-wage"}[period]
        entry["salaryRange"] = {"min": amount, "max": amount, "currency": currency, "interval": interval}
    return entry | changes


def serving(**boards):
    """Each board is a list of jobs, a Response, or an exception to raise."""

    def answer(request):
        board = boards.get(request.url.path.removeprefix("/v0/postings/"), httpx.Response(404))
        if isinstance(board, BaseException):
            raise board
        if isinstance(board, list):
            return httpx.Response(200, json=board)
        return httpx.Response(board.status_code, headers=board.headers, content=board.content)

    return httpx.MockTransport(answer)


def collect(cache, **boards):
    return cache.collect(map(url, boards), serving(**boards))
