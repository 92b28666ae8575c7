from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.explorer.servers import create_client, post_json, start_explorer, wait_until


@pytest.fixture
def explorer(speeches_path):
    with start_explorer(corpus=speeches_path, column="text") as explorer:
        yield explorer


@pytest.fixture
def client(explorer):
    with create_client(explorer.url) as client:
        yield client


@pytest.fixture
def start_contrast(client, slow_contrast):
    """A function that sends a named request, waits until it has a job, and returns its future."""

    def start(request_id, by):
        headers = {"Wordvane-Request": request_id}
        future = pool.submit(client.post, "api/contrast", json={"by": by}, headers=headers)
        wait_until(
            lambda: any(
                job["stage"] == "Blocked"
                for job in client.get("api/progress", params={"requests": request_id}).json()[
                    "work"
                ]
            )
        )
        return future

    with ThreadPoolExecutor(3) as pool:
        yield start
        slow_contrast.may_finish.set()


def test_cancel_affects_only_the_named_requests(client, start_contrast, slow_contrast):
    first, second = start_contrast("a", "party"), start_contrast("b", "party")
    third = start_contrast("c", "year")
    post_json(client, "cancel", requests=["a", "c"])
    assert (first.result().status_code, third.result().status_code) == (409, 409)
    wait_until(lambda: slow_contrast.stopped == ["year"])
    slow_contrast.may_finish.set()
    assert second.result().json()["differences"][0]["word"] == "bank"
    assert slow_contrast.started == ["party", "year"]


def test_job_without_a_client_is_canceled_after_a_timeout(client, slow_contrast, monkeypatch):
    monkeypatch.setattr("wordvane.explorer.jobs.REJOIN_TIMEOUT_SECONDS", 0.2)
    client.get("api/info")
    with pytest.raises(pytest.importorskip("httpx").ReadTimeout):
        client.post("api/contrast", json={"by": "party"}, timeout=1)
    wait_until(lambda: slow_contrast.stopped == ["party"])


def test_close_is_not_reported_as_a_cancellation(explorer, start_contrast, slow_contrast):
    future = start_contrast("a", "party")
    explorer.close()
    assert future.result().status_code == 503
    wait_until(lambda: slow_contrast.stopped == ["party"])
