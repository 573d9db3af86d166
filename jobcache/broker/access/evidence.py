"""The broker's side of the evidence bucket. It signs URLs, and never touches the bytes."""

from jobcache.broker.core import Broker
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Lease, Offer, Refused, Task
from jobcache.contract.leases import Replay, Upload, UploadRequest, key_for
from jobcache.store.bucket import Bucket
from jobcache.store.rows import by_key, put
from jobcache.store.tables import UploadRow, leases, uploads
from jobcache.trust.policy import DAY

BYTES_PER_DAY = 2 * 2**30  # for each device


class Evidence:
    """Signs the URLs by which devices upload and download raw responses."""

    def __init__(self, broker: Broker, bucket: Bucket | None) -> None:
        self._broker, self._bucket = broker, bucket
        broker.bucket = bucket

    def upload(self, device_id: str, request: UploadRequest) -> Upload:
        """Charge an upload to the device's daily quota, and say where to send it."""
        if self._bucket is None:
            raise Refused("no_bucket", "This broker keeps no evidence.")
        self._broker.write(_charge, device_id, request)
        key = key_for(request.hash, request.md5)
        url, headers = self._bucket.upload(key, request.size, request.md5)
        return Upload(store=self._bucket.kind, key=key, url=url, headers=headers)

    def signed(self, offer: Offer) -> Offer:
        """The offer, asking that fetched responses be kept, with a URL for each that a replay needs."""
        if self._bucket is None:
            return offer
        return offer.model_copy(update={"leases": [_signed(lease, self._bucket) for lease in offer.leases]})


def _signed(lease: Lease, bucket: Bucket) -> Lease:
    def signed(task: Task) -> Task:
        replay = Replay.model_validate(task.input)
        replay.downloads.update({stored.key: bucket.download(stored.key) for stored in replay.objects})
        return task.model_copy(update={"input": replay.model_dump(exclude_none=True)})

    if lease.host:
        return lease.model_copy(update={"keep_evidence": True})
    if lease.task_class != "observe" or lease.tasks[0].input is None:
        return lease
    return lease.model_copy(update={"tasks": [signed(task) for task in lease.tasks]})


def _charge(tx: Transaction, device_id: str, request: UploadRequest) -> None:
    lease = by_key(tx.db, leases, [request.lease_id]).get(request.lease_id)
    held = lease and lease.device_id == device_id and lease.open_in and lease.expires_at > tx.now
    if not held:
        raise Refused("unknown_lease", "This device holds no such open lease.")
    today = int(tx.now // DAY)
    before = by_key(tx.db, uploads, [device_id]).get(device_id)
    size = request.size + (before.size if before and before.day == today else 0)
    if size > BYTES_PER_DAY:
        raise Refused("upload_quota", f"A device may upload {BYTES_PER_DAY // 2**30} GiB of evidence a day.")
    put(tx.db, uploads, [UploadRow(device_id, today, size)])
