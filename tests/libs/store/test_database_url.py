"""Postgres URLs as hosts hand them out.

Read from postgresql.org/docs/17/libpq-connect.html,
neon.com/docs/get-started-with-neon/connect-neon and
supabase.com/docs/guides/database/connecting-to-postgres.
"""

import asyncio

import pytest

from peerage_domain.errors import StartupError
from peerage_store.database import check_url, open_pool, read_url
from tests.harness.pgbouncer import pgbouncer
from tests.harness.stack import new_database, run_cli


@pytest.fixture
async def pooler(postgres):
    async with pgbouncer(await new_database(postgres)) as started:
        yield started


async def setting(url, name="application_name"):
    async with open_pool(url, 1) as pool:
        return await pool.fetchval("SELECT current_setting($1)", name)


@pytest.mark.parametrize(
    "parameters",
    [
        "connect_timeout=15&channel_binding=prefer&gssencmode=disable&sslcertmode=allow",
        "connect_timeout=0&keepalives=1&keepalives_idle=30&tcp_user_timeout=9&sslsni=1",
        "schema=public&connection_limit=1&pool_timeout=20&supa=base-pooler.x",
        "ssl=false&client_encoding=LATIN1&target_session_attrs=read-write&sslmode=",
    ],
)
async def test_parameters_of_libpq_and_of_other_drivers_do_not_stop_it(postgres, parameters):
    assert (await setting(f"{postgres}&{parameters}")).startswith("peerage-service/")


async def test_settings_still_reach_the_server_and_a_drivers_name_is_passed_over(postgres):
    url = postgres.replace("postgresql:", "postgresql+psycopg:")
    url += "&options=-c%20work_mem%3D7MB&lock_timeout=3s"

    assert [await setting(url, name) for name in ("work_mem", "lock_timeout")] == ["7MB", "3s"]


async def test_connect_timeout_ends_the_wait_for_a_silent_server():
    held = []
    async with await asyncio.start_server(lambda _, out: held.append(out), "127.0.0.1", 0) as mute:
        url = f"postgresql://u@127.0.0.1:{mute.sockets[0].getsockname()[1]}/d?connect_timeout=1"
        with pytest.raises(StartupError, match="no answer"):
            await asyncio.wait_for(setting(url), 9)
        held[0].close()


@pytest.mark.parametrize(
    "guard", ["require_auth=scram-sha-256", "gssencmode=require", "requirepeer=x", "sslcrldir=/x"]
)
async def test_a_guard_that_cannot_be_enforced_is_refused_by_name(postgres, guard):
    with pytest.raises(StartupError, match=f"cannot enforce {guard.partition('=')[0]}"):
        await setting(f"{postgres}&{guard}")


@pytest.mark.parametrize("password", ["sec@ret", "sec/ret", "sec?r=et", "sec#ret", "[secret]"])
def test_a_password_that_is_not_encoded_is_named_as_the_cause_and_not_shown(password):
    with pytest.raises(StartupError, match="percent-encoded") as refused:
        read_url(f"postgresql://ada:{password}@127.0.0.1/app")
    assert "sec" not in str(refused.value)


@pytest.mark.parametrize("asked", ["sslmode=require&channel_binding=require", "sslrootcert=system"])
async def test_channel_binding_gives_way_to_a_checked_certificate(pooler, asked, monkeypatch):
    url, certificate = pooler
    url += f"?pgbouncer=true&{asked}"
    with pytest.raises(StartupError, match="certificate verify failed"):
        await setting(url)

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert await setting(url)
    with pytest.raises(StartupError, match="mismatch"):
        await setting(url.replace("localhost", "127.0.0.1"))


async def test_the_check_of_a_url_warns_of_channel_binding_and_a_pool_does_not(pooler, caplog):
    url, certificate = pooler
    url += f"?pgbouncer=true&channel_binding=require&sslrootcert={certificate}"
    await setting(url)
    assert "has no channel binding" not in caplog.text

    check_url(url)
    assert caplog.text.count("has no channel binding") == 1


@pytest.mark.parametrize(
    ("place", "pooled", "keeps_statements"),
    [
        ("ep-a-1.us-east-2.aws.neon.invalid/db", False, True),
        ("ep-a-1-pooler.us-east-2.aws.neon.invalid/db", True, True),
        ("aws-0-eu-west-1.pooler.supabase.invalid:5432/postgres", False, True),
        ("aws-0-eu-west-1.pooler.supabase.invalid:6543/postgres", True, False),
        ("[::1]:5432,b.rds.invalid:5433/db", False, True),
    ],
)
def test_a_hosts_transaction_pooler_is_known_by_its_address(place, pooled, keeps_statements):
    url = read_url(f"postgres://postgres.ref:p%40ss@{place}")
    assert (url.pooled, url.keeps_statements, url.shown) == (pooled, keeps_statements, place)


@pytest.mark.slow
async def test_it_migrates_remembers_and_backs_up_through_a_transaction_pooler(
    pooler, start_stack, tmp_path
):
    url, certificate = pooler
    url += f"?pgbouncer=true&connect_timeout=15&channel_binding=require&sslrootcert={certificate}"
    stack = await start_stack(database_url=url)
    api = stack.api()

    await asyncio.gather(*(api.say(f"s{n}", "ada", f"I own {n} hives.") for n in range(2, 10)))
    await api.settle()

    assert len(await api.believed("ada")) == 8
    assert await setting(url, "enable_seqscan") == "on"
    assert stack.log.read_text().count("has no channel binding") == 1
    url = url.replace("channel_binding=require", "ssl=true")  # This pooler asks for no password.
    code, _, errors = await run_cli("backup", tmp_path / "dump", database_url=url)
    assert code == 0, errors
