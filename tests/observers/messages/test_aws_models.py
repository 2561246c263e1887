"""What calls to AWS did, by botocore's own models. Its Stubber checks each request and reply against them."""

from functools import cache

import botocore.session
import pytest
from botocore.stub import Stubber

from tests.support.acting import act

TARGETS = {"Rule": "r", "Targets": [{"Id": "1", "Arn": "arn"}, {"Id": "2", "Arn": "arn"}]}
MAILS = {"DefaultContent": {}, "BulkEmailEntries": [{"Destination": {}}] * 2}
ITEMS = {"t": [{"PutRequest": {"Item": {"a": {"S": "1"}}}}]}
TASK, NO_MEMORY = {"taskDefinition": "export"}, [{"reason": "RESOURCE:MEMORY"}]
DATABASE = {"resourceArn": "arn:aws:rds:::db", "secretArn": "arn:aws:secret"}
RESOURCES = {"ResourceARNList": ["a", "b"], "Tags": {"k": "v"}}


def mails(*statuses):
    return {"BulkEmailEntryResults": [{"Status": status} for status in statuses]}


@cache
def client_of(service):
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    return botocore.session.Session().create_client(service, "us-east-1", endpoint_url="http://127.0.0.1:9", **keys)


@pytest.mark.parametrize(
    ("operation", "given", "reply", "expected"),
    [
        ("events:put_targets", TARGETS, {"FailedEntryCount": 0, "FailedEntries": []}, 2),
        ("events:put_targets", TARGETS, {"FailedEntryCount": 1, "FailedEntries": [{}]}, 1),
        ("events:remove_targets", {"Rule": "r", "Ids": ["1"]}, {"FailedEntryCount": 1}, 0),
        ("events:put_events", {"Entries": [{}]}, {"FailedEntryCount": 1, "Entries": [{"ErrorCode": "x"}]}, 0),
        ("events:put_events", {"Entries": [{}, {}]}, {"FailedEntryCount": 1, "Entries": [{"ErrorCode": "x"}, {}]}, 1),
        ("ecs:run_task", TASK, {"tasks": [], "failures": NO_MEMORY}, 0),
        ("ecs:run_task", TASK, {"tasks": [{"taskArn": "a"}], "failures": NO_MEMORY}, 1),
        ("ecs:describe_tasks", {"tasks": ["a"]}, {"failures": NO_MEMORY}, 0),
        ("sesv2:send_bulk_email", MAILS, mails("MESSAGE_REJECTED", "ACCOUNT_THROTTLED"), 0),
        ("sesv2:send_bulk_email", MAILS, mails("MESSAGE_REJECTED", "SUCCESS"), 1),
        ("dynamodb:batch_write_item", {"RequestItems": ITEMS}, {"UnprocessedItems": ITEMS}, 0),
        ("dynamodb:batch_write_item", {"RequestItems": ITEMS}, {}, 1),
        ("dynamodb:execute_statement", {"Statement": "SELECT * FROM t"}, {}, 0),
        ("resourcegroupstaggingapi:tag_resources", RESOURCES, {"FailedResourcesMap": {"a": {}, "b": {}}}, 0),
        ("resourcegroupstaggingapi:tag_resources", RESOURCES, {"FailedResourcesMap": {"a": {}}}, 1),
        ("rds-data:execute_statement", DATABASE | {"sql": "UPDATE t SET a = 1"}, {}, "unknown"),
        ("lambda:invoke", {"FunctionName": "f"}, {}, "unknown"),
        ("lambda:invoke", {"FunctionName": "f", "InvocationType": "DryRun"}, {}, 0),
    ],
)
def test_what_a_call_did(operation, given, reply, expected):
    service, method = operation.split(":")
    client = client_of(service)
    with Stubber(client) as stubber:
        stubber.add_response(method, reply)
        run = act(lambda: getattr(client, method)(**given))
    assert (run.verdict if run.verdict == "unknown" else run.facts["effect.count"]) == expected
