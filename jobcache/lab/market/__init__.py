"""What the job market report says. Its figures count jobs, so a job that is advertised twice counts once.

`parameters` chooses the ads, `report` counts them at one moment, and `trends` follows them from week to
week. `jobcache.lab.market_page` draws the sections. To add one, write a function there and call it from a
cell of notebooks/job_market.ipynb.
"""

from jobcache.lab.market.parameters import MarketParameters
from jobcache.lab.market.report import Market

__all__ = ["Market", "MarketParameters"]
