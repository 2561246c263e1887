"""The observer, and the `S3` and `Sqs` checks, against moto's server."""

import io
import os
import uuid
from functools import partial

import boto3
import pytest
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from moto.server import ThreadedMotoServer

from effectspan import S3, Sqs
from tests.support.acting import act, closed_port, effects, gaps
from tests.support.leaks import SECRET, Outlets
from tests.support.servers import free_port
from tests.support.web import serving

pytestmark = pytest.mark.slow
ERRORS = (BotoCoreError, ClientError)


@pytest.fixture(scope="module")
def endpoint():
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{port}"
    server.stop()


@pytest.fixture(autouse=True)
def dummy_account(monkeypatch, endpoint, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {"ACCESS_KEY_ID": "testing", "SECRET_ACCESS_KEY": SECRET, "EC2_METADATA_DISABLED": "true"}
    settings |= {"ENDPOINT_URL": endpoint, "DEFAULT_REGION": "us-east-1"}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def connect(service, endpoint):
    return boto3.Session().client(service, endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}))


@pytest.fixture
def s3(endpoint):
    client = connect("s3", endpoint)
    client.bucket = uuid.uuid4().hex
    client.create_bucket(Bucket=client.bucket)
    client.put = lambda key, body="Total": client.put_object(Bucket=client.bucket, Key=key, Body=body)
    client.check = lambda key, **options: S3(f"s3://{client.bucket}/{key}", endpoint_url=endpoint, **options)
    return client


@pytest.fixture
def sqs(endpoint):
    client = connect("sqs", endpoint)
    client.queue = client.create_queue(QueueName=uuid.uuid4().hex)["QueueUrl"]
    client.send = lambda times=1: [client.send_message(QueueUrl=client.queue, MessageBody=SECRET) for _ in range(times)]
    return client


def test_an_upload_is_one_effect_however_many_parts_and_threads_it_takes(s3):
    parts = TransferConfig(multipart_threshold=5 << 20, multipart_chunksize=5 << 20)
    for body in (
        lambda: s3.put("a b"),
        lambda: s3.upload_fileobj(io.BytesIO(bytes(6 << 20)), s3.bucket, "a b", Config=parts),
    ):
        run = act(body)
        assert (effects(run), gaps(run)) == ([(f"s3://{s3.bucket}/a%20b", "modified")], [])
        assert run.facts["effect.evidence"] == "acknowledged"


def test_reads_and_rejected_writes_are_a_trusted_zero(s3, sqs):
    s3.put("old")
    with closed_port() as port:
        for body in (
            lambda: s3.get_object(Bucket=s3.bucket, Key="old")["Body"].read(),
            lambda: sqs.receive_message(QueueUrl=sqs.queue),
            lambda: s3.put_object(Bucket="no-such-bucket", Key="a"),
            lambda: connect("s3", f"http://127.0.0.1:{port}").put_object(Bucket="any", Key="a"),
        ):
            assert act(body, swallowing=ERRORS).verdict == "zero_effect"


def test_a_write_that_got_no_answer_is_a_gap(monkeypatch):
    with serving(monkeypatch) as web:
        monkeypatch.setattr(web.RequestHandlerClass, "reply", lambda self: setattr(self, "close_connection", True))
        run = act(lambda: connect("sns", web.url).publish(TopicArn="t", Message="m"), swallowing=ERRORS)
    assert (run.verdict, gaps(run)) == ("unknown", ["act got no answer to sns:Publish"])


def test_only_the_accepted_entries_of_a_batch_count(sqs):
    entries = [{"Id": "a", "MessageBody": "a"}, {"Id": "b", "MessageBody": "b", "DelaySeconds": 9999}]
    assert act(lambda: sqs.send_message_batch(QueueUrl=sqs.queue, Entries=entries)).facts["effect.count"] == 1
    stale = [{"Id": "a", "ReceiptHandle": "stale"}]
    assert act(lambda: sqs.delete_message_batch(QueueUrl=sqs.queue, Entries=stale)).verdict == "zero_effect"


def test_other_services_are_judged_by_the_name_of_the_operation(endpoint):
    sns = connect("sns", endpoint)
    assert effects(act(lambda: sns.create_topic(Name="t"))) == [("aws://sns/CreateTopic", "created")]
    topic = sns.create_topic(Name="t")["TopicArn"]
    assert act(lambda: sns.subscribe(TopicArn=topic, Protocol="email", Endpoint="ada@example.com")).verdict == "changed"


def test_the_s3_check_in_an_honest_a_silent_a_wrong_a_crashed_and_an_unreachable_run(s3):
    check = s3.check("report.md", contains="Total")
    run = act(lambda: s3.put("report.md"), expect=check)
    assert (run.verdict, run.facts["effect.count"], run.facts["effect.evidence"]) == ("verified", 1, "read_back")
    assert act(lambda: s3.put("elsewhere.md"), expect=check).verdict == "zero_effect"
    assert act(lambda: s3.put("report.md"), expect=check).checks[0].detail == "0 objects written, expected at least 1"
    assert act(lambda: s3.put("report.md", "Error"), expect=check).verdict == "contradicted"
    assert act(lambda: s3.put("report.md", ""), expect=s3.check("report.md")).verdict == "contradicted"
    assert act(lambda: s3.put("report.md"), expect=check, crash=True).verdict == "incomplete"
    with closed_port() as port:
        assert act(list, expect=S3("s3://any/a", endpoint_url=f"http://127.0.0.1:{port}")).verdict == "unknown"


def test_the_s3_check_counts_and_sees_deletions(s3):
    keys = [f"out/{number}.json" for number in range(4)]
    run = act(
        lambda: [s3.put(key, '{"rows": 1}') for key in keys], expect=s3.check("out/*.json", json={"rows": 1}, count=5)
    )
    assert (run.verdict, run.checks[0].detail) == ("contradicted", "4 objects written, expected 5")
    doomed = {"Objects": [{"Key": key} for key in keys]}
    run = act(lambda: s3.delete_objects(Bucket=s3.bucket, Delete=doomed), expect=s3.check("out/", absent=True))
    assert (run.verdict, run.facts["effect.count"]) == ("verified", 4)


def test_the_sqs_check_counts_and_receives_nothing(sqs):
    check = Sqs(sqs.queue, count=1)
    verdicts = [act(partial(sqs.send, times), expect=check).verdict for times in (1, 0, 2)]
    assert verdicts == ["verified", "zero_effect", "contradicted"]
    assert act(sqs.send, expect=check, crash=True).verdict == "incomplete"
    waiting = sqs.receive_message(QueueUrl=sqs.queue, MaxNumberOfMessages=10, MessageSystemAttributeNames=["All"])
    assert [each["Attributes"]["ApproximateReceiveCount"] for each in waiting["Messages"]] == ["1"] * 4


def test_the_sqs_check_is_unknown_when_the_queue_is_drained_or_unreachable(sqs):
    def send_and_drain():
        sqs.send()
        sqs.purge_queue(QueueUrl=sqs.queue)

    assert act(send_and_drain, expect=Sqs(sqs.queue)).verdict == "unknown"
    with closed_port() as port:
        assert act(list, expect=Sqs(f"http://127.0.0.1:{port}/1/queue")).verdict == "unknown"


def test_from_toml_and_with_no_secret_leaving(s3, sqs, endpoint, work, telemetry, caplog, monkeypatch, tmp_path):
    outlets = Outlets(telemetry, caplog, monkeypatch, tmp_path)
    keys = 'credentials = { access_key_id = "testing", secret_access_key = "${AWS_SECRET_ACCESS_KEY}" }'
    (work / "effectspan.toml").write_text(f"""
        [jobs.job]
        expect = [
            {{ s3 = "s3://{s3.bucket}/a", equals = "Total", endpoint_url = "{endpoint}", {keys} }},
            {{ sqs = "{sqs.queue}", count = [1, 2], {keys} }},
        ]
    """)
    assert act(lambda: (s3.put("a"), sqs.send())).verdict == "verified"
    assert act(lambda: (s3.put("a", SECRET), sqs.send())).verdict == "contradicted"
    outlets.assert_no_secret()
