import pytest

from effectspan.observers.uris import safe_url


@pytest.mark.parametrize(
    ("url", "safe"),
    [
        ("https://ada:pw@API.example.com:443/v1/issues/PROJ-12?key=k#f", "https://api.example.com/v1/issues/PROJ-12"),
        ("https://slack.com/api/chat.postMessage", "https://slack.com/api/chat.postMessage"),
        ("http://[::1]:8080/", "http://[::1]:8080"),
        ("https://hooks.slack.com/services/T0/B0/abc", "https://hooks.slack.com/*"),
        ("https://discord.com/api/webhooks/123/plain", "https://discord.com/api/webhooks/*"),
        ("https://api.telegram.org/bot123:AAH-x/sendMessage", "https://api.telegram.org/*/sendMessage"),
        ("https://maker.example.com/with/key/plain", "https://maker.example.com/with/key/*"),
        ("https://example.com/users/ada@example.com/name", "https://example.com/users/*/name"),
        ("https://example.com/a/0b8f3c1e-77aa-4e0b-9c55-1f2e3d4c5b6a", "https://example.com/a/*"),
        ("https://example.com/cart;jsessionid=abc", "https://example.com/*"),
        ("https://example.com/in/my-secret-word", "https://example.com/in/*"),
        ("https://example.com/in/xQzRtKpLmNbV", "https://example.com/in/*"),
        ("https://example.com/apis/v1beta1/oauth2/strengths", "https://example.com/apis/v1beta1/oauth2/strengths"),
        ("https://example.com/orders/1234/lines/7", "https://example.com/orders/1234/lines/7"),
        ("https://example.com/call/415/555/0123/now", "https://example.com/call/*/*/*/now"),
        ("https://example.com/otp/ann/4821", "https://example.com/otp/ann/*"),
    ],
)
def test_only_plain_words_and_numbers_are_kept(url, safe):
    assert safe_url(url) == safe
