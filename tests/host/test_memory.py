import pytest

from overbank.core import memory

MB = 2**20
SECOND = {"memory.max": 500 * MB, "memory.current": 480 * MB}
FIRST = {"memory.limit_in_bytes": 500 * MB, "memory.usage_in_bytes": 480 * MB}


@pytest.mark.parametrize(
    ("own", "folder", "files", "prefix"),
    [
        ("0::/", "", SECOND, ""),
        ("0::/system.slice/overbank.service", "system.slice", SECOND, ""),
        ("4:memory:/docker/abc\n0::/", "memory", FIRST, "total_"),
    ],
)
def test_a_container_has_only_what_is_left(tmp_path, monkeypatch, own, folder, files, prefix):
    (tmp_path / "own").write_text(own)
    (tmp_path / folder).mkdir(exist_ok=True)
    for name, text in (files | {"memory.stat": f"{prefix}inactive_file {10 * MB}"}).items():
        (tmp_path / folder / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    assert memory.available_memory() == 30 * MB
