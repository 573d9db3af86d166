"""The kit's readers of values: time on a usual ad, and growth on hostile input."""

import sys
import time
from collections.abc import Callable
from itertools import count

import jobcache
from jobcache.contract import BadInput
from jobcache.kit.dates import parse_date
from jobcache.kit.html import loose_json
from jobcache.kit.language import detect_language
from jobcache.kit.place import parse_place
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import parse_salary
from jobcache.kit.text import html_to_text, sanitize_html

TASKS = "<li>You plan the service of our ovens with the team, and report on the work that you do.</li>" * 22
AD = f"""<p><b>Location:</b> Leeds, UK</p><p>This is a full-time, hybrid role, 37.5 hours a week.</p>
<h2>Your tasks</h2><ul>{TASKS}</ul><h2>Your week</h2><ul>{TASKS}</ul>
<p>We were founded in 1998 and have revenue of £40m. The salary is £38,000 to £44,000 a year, and there is a
£1,000 budget for learning.</p><p>Please apply by 3 May 2027.</p>"""

HOSTILE = (
    "1", "1,", "1.000 ", "$", "$1 - ", "€ 1 to ", "eur", "(", "a ", "A-", " ", "\n", "**", "\\.", "&amp",
    "Salary: 1\n", "Location:\n", "remote ", "not hybrid role ", "2 days ", "apply by 2026 ", "<div>", "<b>",
    "<a ", "<li><ul>", "<li><dd>", "<table><td>", "<b><p>", "</p>", "<p><a>x", "<!--", '<div a="<">',
    '"', '{"a":"', '{"a":"b",', "[", '","', "/*", "\\", "&a=b", "%", "/..", "x={a:", "<h1>Baker</h1>",
    "<span>Aa</span>", "<p>Location: Leeds", '<p class="location">', '<form class="modal">x', "<p>Aa Bb ",
    "<p>Acme is a ", '<p itemscope itemtype="JobPosting" itemprop="title">', "<h2>Similar jobs</h2>",
    "<a href=/a>Apply</a><br>", "<p>This job has expired",
)  # fmt: skip
READERS: dict[str, Callable[[str], object]] = {
    "read_prose": lambda text: read_prose(text, text, language="en"),
    "html_to_text": html_to_text,
    "detect_language": detect_language,
    "parse_place": parse_place,
    "parse_salary": parse_salary,
    "parse_date": parse_date,
    "normalize_url": lambda text: address(f"https://a.example/{text}?{text}"),
    "JSON repair": lambda text: loose_json.loads("{" + text),
    "a page": lambda text: jobcache.scrape_url("https://a.example/", html=f"<h1>Planner</h1>{AD}{text}"),
    "a page's script": lambda text: jobcache.scrape_url(
        "https://a.example/", html=f"<script>description={text}"
    ),
}
_serial = count()


def address(text: str) -> str | None:
    try:
        return jobcache.normalize_url(text)
    except BadInput:
        return None


def milliseconds(read: Callable[[str], object], text: str, repeats: int) -> float:
    """CPU time for one call. Each text differs, so that no cache answers."""
    texts = [f"{next(_serial)} {text}" for _ in range(repeats)]
    start = time.process_time()
    for one in texts:
        read(one)
    return (time.process_time() - start) * 1_000 / repeats


def main(quick: bool) -> None:
    body = html_to_text(AD)
    usual = {
        "read_prose": (lambda text: read_prose("Service Planner", text, language="en"), body),
        "sanitize_html + html_to_text": (lambda html: (sanitize_html(html), html_to_text(html)), AD),
        "detect_language": (detect_language, body),
        "parse_place": (parse_place, "Main Street, Portland, OR, United States"),
        "parse_salary": (parse_salary, "- Pay: £38,000 - £44,000 a year"),
        "parse_date": (parse_date, "- Posted 3 May 2027"),
    }
    print(f"{f'An ad of {len(body):,} characters':<32}{'CPU ms':>8}")
    for name, (read, text) in usual.items():
        milliseconds(read, text, 2)  # loads the tables
        print(f"{name:<32}{milliseconds(read, text, 50 if quick else 500):>8.3f}")

    size = 1_000 if quick else 15_000
    print(f"\n{'Slowest hostile input':<32}{size:>8,}{size * 10:>8,}  characters, in CPU ms")
    for name, read in READERS.items():
        read("xyzzy " * 20)
        large, piece = max(
            (milliseconds(read, piece * (size * 10 // len(piece)), 1), piece) for piece in HOSTILE
        )
        small = milliseconds(read, piece * (size // len(piece)), 3)
        print(f"{name:<18}{piece!r:<14.14}{small:>8.2f}{large:>8.2f}  ×{large / small:.0f}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
