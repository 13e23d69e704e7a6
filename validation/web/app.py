"""The Flask application: its routes, and what happens when a request is refused."""

import re
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, g, redirect, render_template, request
from jinja2 import StrictUndefined
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import Forbidden, HTTPException

from validation.ledger import clock
from validation.ledger.trail import describe, remarks
from validation.ooxml.text import moment, visible
from validation.schema.errors import DamagedError, QualifyError
from validation.schema.facts import sides
from validation.verifier.signature_blocks import signed_by
from validation.web import documents, forms, page_support, pages, results
from validation.web.guard import MAX_BODY, POLICY, same
from validation.web.server_state import ServerState, StillCheckingError
from validation.web.submissions import RefusedForm
from validation.workflow.signing.pending import signers

# The workflow's remedies name commands and options. These are the ones that the page has a place for.
_ON_THE_PAGE = {
    r"Give it with --decision TEXT": "Write it under “Decision on the work done”",
    r"Give it with --conclusion( TEXT)?": "Write it under “Conclusion”",
    r"--(decision|conclusion) goes with": r"A \1 goes only with",
    r"--repeat goes with": "A wider scope goes only with",
    r"`qualify pending` lists what can": "Home lists what can",
    r"`qualify deviation` lists": "Deviations lists",
    r"`qualify perform` lists them": "Choose one of those below",
    r"`qualify people list`": "People",
    r"Leave out --decision": "Leave the decision empty",
    r"Leave out --repeat and --omit": "Untick the tests",
    r"Run `qualify verify`": "See Verify",
    r"say with --accept why": "say below why",
    r"Give it with --attach FILE": "Attach the file",
    r"sign with --alone": "tick “I work alone”",
    r"with `qualify request`; if it is lost, ask for a new one with `qualify people enrol`": (
        "on a request file. If it is lost, ask for a new one under People"
    ),
    r"is not the one that --trust names": "is not that of these records",
    r"Pin it with --trust": "Compare it with a copy from elsewhere",
    r": --against, --remote": ", such as the Git remote or a signed document",
    r"(: | See )`qualify (pending|impact|deviation|requalify)`\.": ".",
    r"To go on: qualify": "An engineer goes on with: qualify",
    r"\.\.$": ".",
}


def _reworded(message: object) -> str:
    text = str(message)
    for pattern, words in _ON_THE_PAGE.items():
        text = re.sub(pattern, words, text)
    return text


def _without_command(message: str) -> str:
    """For a target's state, where the page says apart from it who acts next."""
    return re.sub(r" To go on: qualify [^.]*?(?=$| [A-Z][a-z ])", "", message)


def _as_text(value: Any) -> Any:
    """Jinja escapes markup. This also shows the characters that would hide or reorder text."""
    if value is None:
        return ""
    return visible(value) if type(value) is str else value


def create_app(state: ServerState, links: page_support.Links | None = None) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, MAX_FORM_PARTS=10_000)
    app.jinja_options = {
        "finalize": _as_text,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    links, csrf = links or page_support.Links(), secrets.token_urlsafe(24)
    app.jinja_env.filters.update(moment=moment, reworded=_reworded, without_command=_without_command)
    app.jinja_env.globals.update(
        server=state,
        csrf=csrf,
        new_act=lambda: secrets.token_urlsafe(12),
        policy=POLICY,
        links=links,
        link=links.to,
        now=clock.now,
    )
    app.add_template_global(remarks, "remarks_of")
    for function in (describe, sides, signed_by, signers):
        app.add_template_global(function)
    for part in (pages, documents, results, forms):
        app.register_blueprint(part.routes)

    @app.before_request
    def admit() -> None:
        g.state, g.links, g.verified = state, links, None
        g.refused = state.submissions.refused(request.args.get("refused", ""))
        g.refusal = g.refused.message if g.refused else None
        g.typed = g.refused.typed if g.refused else MultiDict()
        if request.method == "POST":
            if not same(request.form.get("csrf", ""), csrf):
                raise Forbidden("The form did not come from this page. Open the page again.")
            if state.read_only and request.endpoint != "forms.verify":
                raise Forbidden("This page is read-only. Nothing was signed or changed.")

    @app.after_request
    def with_status_of_refusal(response: Response) -> Response:
        if g.refused and response.status_code == 200:
            response.status_code = g.refused.status
        return response

    for kind in (QualifyError, OSError, HTTPException):
        app.register_error_handler(kind, lambda error: _refused(state, error))
    return app


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return str(error.description), error.code or 400
    if isinstance(error, OSError):
        place = error.filename or "a file"
        return f"Cannot use {place}: {error.strerror}. Put that right and try again; no record was lost.", 500
    return str(error), 409 if isinstance(error, DamagedError) else 400


def _typed_in_form() -> MultiDict[str, str]:
    with suppress(HTTPException):  # too large to be read
        fields = request.form.items(multi=True)
        return MultiDict([(name, text) for name, text in fields if not name.startswith("passphrase")])
    return MultiDict()


def _refused(state: ServerState, error: Exception) -> Any:
    """A refused form gets an address of its own, so that Back and Reload show it and send nothing again."""
    message, status = _explained(error)
    if request.method == "POST" and status != 403:
        key = state.submissions.keep(RefusedForm(message, status, _typed_in_form()))
        return redirect(f"{request.script_root}{quote(request.path)}?refused={key}", 303)
    if isinstance(error, StillCheckingError):
        return render_template("checking.html"), 503
    if not g.refused:
        g.refusal = message
    return render_template("refused.html"), g.refused.status if g.refused else status
