"""Made-up ads, and a broker whose devices run the real enrichers."""

from random import Random
from string import ascii_lowercase

from jobcache.broker.enrichment import configuration
from jobcache.contract import LeaseRequest, ObservationOptions, Submission
from jobcache.enrich import enrichers
from tests.broker.world import World


def prose(seed, length=300):
    """Words that no other seed gives."""
    random = Random(seed)
    return " ".join("".join(random.choices(ascii_lowercase, k=random.randint(3, 9))) for _ in range(length))


def ad(text="own", **cells):
    """Half of its description is the employer's boilerplate."""
    usual = {
        "title": "Data Engineer",
        "organization": "Acme",
        "location": "Berlin, Germany",
        "language": "en",
    }
    return usual | {"description": f"{prose('boilerplate')}\n\n{prose(text)}"} | cells


class Fleet(World):
    """A World whose devices also enrich. `offered` are their enrichers, and `tamper` alters their answers."""

    def __init__(self, store):
        super().__init__(store, ads=0)
        self.offered = {each.id: each for each in enrichers() if each.id in ("annotate", "match")}
        self.tamper = {}

    def ask(self, link, version="1", **request):
        offered = {name: enricher.version for name, enricher in self.offered.items()}
        return link.lease(LeaseRequest(versions=dict.fromkeys(self.broker.specs, version) | offered))

    def answers(self, link, lease, lie=None):
        if lease.adapter_id not in self.offered:
            return super().answers(link, lease, lie)
        seen = self.offered[lease.adapter_id].run(lease, ObservationOptions(device_id=link.device_id))
        tamper = self.tamper.get((link.device_id, lease.adapter_id), lambda observation, task: observation)
        return Submission(
            lease_id=lease.lease_id, observations=[*map(tamper, seen, lease.tasks, strict=True)]
        )

    def offer(self, name, language_model=None):
        self.offered[name] = next(each for each in enrichers(language_model) if each.id == name)

    def publish(self, *ads):
        """Add ads to the board, and collect it."""
        self.pages |= {self.url(number): cells for number, cells in enumerate(ads, len(self.pages))}
        self.collect()

    def operate(self, call, *args, **kwargs):
        result = self.write(call, *args, **kwargs)
        self.collect()
        return result

    def ran(self, enricher):
        return sum(len(lease.tasks) for lease in self.leases if lease.adapter_id == enricher)

    def waiting(self):
        return self.read(configuration.waiting)

    def row(self, number):
        return next(row for row in self.rows("ads") if row["url"] == self.url(number))

    def roles(self):
        """The ads' numbers, by role."""
        grouped = {}
        for row in self.rows("ads"):
            grouped.setdefault(row["role_id"], []).append(int(row["url"].rpartition("/")[2]))
        assert len(grouped) == self.count("roles")
        return sorted(map(sorted, grouped.values()))
