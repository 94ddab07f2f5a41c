"""Sending large files to an S3 bucket: the memory that takes, and what a killed job leaves."""

import tracemalloc
from datetime import timedelta

import pytest
import yaml

from overbank.server import config
from overbank.server.operations.unfinished_uploads import abort_unfinished_uploads
from tests.server.harness import Bucket

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with Bucket(tmp_path_factory.mktemp("bucket")) as s3:
        yield s3


@pytest.fixture
def backend(s3, tmp_path):
    (tmp_path / "server.yml").write_text(yaml.safe_dump({"overbank": s3.settings}))
    return config.load(tmp_path / "server.yml").deployment.backend()


def test_only_the_stores_own_idle_uploads_are_aborted(s3, backend):
    def unfinished():
        return {each["Key"] for each in s3.bucket.list_multipart_uploads("floods")}

    for key in ("store/results/a/dem.tif", "storeroom/theirs.tif"):
        named = {"Bucket": "floods", "Key": key}
        upload = s3.bucket.call_s3("create_multipart_upload", **named)["UploadId"]
        s3.bucket.call_s3("upload_part", **named, UploadId=upload, PartNumber=1, Body=b"part")
    abort_unfinished_uploads(backend)
    assert len(unfinished()) == 2
    abort_unfinished_uploads(backend, idle=timedelta(0))
    assert unfinished() == {"storeroom/theirs.tif"}


def test_a_large_file_is_sent_a_part_at_a_time(backend):
    with backend.draft() as draft:
        with (draft / "dem.tif").open("wb") as file:
            file.truncate(520 * 2**20)
        tracemalloc.start()
        try:
            backend.publish(draft, "uploads/large")
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert backend.is_intact("uploads/large")
    assert peak < 120 * 2**20
