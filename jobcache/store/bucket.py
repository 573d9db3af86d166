"""The evidence bucket: any S3-compatible storage. The broker only signs URLs; devices move the bytes."""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from jobcache.contract import BadInput, host_of
from jobcache.contract.observation import StoreKind

URL_SECONDS = 300
_RESPONSE_KEY = re.compile(r"evidence/[0-9a-f]{64}/[0-9a-f]{32}")


class Bucket:
    """Credentials and region come from where the AWS tools look, such as AWS_ACCESS_KEY_ID."""

    def __init__(self, name: str, endpoint: str | None = None, url_seconds: int = URL_SECONDS) -> None:
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise BadInput("A bucket needs the s3 extra: pip install 'jobcache[s3]'") from None
        self.name, self._url_seconds = name, url_seconds
        self.kind: StoreKind = "other-s3" if endpoint else "s3"
        session = boto3.Session()
        if session.get_credentials() is None:
            raise BadInput("The bucket needs credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        # With "auto", boto3 signs for AWS's global host, which redirects and so breaks the signature.
        style = "path" if endpoint and not host_of(endpoint).endswith(".amazonaws.com") else "virtual"
        config = Config(signature_version="s3v4", s3={"addressing_style": style})
        self._s3 = session.client("s3", endpoint_url=endpoint, config=config)

    def upload(self, key: str, size: int, md5: str) -> tuple[str, dict[str, str]]:
        """A short-lived URL that takes exactly these bytes, and the headers to send with them."""
        digest = base64.b64encode(bytes.fromhex(md5)).decode()
        return self._signed("put_object", Key=key, ContentLength=size, ContentMD5=digest), {
            "content-md5": digest
        }

    def put_file(self, key: str, file: BinaryIO) -> None:
        """Store a file of any size. The object appears whole or not at all."""
        from boto3.exceptions import Boto3Error
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            self._s3.upload_fileobj(file, self.name, key)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise BadInput(f"Can't write s3://{self.name}/{key}: {error}") from None

    def download(self, key: str) -> str:
        """A short-lived URL that gives one object."""
        return self._signed("get_object", Key=key)

    def keys_before(self, moment: float) -> Iterator[str]:
        """The keys of the responses that were last uploaded before this time."""
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix="evidence/"):
            for each in page.get("Contents", ()):
                if _RESPONSE_KEY.fullmatch(each["Key"]) and each["LastModified"].timestamp() < moment:
                    yield each["Key"]

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:  # many servers refuse the checksum that boto3 puts on a bulk delete
            self._s3.delete_object(Bucket=self.name, Key=key)

    def _signed(self, operation: str, **parameters: object) -> str:
        url: str = self._s3.generate_presigned_url(
            operation, Params={"Bucket": self.name, **parameters}, ExpiresIn=self._url_seconds
        )
        return url
