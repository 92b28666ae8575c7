import http.client
from urllib.parse import urlsplit

import pytest

from tests.explorer.servers import JSON_HEADERS


def test_app_rejects_foreign_host_header(client):
    assert client.get("api/info", headers={"Host": "localhost:1"}).status_code == 200
    for path in ("", "api/info"):
        response = client.get(path, headers={"Host": "localhost.example.org"})
        assert (response.status_code, response.text) == (400, "Invalid host header")


def test_app_rejects_post_without_json_content_type(client):
    assert client.post("api/map", content="{}").status_code == 415


def test_app_rejects_oversized_body_with_or_without_content_length(client):
    body = b" " * 200_000 + b"{}"
    for content in (body, iter([body])):
        assert client.post("api/map", content=content, headers=JSON_HEADERS).status_code == 413


@pytest.mark.parametrize("path", ["/app.py", "/../app.py", "/%2e%2e/app.py", "/page/main.js"])
def test_app_serves_only_page_files(two_model_url, path):
    # Unlike httpx, http.client sends the path without normalizing it.
    connection = http.client.HTTPConnection(urlsplit(two_model_url).netloc)
    connection.request("GET", urlsplit(two_model_url).path.rstrip("/") + path)
    assert connection.getresponse().status == 404
    connection.close()
