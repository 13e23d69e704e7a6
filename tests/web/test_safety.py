"""The guards, each refusing for its own reason."""

import socket
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, build_opener

from hypothesis import given
from hypothesis import strategies as st

from tests.support.command import qualify
from tests.support.lab import ENGINEER, PASSPHRASE, QA
from tests.web.support import TOKEN, Reader, serving, written
from validation.web.sources import WorkspaceSource

MARKUP = "<script>alert(1)</script><img src=x>\"' {{ 7*7 }} \u202eevil"


def test_only_the_right_token_host_and_origin_get_in(reader):
    def refusal(address, **headers):
        response = reader.client.get(address, headers=headers)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        return response.text if response.status_code == 403 else ""

    home = f"/{TOKEN}/"
    for address in ("/", "/documents", "/static/style.css", f"/{TOKEN}x/", "/é/"):
        assert "lacks its token" in refusal(address)
    for host in ("example.test", "127.0.0.1.example.test:80", "localhost@example.test"):
        assert "host names" in refusal(home, Host=host)
    for origin in ("http://example.test", "http://localhost:1", "null"):
        assert "another origin" in refusal(home, Origin=origin)
    assert refusal(home, Host="127.0.0.1:8000", Origin="http://127.0.0.1:8000") == ""


def test_a_form_from_elsewhere_or_on_a_read_only_page_signs_nothing(site, reader):
    site.summarise()
    summary, inspector = reader.document("SUM-main"), Reader(WorkspaceSource(site.root), read_only=True)
    forged = summary.sign(ENGINEER, "authored", csrf="guessed")
    assert forged.status == 403 and "did not come from this page" in forged.alert
    assert not inspector.document("SUM-main").tree.xpath("//form")
    form = summary.tree.forms[-1]
    fields = {
        "name": ENGINEER,
        "passphrase": PASSPHRASE,
        "meaning": "authored",
        "shown": form.fields["shown"],
    }
    fields["csrf"] = inspector.get("/verify").tree.forms[0].fields["csrf"]
    refused = inspector.client.post(form.action, data=fields)
    assert refused.status_code == 403 and "read-only" in refused.text
    assert not site.view.document("SUM-main").signatures


def test_no_address_leads_outside_the_records_or_breaks_a_page(site, reader):
    (site.root / "secret.txt").write_text("the secret")
    run = site.view.state.all_runs()[0].endings[0].entry.hash
    starts = ["static", "items", "entries", "runs", "targets", "trends", "steps", "deviations"]
    starts += ["conclusion", "requirements"]
    steps = ["..", "../..", "secret.txt", str(site.root / "secret.txt"), "main", run, "0", "9" * 30, "file"]
    queries = st.dictionaries(st.sampled_from(["page", "q", "done", "me", "verdict", "file"]), st.text())

    @given(st.sampled_from(starts), st.lists(st.sampled_from(steps) | st.text(), max_size=3), queries)
    def check(start, parts, query):
        seen = reader.get("/".join(["", start, *map(quote, parts)]), query_string=query)
        assert seen.status in (200, 404) and b"the secret" not in seen.response.data

    check()
    assert reader.get("/static/../app.py").status == reader.get(f"/entries/{run}/0").status == 404
    evidence = reader.get(f"/entries/{run}/1").response
    assert evidence.mimetype == "application/octet-stream"
    assert evidence.headers["Content-Disposition"].startswith("attachment")
    (path := site.files(f"evidence/*/{site.view.state.graph.by_hash[run].evidence('inventory')}")[0]).unlink()
    path.symlink_to(site.root / "secret.txt")
    assert "cannot be read as a plain file" in reader.get(f"/entries/{run}/1").alert


def test_users_text_stays_text(site, reader):
    written(site, "PLAN-001", MARKUP)
    site.request("<b>Bold</b>", "qa")
    kept = reader.document("PLAN-001").sign(QA, "authored", comment=f"</textarea>{MARKUP}")
    signed = kept.sign(ENGINEER, "authored", comment=MARKUP)
    for seen in (kept, signed, reader.get("/trail", query_string={"q": MARKUP})):
        assert MARKUP.replace("\u202e", "\\u202e") in seen.text
        assert not seen.tree.xpath("//body//script | //img")
    assert "<b>Bold</b>" in reader.get().text


def test_a_file_that_is_no_request_is_refused_by_its_own_name(reader):
    refused = Reader(None).get().send(request=(BytesIO(b"text"), "minutes.zip"))
    assert refused.alert.startswith("minutes.zip is not a ZIP archive")
    assert "outside a workspace" in reader.get("/request").alert


def test_the_command_refuses_what_it_cannot_serve(site, tmp_path):
    assert "not in a workspace" in qualify("-C", tmp_path, "serve", expect=2).err
    assert "not both" in qualify("serve", "a.zip", "--request", "b.zip", expect=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Leave out --port"
            in qualify("-C", site.root, "serve", "--port", taken.getsockname()[1], expect=2).err
        )


def test_readers_during_a_run_see_all_of_a_write_or_none(site):
    with serving("-C", site.root, "serve") as address, ThreadPoolExecutor(5) as pool:
        assert urlsplit(address).hostname == "127.0.0.1"
        run = pool.submit(site.run)

        def read():
            counts = set()
            while True:
                over = run.done()
                text = build_opener(ProxyHandler({})).open(f"{address}runs").read().decode()
                counts.add(text.count(">RUN-"))
                if over:
                    return counts

        seen = set().union(*(each.result() for each in [pool.submit(read) for _ in range(3)]))
    # The three starts are one write.
    assert len(run.result()) == 3 and {6} <= seen <= {3, 6}
