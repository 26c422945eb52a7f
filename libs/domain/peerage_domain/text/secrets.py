"""Masks secrets in text before it is stored.

It runs on every write, so RE2 first looks in one pass for any sign of a secret. Most texts have
none. Every rule repeats only up to a bound or to a delimiter, which keeps the time linear.
"""

import re
from collections.abc import Callable

import re2

MASK = "[secret]"

_KEY_FORMS = r"""sk-(?:proj-|ant-|or-|svcacct-)[\w-]{20,} sk-[A-Za-z0-9]{20,}
    [sr]k_(?:live|test)_\w{16,} whsec_[\w+/=]{20,}
    gh[pousr]_\w{30,} github_pat_\w{30,} glpat-[\w-]{20,} (?:AKIA|ASIA)[A-Z0-9]{16}
    xox[abeprs]-[\w-]{10,} xapp-\d-[\w-]{10,} AIza[\w-]{35} ya29\.[\w.-]{20,} GOCSPX-[\w-]{20,}
    hf_[A-Za-z0-9]{30,} npm_[A-Za-z0-9]{30,} pypi-AgE[\w-]{30,} gsk_\w{30,} xai-[A-Za-z0-9]{30,}
    pplx-[A-Za-z0-9]{30,} r8_\w{30,} do[opr]_v1_\w{40,} shp(?:at|ss|ca)_\w{30,} dckr_pat_[\w-]{20,}
    hvs\.[\w-]{24,} hch-[\w-]{20,} SG\.[\w-]{20,}\.[\w-]{20,} AGE-SECRET-KEY-1\w{50,}
    eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,} \d{8,10}:AA[\w-]{30,}""".split()  # noqa: SIM905
_NAMES = (
    r"password|passwd|passphrase|passcode|pwd|[_-]pass|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|account|signing|encryption|license|master)[ _-]?key"
)
_SPOKEN_NAMES = r"passwort|contraseña|senha|mot de passe|пароль|密码|密碼|パスワード|비밀번호"

_ANY_SIGN = re2.compile(
    "|".join(
        [
            *(re.sub(r"\{(\d+),\}.*", r"{\1}", form) for form in _KEY_FORMS),
            rf"(?i:{_NAMES}|{_SPOKEN_NAMES}|bearer |authorization|\bpin\b|cv[vc]|sig(?:nature)?=)",
            r"_KEY|PRIVATE KEY|://[^\s/]*@|hooks\.slack|/webhooks/|[?&]key=|curl |mysql",
            r"(?:\d[ \x{a0}-]?){13}",
        ]
    ).encode()
)

# In each rule, the last group that matches is the secret.
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).)*-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)+[\w+/=]{20,})+))",
    re.S,
)
_KEY = re.compile(rf"(?<![\w-])({'|'.join(_KEY_FORMS)})", re.A)
_IN_A_URL = re.compile(
    r"://[^\s/:@]{0,200}:([^\s/]{1,300})@(?=[\w\[])"
    r"|(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"
    r"|[?&](?:key|sig|signature|X-Amz-Signature)=([\w%+/=-]{20,})"
)
_IN_A_COMMAND = re.compile(
    r"""\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,100}:([^\s"']+)"""
    r"|\bmysql(?:dump)? [^\n]{0,200}?(?<= )-p(\S{4,})"
    r"|--(?:password|token|api-key|secret) ([^\s=-]\S*[\d!@#%]\S*)"
)
_HEADER = re.compile(
    r"""(?:authorization["']?: ?["']?(?:basic|bearer|token) ([\w.~+/=-]{8,})"""
    r"|\bbearer ([\w.~+/=-]{20,}))",
    re.I | re.A,
)
_VALUE = r"""(?:"([^"\n]{1,500})"|'([^'\n]{1,500})'|`([^`\n]{1,500})`|([^\s"'`]{1,2000}))"""
_ASSIGNED = re.compile(
    rf"""(?P<name>(?i:{_NAMES})|_KEY)["'*]{{0,2}}"""
    rf"""(?P<sign> ?(?::=|=>|[=:])(?!=)\*{{0,2}} ?){_VALUE}"""
)
_SPOKEN = re.compile(
    rf"(?P<name>\b(?:{_NAMES})|{_SPOKEN_NAMES})(?: (?:for|to|of|on) [\w .'-]{{1,40}}?)?"
    rf"(?: (?:is|was|to|ist|lautet|es|é|est)(?: now)?:? | ?[是为は：:] ?|[는은] )(?=[!-~]){_VALUE}",
    re.I,
)
_SHORT_CODE = re.compile(
    r"\b(?:pin|cv[vc]2?|passcode)(?: code| number)?(?: is|:|=) ?(\d{3,8})\b", re.I
)
_CARD = re.compile(
    r"(?<![\w.+/=#-])(?:\d{13,19}|\d{4}([ \xa0-])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}))"
    r"(?![\w/-]|\.\d)"
)
_ISSUED = re.compile(
    r"4\d{15}|4\d{12}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{17}"
)
_OTHER_NUMBER = re.compile(
    r"\b(?:id|order|tracking|imei|isbn|serial|invoice)\b\W{0,4}(?:\w+\W+)?$", re.I
)

_STAND_IN = re.compile(
    r"[$%]\W?[A-Za-z_]+\W?$|\$[{(]|\{|<|\[|\*+$|\.\.\.|x{3,}$|your[\w-]*$"
    r"|(?:none|null|nil|true|false)$",
    re.I,
)
# Code that names where a secret comes from, or its type.
_EXPRESSION = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$|[~.]?/|\w+://")
_PUNCTUATION = ".,;)]}\\"


def may_hold_secret(text: str) -> bool:
    return bool(_ANY_SIGN.search(text.encode(errors="replace")))


def mask_secrets(text: str) -> str:
    if not may_hold_secret(text):
        return text
    for rule in (_PRIVATE_KEY, _KEY, _IN_A_URL, _IN_A_COMMAND, _HEADER, _SHORT_CODE):
        text = _masked(text, rule, lambda found, value: True)
    text = _masked(text, _ASSIGNED, _is_assigned_secret)
    text = _masked(text, _SPOKEN, _is_spoken_secret)
    return _CARD.sub(lambda found: MASK if _is_card(found) else found[0], text)


def _masked(
    text: str, rule: re.Pattern[str], is_secret: Callable[[re.Match[str], str], bool]
) -> str:
    def replace(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        value = text[start:end]
        if end == found.end():
            value = _bare(value)
        if not value or _STAND_IN.match(value) or not is_secret(found, value):
            return found[0]
        return text[found.start() : start] + MASK + text[start + len(value) : found.end()]

    return rule.sub(replace, text)


def _bare(value: str) -> str:
    """An unquoted value ends before the next parameter, or the sentence's own punctuation."""
    return re.split(r"[&;](?=\w{1,30}=)|[\u3000-\u9fff\uac00-\uffef]", value, maxsplit=1)[0].rstrip(
        _PUNCTUATION
    )


def _is_assigned_secret(found: re.Match[str], value: str) -> bool:
    name, quoted = found["name"], found.lastindex != found.re.groups
    if name == "PWD" or (not quoted and _EXPRESSION.match(value)):
        return False
    if name == "_KEY":  # As often a cache key or a column as a credential.
        return _is_random(value, least=12)
    if name.isupper() and found["sign"] == "=":
        return len(value) >= 4
    if "pass" in name.lower() or name.lower() == "pwd":
        in_a_url = found["sign"] == "=" and found.string[found.start() - 1 : found.start()] in "?&;"
        return ((quoted and " " not in value) or in_a_url or _is_unlike_a_word(value)) and len(
            value
        ) > 3
    return _is_random(value, least=8)


def _is_spoken_secret(found: re.Match[str], value: str) -> bool:
    if re.search("key|token|secret|credential", found["name"], re.I):
        return _is_random(value, least=12)
    quoted = found.lastindex != found.re.groups
    return len(value) > 3 and (
        quoted or (_is_unlike_a_word(value) and not _EXPRESSION.match(value))
    )


def _is_unlike_a_word(value: str) -> bool:
    return bool(re.search(r"[\d@#$%^&+]|!.", value)) and not re.match(
        r"\d+-?(?:char|digit|bit)", value
    )


def _is_random(value: str, *, least: int) -> bool:
    if len(value) < least or " " in value:
        return False
    changes_case = len(re.findall("[a-z][A-Z]", value)) >= 5
    return changes_case or (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def _is_card(found: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", found[0])
    before = found.string[max(0, found.start() - 30) : found.start()]
    if not _ISSUED.fullmatch(digits) or _OTHER_NUMBER.search(before):
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
