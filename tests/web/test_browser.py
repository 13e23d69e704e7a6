"""The real command, in real Chromium."""

import sys

import pytest
from playwright.sync_api import expect

from tests.change.support import CALC
from tests.change.test_deviations import FAILS, run_with
from tests.support.command import qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, PASSPHRASE, QA, git
from tests.support.office import text_of
from tests.web.support import served_here, serving, updated
from validation.web import forms
from validation.web.sources import WorkspaceSource

pytestmark = pytest.mark.needs("chromium")
# As on a reviewer's Windows laptop.
ABSENT = "fcntl", "resource", "pwd", "grp", "termios", "git", "torch"
LAPTOP = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); from validation.cli import main; main()"

PHONE_CHECK = """() => {
  const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (!texts.currentNode.parentElement.closest("table")) continue;
    for (const word of texts.currentNode.data.matchAll(/\\b[A-Za-z]{2,20}\\b/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return [document.documentElement.scrollWidth > window.innerWidth, broken];
}"""
SEND_AND_READ = "() => { const form = document.forms.act; form.requestSubmit(); return form.innerText; }"


def sign(tab, name, meaning, said):
    tab.get_by_label(meaning, exact=True).check()
    tab.get_by_label("Name").select_option(name)
    tab.get_by_label("Passphrase").fill(PASSPHRASE)
    tab.get_by_role("button", name="Sign").click()
    expect(tab.get_by_role("status").first).to_contain_text(said, timeout=60_000)


def follow(tab, words):
    tab.get_by_role("link", name=words).first.click()
    tab.wait_for_load_state()


def saved(tab, words, folder):
    with tab.expect_download() as download:
        follow(tab, words)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def tab_to(tab, selector):
    for _ in range(80):
        tab.keyboard.press("Tab")
        if tab.evaluate("wanted => document.activeElement.matches(wanted)", selector):
            return
    pytest.fail(f"The keyboard does not reach {selector}.")


def test_a_reviewer_takes_a_change_from_arrival_to_a_signed_document(site, tab, tmp_path):
    site.credentials(QA)
    git(tmp_path, "clone", "--bare", site.root, "remote.git")
    git(site.root, "remote", "add", "origin", tmp_path / "remote.git")
    git(tmp_path, "clone", "remote.git", "qa")
    with serving("-C", tmp_path / "qa", "serve") as address:
        tab.goto(address)
        expect(tab.get_by_role("row", name="main")).to_contain_text("Qualified")

        updated(site, reason="Security fix")
        git(site.root, "push", "origin", "main")
        tab.get_by_role("button", name="Fetch and publish").click()
        expect(tab.get_by_role("row", name="In requalification")).to_be_visible(timeout=60_000)
        tab.get_by_label("I am").select_option(QA)
        tab.get_by_role("button", name="Show mine").click()
        follow(tab, "CHG-main-001 v1")
        expect(tab.get_by_role("row", name="package.calc").first).to_contain_text("1.11")

        # By keyboard alone. The name is the one chosen at home.
        tab_to(tab, "[value=approved]")
        tab.keyboard.press("Space")
        tab_to(tab, "[value='OQ-001:OQ-2']")
        tab.keyboard.press("Space")
        tab_to(tab, "#decision")
        tab.keyboard.type("No batch was analysed.")
        tab_to(tab, "#passphrase")
        tab.keyboard.type(f"{PASSPHRASE}\n")
        expect(tab.get_by_role("status")).to_contain_text("signed as approved", timeout=60_000)
        expect(tab.get_by_role("row", name=f"Widened by {QA}")).to_contain_text("OQ-2")
        follow(tab, "IQ-001 v2")
        sign(tab, QA, "Approved", "IQ-001 v2: signed as approved")

        git(site.root, "pull", "origin", "main")
        assert site.requalify().stage == "signature"
        site.sign(ENGINEER)
        git(site.root, "push", "origin", "main")
        follow(tab, "Home")
        tab.get_by_role("button", name="Fetch and publish").click()
        follow(tab, "IQ-001-R-main v2")
        expect(tab.locator("form h2")).to_have_text("Sign IQ-001-R-main v2")
        while (following := tab.locator("form h2")).count():
            sign(tab, QA, "Approved", f"{following.inner_text().removeprefix('Sign ')}: signed as approved")
            if (link := tab.get_by_role("status").get_by_role("link")).count():
                link.click()
                tab.wait_for_load_state()
        expect(tab.get_by_role("heading", level=1)).to_have_text("SUM-main v2 Approved")
        summary = saved(tab, "Download the signed Word file", tmp_path)

        tab.emulate_media(media="print")
        expect(tab.get_by_role("navigation", name="Main")).to_be_hidden()
        expect(tab.get_by_role("article")).to_contain_text("Fit for use.")
        tab.emulate_media(media="screen")
        follow(tab, "Verify")
        tab.get_by_label("A signed Word file").set_input_files(summary)
        tab.get_by_role("button", name="Verify").click()
        expect(tab.get_by_role("status")).to_contain_text("It is unaltered, fully signed")

    git(site.root, "pull", "origin", "main")
    assert qualify("verify", summary, "--json").json["valid"]
    assert (site.problems(), site.status().state) == ("", "qualified")
    assert "No batch was analysed." in site.text("CHG-main-001")
    assert "Widened by Test QA" in text_of(summary)


def test_a_new_reviewer_enrols_and_signs_on_a_laptop_without_git(site, tab, tmp_path):
    from validation.workflow.signing.request_file import import_reply, write_request

    def open_request(name):
        write_request(site.workspace, tmp_path / name)
        tab.get_by_label("Request file").set_input_files(tmp_path / name)
        tab.get_by_role("button", name="Open").click()

    laptop = {"cwd": tmp_path, "env": {"QUALIFY_HOME": tmp_path / "home", "PATH": ""}}
    with serving("serve", command=[sys.executable, "-c", LAPTOP], **laptop) as address:
        tab.goto(address)
        open_request("enrol.zip")
        follow(tab, "I am new here")
        tab.get_by_label("Full name").fill("Second QA")
        tab.get_by_label("QA: reviews").check()
        for label in ("New passphrase", "The same again"):
            tab.get_by_label(label).fill(PASSPHRASE)
        tab.get_by_role("button", name="Ask to be enrolled").click()
        import_reply(site.workspace, saved(tab, "save the reply", tmp_path))
        for name in (ENGINEER, QA):
            site.sign(name, "Second QA")

        updated(site)
        follow(tab, "Home")
        follow(tab, "Open another")
        open_request("change.zip")
        expect(tab.get_by_text("Verified", exact=True)).to_be_visible(timeout=60_000)
        follow(tab, "CHG-main-001 v1")
        expect(tab.get_by_role("row", name="package.calc").first).to_contain_text("1.11")
        sign(tab, "Second QA", "Approved", "CHG-main-001 v1: signed as approved")
        import_reply(site.workspace, saved(tab, "save the reply", tmp_path))

    assert site.view.approval(site.view.document("CHG-main-001")).by == "Second QA"
    assert site.problems() == ""


def test_an_inspector_reads_the_static_export_from_disk(site, tab, tmp_path):
    qualify("-C", site.root, "serve", "--export", tmp_path / "site", expect=0)
    tab.goto((tmp_path / "site/index.html").as_uri())
    expect(tab.get_by_role("banner")).to_have_css("background-color", "rgb(31, 58, 95)")
    for words in ("main", "URS-02", "OQ-1"):
        tab.get_by_role("link", name=words, exact=True).first.click()
    expect(tab.get_by_role("row", name="OQ-1")).to_contain_text("2 + 3 is 5")
    assert tab.locator("form").count() == 0


def fits_a_phone(tab):
    """Nothing scrolls sideways, and no word in a table is broken."""
    tab.set_viewport_size({"width": 360, "height": 740})
    wide, broken = tab.evaluate(PHONE_CHECK)
    tab.set_viewport_size({"width": 1280, "height": 720})
    return not wide and broken == []


def test_a_harmless_update_is_concluded_sent_back_and_then_approved(lab, tab):
    for name in (ENGINEER, QA):
        lab.credentials(name)
    install(lab.python, "calc", "1.11", CALC)
    lab.requalify()

    def conclude(label):
        tab.goto(f"{address}?me={ENGINEER}")
        follow(tab, label)
        tab.get_by_label("Conclusion").fill("Still fit for use.")
        sign(tab, ENGINEER, "Authored", "signed as authored")

    with served_here(WorkspaceSource(lab.root)) as address:
        conclude("SUM-main v2")
        assert fits_a_phone(tab)
        tab.get_by_text("Choose more tests").click()
        tab.get_by_label("OQ-2").check()
        tab.get_by_label("Decision on the work done").fill("That night's work stands.")
        sign(tab, QA, "Sent back for more tests", "SUM-main v2: signed as rejected")
        follow(tab, "Home")
        expect(tab.locator(".rejection")).to_contain_text("More tests are wanted: OQ-001:OQ-2")

        lab.requalify()
        conclude("SUM-main v3")
        expect(tab.locator("dl")).to_contain_text(f"That night's work stands.Decided by {QA}")
        sign(tab, QA, "Approved", "signed as approved")
        follow(tab, "CHG-main-001")
        expect(tab.get_by_role("heading", level=1)).to_contain_text("Approved")
        assert saved(tab, "Download the reading copy", lab.root.parent).stat().st_size
        follow(tab, "Home")
        expect(tab.get_by_role("row", name="main")).to_contain_text("Qualified")
    assert "Still fit for use." in lab.text("SUM-main")


def test_a_failure_is_written_up_though_the_engineer_looks_away_and_is_refused_once(site, tab, monkeypatch):
    monkeypatch.setattr(forms, "WRONG_S", 0)
    for name in (ENGINEER, QA):
        site.credentials(name)
    run_with(site, monkeypatch, FAILS)
    site.run("OQ-001")
    with served_here(WorkspaceSource(site.root)) as address:
        tab.goto(f"{address}?me={ENGINEER}")
        expect(tab.get_by_text("You must find the cause")).to_be_visible()
        assert fits_a_phone(tab)
        follow(tab, "Write it up")
        assert fits_a_phone(tab)
        for label, text in {"Cause": "A loose cable", "Impact": "None", "Action": "Tightened"}.items():
            tab.get_by_label(label, exact=True).fill(text)
        tab.get_by_label("A retest replaces them").check()
        follow(tab, "RUN-0005")
        tab.go_back()
        expect(tab.get_by_label("Cause", exact=True)).to_have_value("A loose cable")

        tab.get_by_label("Passphrase").fill("a guess")
        tab.get_by_role("button", name="Draft the report").click()
        expect(tab.get_by_role("alert")).to_contain_text("passphrase is wrong")
        follow(tab, "RUN-0005")
        tab.go_back()
        expect(tab.get_by_label("Action")).to_have_value("Tightened")
        assert len(site.workspace.unsealed()) == 1  # Back did not send it again

        tab.get_by_label("Passphrase").fill(PASSPHRASE)
        assert "Working" in tab.evaluate(SEND_AND_READ)
        expect(tab.get_by_role("heading", level=1)).to_contain_text("DEV-0004 v1", timeout=60_000)
        sign(tab, ENGINEER, "Authored", "signed as authored")
        sign(tab, QA, "Approved", "signed as approved")
        assert fits_a_phone(tab)
        follow(tab, "Deviations")
        expect(tab.get_by_role("row", name="DEV-0004")).to_contain_text(f"Closed by {QA}")
        follow(tab, "DEV-0004")
        for words in (
            "A loose cable",
            f"by {QA}",
            site.view.approval(site.view.document("DEV-0004")).entry.time[:10],
        ):
            expect(tab.locator("dl")).to_contain_text(words)


def test_a_rejection_is_on_home_until_it_is_answered(site, tab):
    site.credentials(QA)
    site.write_protocol(expect=">=3.8")
    site.sign(ENGINEER, "IQ-001")
    with served_here(WorkspaceSource(site.root)) as address:
        tab.goto(f"{address}?me={QA}")
        follow(tab, "IQ-001 v2")
        tab.get_by_label("Comment").fill("3.8 is no longer supported.")
        sign(tab, QA, "Rejected", "signed as rejected")
        follow(tab, "Home")
        card = tab.locator(".rejection")
        for words in (
            "You rejected it",
            "no longer supported",
            f"{ENGINEER} must correct",
            "needs nothing from you",
        ):
            expect(card).to_contain_text(words)
        assert fits_a_phone(tab)
        tab.get_by_label("I am").select_option(ENGINEER)
        tab.get_by_role("button", name="Show mine").click()
        for words in (
            f"{QA} rejected it",
            "You must correct",
            "IQ-001 v1 stays in force",
            "qualify sign IQ-001",
        ):
            expect(card).to_contain_text(words)
        site.write_protocol(expect=">=3.10")
        site.sign(ENGINEER, "IQ-001")
        tab.reload()
        expect(tab.get_by_role("row", name="IQ-001 v3")).to_contain_text(f"approved by {QA}")
        expect(card).to_have_count(0)
        for page in ("Documents", "Audit trail"):
            follow(tab, page)
            assert fits_a_phone(tab)
