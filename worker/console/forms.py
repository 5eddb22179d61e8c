"""Posted forms: bounded, and taken only from this console's own pages."""

import hmac
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.datastructures import ImmutableMultiDict

COOKIE = "maxshapley_session"
SMALL_BYTES = 2**14

Form = ImmutableMultiDict[str, str]


def csrf_token(secret: str) -> str:
    """Another site can make the browser send the cookie, but cannot read it to work this out."""
    return hmac.new(secret.encode(errors="replace"), b"csrf", "sha256").hexdigest()


async def read_form(request: Request, most_bytes: int = SMALL_BYTES) -> Form:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise HTTPException(413, f"The form holds more than {most_bytes:,} bytes.")
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    # A browser sends each line's end as CR LF.
    form = Form([(name, value.replace("\r\n", "\n")) for name, value in pairs])
    secret = request.cookies.get(COOKIE)
    # A neighbouring host or port can plant a cookie, so the browser's word is needed as well.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    sent = form.get("csrf", "").encode()
    if not (secret and is_ours and hmac.compare_digest(sent, csrf_token(secret).encode())):
        raise HTTPException(403, "This form is out of date. Load its page again, and send it anew.")
    return form
