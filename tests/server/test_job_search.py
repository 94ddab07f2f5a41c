"""Jobs' titles, the search and cancelling, in each kind of database."""

import json
from email.message import EmailMessage

import pytest
import sqlalchemy as sql
from alembic import command
from alembic.config import Config

from overbank.engine.database import connection
from overbank.engine.database.jobs import Jobs, Search
from overbank.engine.database.labels import search_words
from overbank.engine.database.queue import Queue
from overbank.engine.database.readers import Readers
from overbank.engine.plan import Call, FromStep, FromUpload, Plan
from overbank.server.jobs.titles import named_after
from tests.server.harness import Database

TITLES = [
    "Torridge 100% done",
    "Torridge 1000 done",
    "a_b",
    "axb",
    "back\\slash/",
    "it's; DROP TABLE jobs",
    "Rivière ÉTÉ",
    "Straße",
    "Łódź",
    "Tromso Næss",
    "ДУНАЙ",
    "서울 한강",
    "资江流域",
    "nul\0and\nline",
]


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Database(tmp_path_factory.mktemp("postgres")) as database:
        yield database.settings["database"]


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def empty(request, tmp_path):
    if request.param == "sqlite":
        sessions = connection.connect(f"sqlite:///{tmp_path}/jobs.sqlite")
    else:
        sessions = connection.connect(request.getfixturevalue("postgres"))
        with sessions.begin() as session:
            session.execute(sql.text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    yield sessions
    sessions.kw["bind"].dispose()


@pytest.fixture
def jobs(empty):
    connection.migrate(empty)
    return Jobs(empty)


def plan(title, *files):
    uploads = [FromUpload(href="", upload="key", name=name, options={}) for name in files]
    first = Call(process="factors", values={}, links={"dem": uploads})
    links = {"factors": FromStep(step=0, output="factors")}
    return Plan(calls=[first, Call(process="study", values={"title": title}, links=links)])


def found(jobs, text, user="ana", limit=99):
    search = Search(["accepted"], words=dict.fromkeys(search_words(text), ()))
    return [job.title for job in jobs.newest(user, search, limit)]


def test_a_search_takes_text_as_text_in_any_script_and_case(jobs):
    for title in TITLES:
        jobs.add("ana", plan(title), {}, None)
    for text, title in {
        "100%": "Torridge 100% done",
        "%": "Torridge 100% done",
        "DONE 1000": "Torridge 1000 done",
        "_": "a_b",
        "\\": "back\\slash/",
        "/": "back\\slash/",
        "it's;": "it's; DROP TABLE jobs",
        "riviere été": "Rivière ÉTÉ",
        "STRASSE": "Straße",
        "lodz": "Łódź",
        "ŁÓDŹ": "Łódź",
        "tromsø naess": "Tromso Næss",
        "дунай": "ДУНАЙ",
        "한강": "서울 한강",
        "流域": "资江流域",
        "nul": "nul and line",
    }.items():
        assert found(jobs, text) == [title], text
    assert found(jobs, "torridge thames") == []


def test_a_search_finds_files_and_shared_jobs_and_no_one_elses(jobs):
    ids = {
        owner: jobs.add(owner, plan(owner, "Lidar_2021.tif"), {}, None).id
        for owner in ("ana", "ben", "cy", "di")
    }
    for owner, readers in {"ana": ["*"], "ben": ["ana", "*"], "cy": ["ben"]}.items():
        Readers(jobs.sessions).set(ids[owner], readers)
    assert sorted(found(jobs, "lidar_2021")) == ["ana", "ben"]
    assert len(found(jobs, "", limit=1)) == 1


def test_a_long_title_and_many_files_still_make_a_job(jobs):
    files = [f"{chr(0x4E00 + 7 * number)}{number**5:x}.tif" for number in range(900)]
    job = jobs.add("ana", plan("🌊" * 5000, *files), {}, None)
    assert (found(jobs, files[0]), job.files["factors"]) == (["🌊" * 200], files)


def test_a_job_of_the_first_format_gets_its_title_and_files(empty):
    with empty.begin() as session:
        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", str(connection.MIGRATIONS))
        command.upgrade(config, "1")
        insert = """INSERT INTO jobs (id, owner, process, status, message, created, updated, lease,
            calls, attempts, request, reports, plan)
            VALUES ('old', 'ana', 'study', 'accepted', '', 1, 1, 0, 2, 0, '{}', '{}', :plan)"""
        stored = json.dumps(plan("Taw", "dem.tif").model_dump())
        session.execute(sql.text(insert.replace(":plan", f"'{stored}'")))
    connection.migrate(empty)
    assert found(Jobs(empty), "taw DEM") == ["Taw"]
    assert Jobs(empty).find("old", "ana").files == {"factors": ["dem.tif"]}


def test_of_a_cancel_and_a_jobs_end_the_first_stands(jobs):
    queue = Queue(jobs.sessions)
    for _ in range(2):
        jobs.add("ana", plan("a"), {}, None)
    ended, cancelled = (attempt.claim for attempt in queue.claim(2))
    queue.succeed(ended, "key")
    for claim in (ended, cancelled):
        jobs.cancel(claim.job)
    queue.succeed(cancelled, "key")
    after = [jobs.find(claim.job, "ana") for claim in (ended, cancelled)]
    assert [(job.status, job.result) for job in after] == [
        ("successful", "key"),
        ("dismissed", None),
    ]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Torridge: dem.tif", "Torridge dem.tif.zip"),
        ('../a"; filename="b.exe\r\nSet-Cookie: c', "a filename= b.exe Set-Cookie c.zip"),
        ("서울 한강 100%", "서울 한강 100.zip"),
        ("🌊" * 200, "🌊" * 37 + ".zip"),
        ("...", "Job.zip"),
    ],
)
def test_the_standard_library_reads_a_downloads_name(title, name):
    header = named_after(title, ".zip", "attachment")["Content-Disposition"]
    assert (header.isascii(), header.isprintable()) == (True, True)
    # It takes the first of two names, where a browser prefers the one with a star.
    (message := EmailMessage())["Content-Disposition"] = f"attachment;{header.rpartition(';')[2]}"
    assert message.get_filename() == name
