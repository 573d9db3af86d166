"""The routes for devices, the operator and monitoring. A gateway's are in `gateway`."""

from collections import Counter
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from jobcache.broker.access.enrollment import Invitation
from jobcache.broker.admin.orders import Instruction, Outcome
from jobcache.broker.admin.overview import Listing
from jobcache.broker.admin.service import CredentialRequest, InvitationRequest, LocalAdmin
from jobcache.broker.http.access import MONITOR_ONLY, OPERATOR_ONLY, DeviceId, MessageRoute, Network, Served
from jobcache.contract import VERSION, LeaseRequest, Offer, Receipt, Submission
from jobcache.contract.base import Name
from jobcache.contract.enrollment import Credential, SignedManifest
from jobcache.contract.leases import Upload, UploadRequest

device = APIRouter(prefix="/v1", tags=["device"], route_class=MessageRoute)
operator = APIRouter(
    prefix="/v1/admin", tags=["operator"], route_class=MessageRoute, dependencies=[OPERATOR_ONLY]
)
monitoring = APIRouter(tags=["monitoring"])


@device.post("/enrollments")
def enroll(manifest: SignedManifest, served: Served) -> Credential:
    """Exchange a manifest's one-time token for the device's secret."""
    return served.enrollment.enroll(manifest)


@device.post("/leases")
def lease(request: LeaseRequest, device_id: DeviceId, network: Network, served: Served) -> Offer:
    """Ask for work."""
    offer = served.broker.lease(device_id, request, network=network)
    for granted in offer.leases:
        served.metrics.leased.labels(granted.task_class).inc(len(granted.tasks))
    return served.evidence.signed(offer)


@device.post("/submissions", response_model_exclude_none=True)
def submit(submission: Submission, device_id: DeviceId, served: Served) -> list[Receipt]:
    """Answer a lease, and end it. Sending the same answers again changes nothing."""
    receipts = served.broker.submit(device_id, submission)
    for labels, count in Counter((receipt.outcome, receipt.reason or "") for receipt in receipts).items():
        served.metrics.answers.labels(*labels).inc(count)
    return receipts


@device.post("/uploads")
def upload(request: UploadRequest, device_id: DeviceId, served: Served) -> Upload:
    """Get a short-lived URL that takes one response as evidence."""
    return served.evidence.upload(device_id, request)


async def _admin(served: Served) -> LocalAdmin:
    return LocalAdmin(served.broker, served.public_url)


Admin = Annotated[LocalAdmin, Depends(_admin)]


@operator.get("/lists/{name}")
def listing(name: Listing, admin: Admin) -> list[dict[str, Any]]:
    """One of the operator's lists."""
    return admin.listing(name)


@operator.get("/traces/{device_id}")
def trace(device_id: Name, admin: Admin) -> list[dict[str, Any]]:
    """Each step of a device's scores, with the vote that caused it."""
    return admin.trace(device_id)


@operator.post("/orders")
def order(instruction: Instruction, admin: Admin) -> Outcome:
    """Carry out an order or, without a reason, preview it."""
    return admin.carry_out(instruction)


@operator.post("/invitations")
def invite(request: InvitationRequest, admin: Admin) -> Invitation:
    """Make a signed manifest that enrolls one device."""
    return admin.invitation(request)


@operator.post("/credentials")
def issue_credential(request: CredentialRequest, admin: Admin) -> Credential:
    """Make a credential, whose secret is shown this once."""
    return admin.credential(request)


@operator.delete("/credentials/{credential_id}", status_code=204)
def revoke_credential(credential_id: Name, admin: Admin) -> None:
    """End a credential for good."""
    admin.withdraw(credential_id)


@monitoring.get("/health")
def health(served: Served) -> dict[str, str]:
    """200 while the store answers, else 503."""
    served.broker.read(lambda tx: tx.db.scalar(select(1)))
    return {"status": "ok", "version": VERSION}


@monitoring.get("/metrics", dependencies=[MONITOR_ONLY], response_class=PlainTextResponse)
def metrics(served: Served) -> Response:
    """This process's and the store's metrics, for Prometheus."""
    return Response(served.metrics.text(), media_type=CONTENT_TYPE_LATEST)
