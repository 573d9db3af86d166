"""MCP, with the official client."""

import asyncio
import sys

from mcp import Client, StdioServerParameters

from jobcache.workspace.server.agents import mcp_server
from tests.workspace.world import everything_in


def command(*arguments):
    return StdioServerParameters(command=sys.executable, args=["-m", "jobcache", "mcp", *map(str, arguments)])


def test_an_agent_tracks_a_job_through_the_command(workspace, cache, web):
    async def session():
        async with Client(command(workspace.path, "--store", cache.store.path)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            (ad,) = (await call("search_ads", text="croissants"))["ads"]
            job = await call("add_job", url=ad["url"])
            assert job["title"] == "Pastry Chef"
            await call("set_job", job_id=job["job_id"], changes={"status": "applied", "title": "Baker"})
            await call("add_quarry_entry", kind="cv", language="en", section="Skills", text="Croissants")
            assert "Croissants" in (await call("tailor", job_id=job["job_id"]))["tailored_cv"]
            assert (await call("list_jobs", status="applied"))["total"] == 1
            failed = await client.call_tool("get_job", {"job_id": "nope"})
            assert failed.is_error and "no job" in failed.content[0].text

    asyncio.run(session())
    assert workspace.jobs().select("title", "status").rows() == [("Baker", "applied")]


def test_a_link_allows_an_agent_only_what_it_allows_anyone(served, job, web):
    before = everything_in(served.workspace)
    writes = {
        "add_job": {"url": web.chef},
        "set_job": {"job_id": job, "changes": {"status": "offer"}},
        "remove_job": {"job_id": job},
        "tailor": {"job_id": job},
        "add_quarry_entry": {"kind": "cv", "language": "en", "section": "Skills"},
    }

    async def session(server, refusal):
        async with Client(server) as client:
            for tool, arguments in writes.items():
                result = await client.call_tool(tool, arguments)
                assert result.is_error and refusal in result.content[0].text
            return await client.call_tool("list_jobs", {})

    assert asyncio.run(session(command(served.link("read")), "read-only")).structured_content["total"] == 1
    assert asyncio.run(session(mcp_server(served.url, "wrong"), "link is wrong")).is_error
    assert everything_in(served.workspace) == before


def test_an_id_is_only_ever_an_id(served):
    async def session():
        async with Client(mcp_server(served.url, served.workspace.links["edit"])) as client:
            return [await client.call_tool("get_job", {"job_id": odd}) for odd in ("../links", "..")]

    assert all(result.is_error for result in asyncio.run(session()))
