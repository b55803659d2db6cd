import random
import wave
from dataclasses import replace

import pytest

from diglot.transcript import Segment, Transcript, Word

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
MATCHES = "[...CSS.highlights.get('match')].map(String)"


def said(start, text, language, step=1.0, unsure=(), **labels):
    """A segment with a word every `step` seconds."""
    words = tuple(
        Word(start + i * step, start + (i + 1) * step, word, 0.2 if word in unsure else 0.9)
        for i, word in enumerate(text.split())
    )
    return Segment(start, words[-1].end, text, language, words=words, **labels)


NEWS = Transcript(
    (
        said(
            0,
            "Boas noites, aquí comeza o telexornal",
            "gl",
            unsure=["comeza"],
            speaker="Uxía",
            topic="Opening",
        ),
        said(10, "Estamos AQUI mismo", "es", speaker="Luis", topic="Weather", language_confidence=0.4),
        said(16, "مرحبا بكم جميعا", "ar", speaker="Luis", topic="Weather", mismatch=True),
    ),
    duration=20,
)


def long_programme(hours, step=0.35):
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdeilmnorstu", k=rng.randint(2, 8))) for _ in range(2000)]
    return Transcript(
        tuple(
            said(
                index * 12 * step,
                " ".join([*rng.choices(vocabulary, k=11), f"n{index}."]),
                rng.choice(["gl", "gl", "es"]),
                step,
                speaker=f"Speaker {rng.randrange(30)}",
                topic=f"Story {index // 100}",
            )
            for index in range(int(hours * 3600 / 12 / step))
        )
    )


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "news.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(20 * 8000 * 2))
    return path


def word(page, text):
    return page.locator(".said").get_by_text(text, exact=True)


def first_played(page):
    """Where the sound began, once it has begun."""
    expect(page.get_by_label("Pause")).to_be_visible()
    for tick in range(1, 1000):
        if page.evaluate("document.querySelector('audio').played.length"):
            return page.evaluate("document.querySelector('audio').played.start(0)")
        if tick % 150 == 0:  # playback can fail to start, so seek to the same place and wait again
            page.locator("audio").evaluate("audio => { audio.currentTime = audio.currentTime; }")
        page.wait_for_timeout(20)
    pytest.fail("the sound never began")


def in_plain_view(page, locator):
    box, tools, player = (
        each.bounding_box() for each in (locator, page.locator(".tools"), page.locator(".player"))
    )
    return tools["y"] + tools["height"] <= box["y"] and box["y"] + box["height"] <= player["y"]


def test_a_click_plays_from_the_word_and_the_next_is_followed(show, audio):
    page = show(NEWS, audio)

    word(page, "AQUI").click()

    assert first_played(page) == pytest.approx(11, abs=0.05)
    expect(page.locator(".current")).to_have_text("mismo")


def test_without_sound_the_reader_picks_a_file(show, audio, tmp_path):
    page = show(NEWS, fragment="#t=3.5")
    expect(page.locator(".current")).to_have_text("comeza")
    (tmp_path / "letter.wav").write_text("no sound")

    page.locator("[type=file]").set_input_files(tmp_path / "letter.wav")
    expect(page.locator(".notice")).to_contain_text("cannot play")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Choose the recording").click()
    chooser.value.set_files(audio)
    page.get_by_role("button", name="Play").click()

    assert first_played(page) == pytest.approx(3.5, abs=0.05)


def test_shares_lanes_and_marks(show):
    page = show(NEWS)

    expect(page.locator(".shares li")).to_have_text(["glGalician50%", "esSpanish25%", "arArabic25%"])
    expect(page.locator(".group button")).to_have_text(
        ["Galician", "Spanish", "Arabic", "Uxía", "Luis", "Opening", "Weather"]
    )
    expect(page.locator(".said .unsure")).to_have_text(["comeza"])
    expect(page.locator(".about .badge")).to_have_text(["gl", "es?", "ar"])
    expect(page.locator(".mismatch")).to_contain_text("جميعاDoes not match the audio")
    assert page.locator(".said p").evaluate_all(
        "all => all.map(p => p.lang + getComputedStyle(p).direction)"
    ) == ["glltr", "esltr", "arrtl"]
    ruler = page.locator(".ruler").bounding_box()
    spanish = page.locator(".timeline .colour-1").first.bounding_box()
    assert [(spanish["x"] - ruler["x"]) / ruler["width"], spanish["width"] / ruler["width"]] == pytest.approx(
        [10 / 20, 3 / 20], abs=0.005
    )

    page.mouse.click(ruler["x"] + ruler["width"] * 12.5 / 20, spanish["y"])
    expect(page.locator(".current")).to_have_text("mismo")
    page.get_by_role("button", name="Uxía").click()
    expect(page.locator(".current")).to_have_text("Boas")


def test_speakers_who_share_a_lane_are_all_drawn(show):
    # Later speakers talk longer, so the shared lane gets the first four, in reverse order of time.
    page = show(
        Transcript(tuple(Segment(20 * n, 21 * n + 1, "ola", "gl", speaker=f"s{n}") for n in range(9)))
    )

    drawn = page.locator(".lane:has(.more) path").evaluate(
        "path => [0.5, 10, 20.5, 40.5, 60.5, 80.5].map(x => path.isPointInFill(new DOMPoint(x, 2)))"
    )

    assert drawn == [True, False, True, True, True, False]


def test_keyboard_alone(show, audio):
    page = show(NEWS, audio)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.textContent")

    assert press("Tab", "Enter") == "Boas"
    assert [press("u") for _ in range(4)] == ["comeza", "Estamos", "مرحبا", "comeza"]
    assert press("ArrowDown", "ArrowRight") == "AQUI"
    assert press("ArrowDown", "ArrowLeft") == "بكم"  # left is forward in Arabic
    assert press("/", "t", "e", "l", "Escape") == "telexornal"
    press("l", "l", "l", "j")
    expect(page.get_by_label("Position")).to_have_attribute("aria-valuetext", "0:10 of 0:20")
    press("Enter")
    assert first_played(page) == pytest.approx(5, abs=0.05)
    press(" ", "Tab")
    expect(page.get_by_role("button", name="Play")).to_be_focused()


def test_search_ignores_case_and_accents_and_spans_words(show):
    page = show(NEWS)
    search = page.get_by_role("searchbox")

    search.fill("Aquí")
    search.press("Enter")
    expect(page.locator(".found")).to_have_text("2 of 2")
    assert page.evaluate(MATCHES) == ["aquí", "AQUI"]
    search.fill("za o tele")
    assert page.evaluate(MATCHES) == ["za o tele"]
    search.fill(".*")
    expect(page.locator(".found")).to_have_text("No match")


def test_markup_stays_text(show):
    text = "</script><script>document.body.remove()</script> <!-- --> &amp; <b>😀 $title"
    segment = said(0, text, '"><i>', speaker=text, topic=text)

    page = show(Transcript((segment,), audio="<i>&amp;.wav", warnings=(text,)))

    for place in (".said p", ".speaker", ".text h2", ".topics button", ".warnings li"):
        expect(page.locator(place)).to_have_text(text)
    assert page.title() == "<i>&amp;.wav"
    assert page.locator("b, i").count() == 0


def test_the_policy_lets_nothing_load(show):
    policy = show(NEWS).locator("[http-equiv=Content-Security-Policy]").get_attribute("content")

    sources = {source for rule in policy.split(";") for source in rule.split()[1:] if "sha256" not in source}

    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "blob:", "data:"}


def test_empty_and_untimed_transcripts(show):
    expect(show(Transcript(())).get_by_role("main")).to_have_text("This transcript has no speech.")
    page = show(Transcript((Segment(0, 0, "Only text."),)))

    expect(page.get_by_role("main")).to_have_text("Only text.")
    assert page.locator(".timeline").count() == 0


CONTRAST = """(element) => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let behind = element;
  while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  return light(getComputedStyle(behind).backgroundColor) / light(getComputedStyle(element).color);
}"""


@pytest.mark.parametrize(("scheme", "power"), [("light", 1), ("dark", -1)])
def test_text_meets_the_contrast_of_wcag_aa(show, scheme, power):
    page = show(NEWS, color_scheme=scheme)

    for place in (".said p", ".facts", ".time", ".flag", ".ruler span", ".topics bdi"):
        assert page.locator(place).first.evaluate(CONTRAST) ** power >= 4.5, place


def test_a_phone_needs_no_sideways_scrolling(show, audio):
    wide = said(19, "x" * 200, "gl", speaker="y" * 200, topic="z" * 200)
    page = show(Transcript((*NEWS.segments, wide)), audio, **PHONE)

    word(page, "mismo").tap()

    assert first_played(page) == pytest.approx(12, abs=0.05)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("settings", [{}, PHONE])
def test_the_text_scrolls_with_the_sound(show, audio, settings):
    page = show(long_programme(20 / 3600, step=0.02), audio, **settings)
    later = word(page, "n10.")
    assert not in_plain_view(page, later)

    page.get_by_role("button", name="Play").click()
    expect(page.locator(".now")).to_have_text("0:03", timeout=20_000)
    page.keyboard.press(" ")

    assert in_plain_view(page, page.locator(".current"))


def test_four_hours(show):
    page = show(long_programme(4))
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_s():
        return next(
            m["value"]
            for m in session.send("Performance.getMetrics")["metrics"]
            if m["name"] == "TaskDuration"
        )

    search = page.locator("[type=search]")
    search.fill("n3000.")
    page.wait_for_timeout(200)
    assert page.evaluate(MATCHES) == ["n3000."]
    search.press("Escape")
    assert in_plain_view(page, page.locator(":focus"))
    before = busy_s()
    for _ in range(20):
        page.keyboard.press("l")
    assert (busy_s() - before) / 20 < 0.05
    assert in_plain_view(page, page.locator(".current"))

    page.locator(".more").click()
    page.locator("[title='Zoom in']").click()
    assert page.locator("[aria-label=Speakers] .lane").count() == 30
    assert (
        page.locator(".ruler").bounding_box()["width"]
        > 1.5 * page.locator(".timeline").bounding_box()["width"]
    )


def test_words_in_another_language_and_decoded_turns_are_marked(show):
    mixed = said(0, "Imos ver o prime time hoxe", "gl")
    words = [replace(w, language="en") if w.text in ("prime", "time") else w for w in mixed.words]
    page = show(
        Transcript((replace(mixed, words=tuple(words)), said(6, "Bonan tagon", "eo", decoded_as="it")))
    )

    assert page.locator(".said span[lang=en]").all_text_contents() == ["prime", "time"]
    assert page.locator("[data-code=en]").all_text_contents() == ["prime"]
    expect(page.locator(".shares li").filter(has_text="English")).to_contain_text("25%")  # 2 s of 8
    expect(page.locator(".paragraph").last).to_contain_text("Written as Italian")
    expect(page.locator(".doubts")).to_have_count(0)
