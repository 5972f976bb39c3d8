import pytest

from indwell.errors import BadInput
from indwell.settings import Settings, load_settings

REMOTE = '[llm]\nurl = "http://127.0.0.1:1/v1"\nmodel = "stored"\napi_key = "secret"'


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(tmp_path / "config.toml", **options)

    return load


def test_without_a_file_it_binds_loopback(tmp_path):
    settings = load_settings(tmp_path / "none.toml")
    assert (settings.host, settings.port) == ("127.0.0.1", 8765)


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffrobot_port = 1\r\ntier = "tiny"\r\n[hearing]\r\nvocabulary = ["Zoë", "Al"]',
        'Version = "1"\nRobot-Port = "1"\nTIER = " Tiny "\n[Hearing]\nvocabulary = "Zoë, Al,"',
    ],
)
def test_files_as_people_write_them(load, content):
    assert load(content) == Settings(robot_port=1, tier="tiny", hearing={"vocabulary": ["Zoë", "Al"]})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("prot = 1", "unknown key 'prot'; did you mean 'port'"),
        ("[llm]\ntimeout = 1", "llm: unknown key 'timeout'; did you mean 'timeout_s'"),
        ("port = 1\nPort = 2", "twice"),
        ("port = 70000", "port: .* 65535"),
        ("version = 2", "version"),
        ('host = ""', "host"),
        ("llm = 1", "llm"),
        ("[llm]\ntimeout_s = inf", "finite"),
        ('[llm]\napi_key = "secret…"', "api_key: .* copy it again"),
        ("[llm]\napi_key = secret", 'line 2.* needs "quotes"'),
        ("port =\u00a01", "line 1.* no-break space"),
        ("tier = “tiny”", "left double quotation mark"),
        ("port =\n", "line 1"),
        ("port = " + "[" * 5000, "not valid TOML"),
        ("port = 1".encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_is_named(load, content, words):
    with pytest.raises(BadInput, match=rf"config\.toml.*{words}") as refusal:
        load(content)
    assert "secret" not in str(refusal.value)


def test_options_win_over_the_file(load):
    settings = load(f'port = 1\ntier = "small"\n{REMOTE}', port=0, tier=None, llm_model="given")
    assert (settings.port, settings.tier, settings.llm.model) == (0, "small", "given")
    assert settings.llm.api_key.get_secret_value() == "secret"


def test_the_stored_key_goes_to_no_other_server(load):
    llm = load(REMOTE, llm_url="http://127.0.0.1:2/v1").llm
    assert (llm.api_key, llm.model) == (None, None)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"port": -1}, "port"), ({"llm_url": "localhost:1"}, "http"), ({"llm_model": "big"}, "Add --llm-url")],
)
def test_a_wrong_option_is_named(load, options, words):
    with pytest.raises(BadInput, match=words):
        load("", **options)
