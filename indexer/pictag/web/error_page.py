"""A failure as a page, for somebody who has come by a link or the address bar."""

import base64
import hashlib
import re
from html import escape

from starlette.requests import Request

# Inline, since without the token a browser gets no style sheet.
_STYLE = (
    ":root{color-scheme:light dark;background:Canvas;color:CanvasText;font:1rem/1.5 system-ui,sans-serif}"
    "main{max-width:36rem;margin:12vh auto;padding:0 1.25rem;overflow-wrap:anywhere}"
    "h1{font-size:1.5rem;line-height:1.25}"
    "label{display:block;font-weight:600}"
    "form p{display:flex;gap:.5rem;margin-top:.25rem}"
    "input,button{font:inherit;padding:.5rem .75rem}"
    "input{flex:1;min-width:0}"
)
STYLE_SOURCE = f"'sha256-{base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()}'"
"""What the content security policy must allow."""
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · pictag</title>
<style>{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
<p>{detail}</p>{form}
<p><a href="/">Go to the photos</a></p>
</main>
</body>
</html>
"""
_FORM = """
<form method="get">{kept}
<label for="token">Token</label>
<p><input id="token" name="token" type="password" required autocomplete="off"><button>Open</button></p>
</form>"""


def is_navigation(request: Request) -> bool:
    """Whether a browser is going to show the answer as it is."""
    return "text/html" in request.headers.get("accept", "")


def error_page(title: str, detail: str, form: str = "") -> str:
    """What stands between backticks in `detail` is shown as code."""
    marked = re.sub("`([^`]+)`", r"<code>\1</code>", escape(detail))
    return _PAGE.format(title=escape(title), style=_STYLE, detail=marked, form=form)


def token_page(request: Request) -> str:
    """Its form leads back to the address that was asked for."""
    query = request.query_params
    kept = "".join(
        f'\n<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in query.multi_items()
        if name not in ("token", "ticket", "key")
    )
    cause = (
        "That is not this gallery's token, which may have changed when the gallery was started again."
        if "token" in query
        else "This browser has not been let in yet, or the gallery has been started again since."
    )
    remedy = "Open the address that `pictag serve` printed, or paste what follows `token=` in it here."
    return error_page("This gallery needs its token", f"{cause} {remedy}", _FORM.format(kept=kept))
