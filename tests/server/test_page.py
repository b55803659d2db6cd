"""The page in Chromium, from a dropped file to a profile that has learned."""

import base64

import pytest
from chromium import launched, watch
from serving import add_job, finished, two_sentences, wav
from speech import MUSEUM, WEATHER, say, silence

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
MARKUP = "<img src=x onerror=alert(1)> & co"
NAMED = "I spoke to Kathryn about the weather yesterday."


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "sound.wav"
    microphone.write_bytes(wav(two_sentences()))
    fake = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with launched(*fake, f"--use-file-for-fake-audio-capture={microphone}%noloop") as running:
        yield running


@pytest.fixture
def visit(browser):
    problems, context = [], browser.new_context(reduced_motion="reduce")

    def open_page(server, path="/"):
        page = context.new_page()
        watch(page, problems, server.url)
        page.on(
            "dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append(dialog)
        )
        page.goto(server.url + path)
        return page

    yield open_page
    context.close()
    assert [problem for problem in problems if "status of 4" not in str(problem)] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def drop(page, name, content):
    page.locator(".drop").wait_for()
    page.evaluate(DROP, [name, base64.b64encode(content).decode()])


def test_a_dropped_file_is_corrected_reloaded_exported_and_deleted(server, visit):
    page = visit(server)
    turns, text = page.locator(".said p"), page.get_by_role("textbox", name="Text")
    drop(page, "notes.txt", b"plain words, not sound")
    expect(page.get_by_role("alert")).to_contain_text("notes.txt: this is text")
    drop(page, "news.wav", wav(two_sentences()))
    expect(turns).to_have_text([WEATHER, MUSEUM])

    page.locator(".said").get_by_text("weather").click()
    expect(text).to_have_value(WEATHER)
    page.get_by_role("combobox", name="Speaker").fill(MARKUP)
    press(page, "Rename Speaker 1 everywhere")
    press(page, "Merge with next")
    expect(turns).to_have_text([f"{WEATHER} {MUSEUM}"])
    press(page, "Undo")
    text.evaluate("(box) => box.setSelectionRange(11, 11)")
    press(page, "Split at cursor")
    page.get_by_role("combobox", name="Language").fill("Spanish")
    text.fill("El tiempo")
    page.get_by_role("spinbutton", name="Start").fill("0.25")
    page.locator(".said").get_by_text("museum").click()  # leaving a turn saves it
    expect(text).to_have_value(MUSEUM)
    press(page, "Remove")
    page.reload()

    expect(turns).to_have_text(["El tiempo", WEATHER.removeprefix("The weather ")])
    expect(page.locator(".speaker")).to_have_text([MARKUP] * 2)
    expect(page.locator(".play")).to_be_enabled()
    page.get_by_role("combobox", name="Format").select_option("csv")
    with page.expect_download() as download:
        press(page, "Export")
    row = download.value.path().read_text().splitlines()[1].split(",")
    assert (download.value.suggested_filename, float(row[0])) == ("news.csv", 0.25)
    assert {"es", "El tiempo", MARKUP} <= set(row)

    page.get_by_role("link", name="Recordings").click()
    press(page, "Delete news.wav")
    expect(page.get_by_role("link", name="news.wav")).to_have_count(0)


def test_the_keyboard_goes_through_the_turns_from_the_least_sure(server, visit):
    path = add_job(server, wav(two_sentences()), language="en")
    worse, better = (
        turn["text"] for turn in sorted(finished(server, path)["turns"], key=lambda t: t["sureness"])
    )
    page = visit(server, f"/#{path}")
    text = page.get_by_role("textbox", name="Text")

    expect(text).to_have_value(worse)
    page.keyboard.press("e")
    page.keyboard.press("Control+A")
    page.keyboard.type("Mended.")
    page.keyboard.press("Control+Enter")
    expect(text).to_have_value(better)
    expect(text).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("2 of 2 turns checked")).to_be_visible()
    text.fill("Wrong.")
    press(page, "Transcribe again")

    expect(text).to_have_value(better)
    assert "Mended." in server.http.get(f"{path}/export?format=txt").text
    server.http.delete(path)


def test_the_microphone_is_captioned_and_kept(server, visit):
    page = visit(server)
    page.get_by_label("Languages").fill("en")
    press(page, "Use the microphone")

    expect(page.get_by_role("log")).to_contain_text("weather")
    press(page, "Stop and review")
    expect(page.locator(".report .said").first).to_contain_text("weather")
    expect(page.locator(".play")).to_be_enabled()
    server.http.delete(page.url.partition("#")[2])


def test_the_docs_need_no_other_host(server, visit):
    expect(visit(server, "/docs").get_by_text("/v1/audio/transcriptions")).to_be_visible()


def test_corrections_teach_the_profile_and_learning_is_undone(server, visit):
    """The whole loop: a name is misspelled, corrected, learned, written rightly, and forgotten again."""
    sentences = [NAMED, WEATHER, MUSEUM]
    sound = wav(*(part for text in sentences for part in (say(text), silence(1))))

    def heard():
        return server.transcribe(wav(say(NAMED)), language="en", response_format="diarized_json").json()

    page = visit(server)
    page.get_by_label("Languages").fill("en")
    drop(page, "lesson.wav", sound)
    page.locator(".said").get_by_text("spoke").click()
    text, job = page.get_by_role("textbox", name="Text"), page.url.partition("#")[2]
    expect(text).to_have_value(NAMED.replace("Kathryn", "Catherine"))
    text.fill(NAMED)
    page.get_by_role("combobox", name="Speaker").fill("Ana")
    press(page, "Rename Speaker 1 everywhere")
    press(page, "Learn…")
    press(page, "Learn from my corrections")

    expect(page.get_by_text("The profile has learned.")).to_be_visible()
    cells = page.get_by_role("row").filter(has_text="Word errors").first.get_by_role("cell")
    assert cells.all_text_contents()[:2] == ["12.5%", "0.0%"]  # one word of eight
    assert [(each["speaker"], "Kathryn" in each["text"]) for each in heard()["segments"]] == [("Ana", True)]
    press(page, "Learn from my corrections")
    expect(page.get_by_text("from these corrections already")).to_be_visible()

    press(page, "Undo learning")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert [(each["speaker"], "Catherine" in each["text"]) for each in heard()["segments"]] == [("A", True)]
    assert not list(server.data.glob("*scratch/*"))
    server.http.delete(job)
