"""Payouts as an ISO 20022 credit transfer, pain.001.001.09."""

from collections.abc import Sequence
from datetime import UTC, date
from hashlib import sha256
from importlib.resources import files
from itertools import groupby
from typing import Any

from lxml import etree
from stdnum import bic, iban

from worker.errors import Refused
from worker.months import month_text
from worker.settings import PREFIX, Settings
from worker.settlement.money import money_text
from worker.settlement.payouts import Payout
from worker.settlement.providers import Provider

_VERSION = "pain.001.001.09"
_NAMESPACE = f"urn:iso:std:iso:20022:tech:xsd:{_VERSION}"
_NAME_CHARS = 70  # SEPA's limit, half the schema's


def payer_of(settings: Settings) -> Provider:
    for name, standard, value in (
        ("IBAN", iban, settings.payer_iban),
        ("BIC", bic, settings.payer_bic),
    ):
        if value and not standard.is_valid(value):
            raise Refused(f"{PREFIX}PAYER_{name} is not a valid {name}")
    payer = Provider(
        "",
        settings.payer_name or "",
        iban=settings.payer_iban and iban.compact(settings.payer_iban),
        account_number=settings.payer_account_number,
        bic=settings.payer_bic and bic.compact(settings.payer_bic),
    )
    if not (payer.name and has_account(payer)):
        raise Refused(
            f"a bank file needs {PREFIX}PAYER_NAME and {PREFIX}PAYER_IBAN,"
            f" or in its place {PREFIX}PAYER_ACCOUNT_NUMBER and {PREFIX}PAYER_BIC"
        )
    return payer


def has_account(party: Provider) -> bool:
    """A number that is no IBAN does not say which bank it is at."""
    return bool(party.iban or (party.account_number and party.bic))


def bank_file(payouts: Sequence[Payout], payer: Provider, pay_on: date) -> bytes:
    """The same payouts give the same message id, so a bank refuses the file a second time."""
    if not payouts:
        raise Refused("there is no payout to write, and a pain.001 file cannot be empty")
    digest = sha256(" ".join(payout.id for payout in payouts).encode()).hexdigest()
    message_id = f"MS-{payouts[0].month:%Y%m}-{digest[:16]}"
    by_currency = groupby(sorted(payouts, key=lambda p: p.currency), key=lambda p: p.currency)
    message = {
        "GrpHdr": {
            "MsgId": message_id,
            "CreDtTm": payouts[0].made_at.astimezone(UTC).isoformat(timespec="seconds"),
            **_totals(payouts),
            "InitgPty": _party(payer),
        },
        "PmtInf": [
            _batch(f"{message_id}-{currency}", list(own), payer, pay_on)
            for currency, own in by_currency
        ],
    }
    document = etree.Element(f"{{{_NAMESPACE}}}Document", nsmap={None: _NAMESPACE})
    _add(document, "CstmrCdtTrfInitn", message)
    schema = etree.XMLSchema(file=str(files("sepaxml") / "schemas" / f"{_VERSION}.xsd"))
    if not schema.validate(document):
        raise Refused(f"the payouts do not fit {_VERSION}: {schema.error_log[0].message}")
    etree.indent(document)
    return bytes(etree.tostring(document, encoding="UTF-8", xml_declaration=True)) + b"\n"


def _add(parent: etree._Element, name: str, content: Any) -> None:
    """A list repeats the element. The name `$` is for text, and `@` begins an attribute's."""
    if name == "$":
        parent.text = content
    elif name.startswith("@"):
        parent.set(name[1:], content)
    else:
        for own in content if isinstance(content, list) else [content]:
            element = etree.SubElement(parent, f"{{{_NAMESPACE}}}{name}")
            for part in own.items() if isinstance(own, dict) else [("$", own)]:
                _add(element, *part)


def _batch(batch_id: str, payouts: list[Payout], payer: Provider, pay_on: date) -> dict[str, Any]:
    return {
        "PmtInfId": batch_id,
        "PmtMtd": "TRF",
        **_totals(payouts),
        "ReqdExctnDt": {"Dt": pay_on.isoformat()},
        "Dbtr": _party(payer),
        "DbtrAcct": _account(payer),
        "DbtrAgt": _bank(payer),
        "CdtTrfTxInf": [_transfer(payout) for payout in payouts],
    }


def _transfer(payout: Payout) -> dict[str, Any]:
    payee, amount = payout.provider, money_text(payout.amount, payout.currency)
    return {
        "PmtId": {"EndToEndId": payout.id},
        "Amt": {"InstdAmt": {"@Ccy": payout.currency, "$": amount}},
        **({"CdtrAgt": _bank(payee)} if payee.bic else {}),
        "Cdtr": _party(payee),
        "CdtrAcct": _account(payee),
        "RmtInf": {"Ustrd": [f"Content earnings {month_text(payout.month)} {payout.id}"]},
    }


def _totals(payouts: Sequence[Payout]) -> dict[str, str]:
    total = money_text(sum(payout.amount for payout in payouts), payouts[0].currency)
    return {"NbOfTxs": str(len(payouts)), "CtrlSum": total}


def _party(party: Provider) -> dict[str, str]:
    # XML cannot hold every character that a name may.
    return {"Nm": "".join(c if c.isprintable() else " " for c in party.name[:_NAME_CHARS])}


def _account(party: Provider) -> dict[str, Any]:
    return {"Id": {"IBAN": party.iban} if party.iban else {"Othr": {"Id": party.account_number}}}


def _bank(party: Provider) -> dict[str, Any]:
    return {"FinInstnId": {"BICFI": party.bic} if party.bic else {"Othr": {"Id": "NOTPROVIDED"}}}
