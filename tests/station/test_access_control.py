"""Access control. Nothing here opens a socket: the addresses are only text in headers and arguments."""

import pytest
from station_rig import get_results, make_frame_bytes, start_client

from tbm import TbmError
from tbm.station.web.access_control import check_access

TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with start_client(tmp_path_factory.mktemp("store")) as client:
        yield client


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:9000"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
        {"host": "other.example:8000", "origin": "http://other.example:8000", "sec-fetch-site": "same-origin"},
        {"host": "127.0.0.1.other.example"},
        {"host": "localhost.other.example:8000"},
    ],
)
def test_cross_site_request_is_rejected(client, headers):
    for response in (
        client.post("/api/inspect", content=make_frame_bytes(), headers=headers),
        client.get("/api/results", headers=headers),
    ):
        assert (response.status_code, response.json()["verdict"]) == (403, "ERROR")
        assert "access-control-allow-origin" not in response.headers
    assert get_results(client) == []


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "LocalHost:8000", "[::1]:8000", "[::1]", "localhost"])
def test_same_origin_request_is_accepted(client, host):
    headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert client.get("/api/results", headers=headers).status_code == 200


def test_cross_site_navigation_is_allowed_and_framing_is_rejected(client):
    navigation_response = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    iframe_response = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"})
    assert (navigation_response.status_code, iframe_response.status_code) == (200, 403)
    assert "frame-ancestors 'none'" in navigation_response.headers["content-security-policy"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "line.example"])
def test_non_loopback_host_requires_token(host):
    with pytest.raises(TbmError, match="needs a token"):
        check_access(host, None)
    with pytest.raises(TbmError, match="at least 16"):
        check_access(host, "short")
    check_access(host, TOKEN)


def test_token_is_required_on_every_route(tmp_path):
    with start_client(tmp_path, token=TOKEN) as client:
        for path in ("/", "/docs", "/openapi.json", "/healthz", "/metrics", "/api/results"):
            assert client.get(path).status_code == 401
            assert client.get(path, auth=("anyone", TOKEN), headers={"host": "line.example"}).status_code == 200
        for invalid_header in (f"Bearer {TOKEN}x", "Bearer", TOKEN, "Basic A", "Bearer é".encode()):
            assert client.get("/healthz", headers={"authorization": invalid_header}).status_code == 401
        bearer = {"authorization": f"Bearer {TOKEN}"}
        assert client.post("/api/inspect", content=make_frame_bytes(), headers=bearer).status_code == 200
        # A browser that was given the password would send it along with another site's request.
        cross_origin_headers = bearer | {"origin": "https://other.example"}
        assert client.post("/api/inspect", content=make_frame_bytes(), headers=cross_origin_headers).status_code == 403
