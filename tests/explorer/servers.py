"""Helpers that start an explorer and send it requests."""

import csv
import io
import json
import time
from contextlib import contextmanager

import pytest

import wordvane

JSON_HEADERS = {"Content-Type": "application/json"}
TIMEOUT_SECONDS = 60
POLL_INTERVAL_SECONDS = 0.03


def start_explorer(*models, port=0, browser=False, **options):
    """Start an explorer in the background, or skip the test if the extra is not installed."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    return wordvane.explore(*models, port=port, browser=browser, block=False, **options)


def create_client(url):
    return pytest.importorskip("httpx").Client(base_url=url, trust_env=False, timeout=120)


@contextmanager
def start_with_client(*models, **options):
    """Start an explorer and yield an HTTP client for it."""
    with start_explorer(*models, **options) as explorer, create_client(explorer.url) as client:
        yield client


def post_json(client, endpoint, /, **body):
    # httpx's own encoder rejects NaN and lone surrogates, which some tests send.
    return client.post(f"api/{endpoint}", content=json.dumps(body), headers=JSON_HEADERS)


def parse_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def wait_until(is_ready, description="the condition"):
    # Counting polls instead of seconds extends the timeout on a busy machine.
    for _ in range(round(TIMEOUT_SECONDS / POLL_INTERVAL_SECONDS)):
        if is_ready():
            return
        time.sleep(POLL_INTERVAL_SECONDS)
    pytest.fail(f"timed out waiting for {description}")
