"""Removing the parts of a file that a killed job was sending to an S3 bucket.

S3 keeps them, and charges for them, until the upload is aborted. No listing of files shows them.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from overbank.store.backends import Backend, BucketBackend

# Another server may be sending the file still, and if so it adds a part far more often than this.
IDLE = timedelta(hours=1)


def abort_unfinished_uploads(backend: Backend, idle: timedelta = IDLE) -> None:
    if not (isinstance(backend, BucketBackend) and "s3" in backend.files.protocol):
        return
    call, (bucket, folder, _) = backend.files.call_s3, backend.files.split_path(backend.root)
    # This lists a thousand at most, which leaves any others to the next clean-up.
    listed = call("list_multipart_uploads", Bucket=bucket, Prefix=folder and f"{folder}/")
    for upload in listed.get("Uploads", []):
        named = {"Bucket": bucket, "Key": upload["Key"], "UploadId": upload["UploadId"]}
        times = [
            upload.get("Initiated"),
            *(each["LastModified"] for each in _last_parts(call, named)),
        ]
        if (known := [*filter(None, times)]) and max(known) < datetime.now(UTC) - idle:
            call("abort_multipart_upload", **named)


def _last_parts(call: Any, upload: dict[str, str]) -> list[dict[str, Any]]:
    page = call("list_parts", **upload)
    while page.get("IsTruncated"):
        page = call("list_parts", **upload, PartNumberMarker=page["NextPartNumberMarker"])
    return list(page.get("Parts", []))
