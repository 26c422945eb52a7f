import pytest

from peerage_domain.text.secrets import MASK, mask_secrets

FILLING = "a1B2c3D4" * 5
PEM = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("DEMO_TOKEN={} make deploy", "not-a-real-value-123"),
        ("export DB_PASSWORD={}", "swordfish"),
        ("Use {} for now.", f"sk-proj-{FILLING}"),
        ("密钥{}。", f"ghp_{FILLING}"),
        ("id {}", "AKIA" + "EXAMPLE0" * 2),
        ("it is {}.", f"eyJ{FILLING}.{FILLING}.{FILLING}"),
        ('{{"api_key": "{}", "n": 1}}', FILLING),
        ("password: {}\nuser: ada", "hunter22"),
        ("password = '{}'", "swordfish"),
        ("My wifi password is {}.", "Tr0ub4dor&3"),
        ('The password for the router is "{}"', "correct horse battery"),
        ("我的密码是{}，别说", "abc12345"),
        ("my PIN is {}", "4821"),
        ("postgres://ada:{}@db.example/app", "p@ss:word"),
        ("https://example.com/?access_token={}&page=2", FILLING),
        ("Authorization: Bearer {}", FILLING),
        ("curl -u ada:{} https://example.com", "swordfish"),
        ("Here:\n{}\nThanks", f"{PEM.format('BEGIN')}\n{FILLING}\n{PEM.format('END')}"),
        ("{}\nIt was cut off.", f"{PEM.format('BEGIN')}\n{FILLING}"),
        ("Card {}, expires soon", "4111 1111 1111 1111"),
        ("Amex {}.", "3782-822463-10005"),
        ("pay with {}", "5555555555554444"),
    ],
)
def test_a_secret_is_masked_and_the_text_around_it_stays(template, secret):
    masked = template.format(MASK)

    assert mask_secrets(template.format(secret)) == masked
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "My password is too short, and the token is expired.",
        "The secret is patience. Password: required",
        "password = request.form['password']",
        "def login(password: str, token: Token) -> None:",
        "connect(password=password, max_tokens=4096)",
        "API_TOKEN=$API_TOKEN SECRET_KEY=<your key> PWD=/home/ada SORT_KEY=name",
        "postgres://ada:${PASSWORD}@db and http://localhost:8000/a@b",
        "4111 1111 1111 1112 fails the check",
        "At 1714606200000 ms, order 4111111111111111, pi 3.4111111111111111",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Install sk-learn-compatible-estimators-today",
        "the bearer of bad news",
    ],
)
def test_text_that_only_looks_like_a_secret_is_left_alone(text):
    assert mask_secrets(text) == text
